# files.cpp is part of tetfem_io.
add_library(tetfem_capi OBJECT boundary.cpp loop.cpp model.cpp setup.cpp simulation.cpp skin.cpp)
target_link_libraries(tetfem_capi PRIVATE tetfem_internal)
target_compile_definitions(tetfem_capi PRIVATE TETFEM_VERSION="${PROJECT_VERSION}")
target_compile_options(tetfem_capi PRIVATE ${TETFEM_COLD_OPTIONS})
target_sources(tetfem_core PRIVATE $<TARGET_OBJECTS:tetfem_capi>)
