find_package(CLI11 REQUIRED)

add_compile_options(${TETFEM_GLUE_OPTIONS})
list_sources(sources *.cpp EXCEPT main.cpp main_mpi.cpp)
add_library(tetfem_cli STATIC ${sources})
# It alone reads CLI11. These are the last files of a build, and apart they keep two cores busy.
set_source_files_properties(arguments.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(tetfem_cli PRIVATE TETFEM_VERSION="${PROJECT_VERSION}")
target_link_libraries(tetfem_cli PUBLIC tetfem::io tetfem_view tetfem_internal Threads::Threads
                      PRIVATE CLI11::CLI11)

add_executable(fem_solve main.cpp)
target_link_libraries(fem_solve PRIVATE tetfem_cli)
if(TARGET tetfem_ranks)
  add_executable(fem_solve_mpi main_mpi.cpp)
  target_link_libraries(fem_solve_mpi PRIVATE tetfem_cli tetfem_ranks)
endif()
