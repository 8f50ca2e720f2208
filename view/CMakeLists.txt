find_package(PkgConfig REQUIRED)
pkg_check_modules(libevent REQUIRED IMPORTED_TARGET GLOBAL libevent_core>=2.1 libevent_extra>=2.1)

list_sources(sources *.cpp)
add_library(tetfem_view STATIC ${sources})
target_compile_options(tetfem_view PRIVATE ${TETFEM_GLUE_OPTIONS})
target_compile_definitions(tetfem_view PRIVATE TETFEM_VERSION="${PROJECT_VERSION}")
target_link_libraries(tetfem_view PUBLIC tetfem_report PRIVATE PkgConfig::libevent Threads::Threads)
