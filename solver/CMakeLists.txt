file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
target_sources(tetfem_core PRIVATE ${sources})
