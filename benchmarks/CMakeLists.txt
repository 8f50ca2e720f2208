find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_compile_options(${TETFEM_LIGHT_CHECKS})
add_library(tetfem_bench STATIC harness.cpp physics.cpp textbook.cpp)
target_link_libraries(tetfem_bench PUBLIC tetfem::io tetfem_internal PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
if(TETFEM_WITH_CUDA)
  target_link_libraries(tetfem_bench PUBLIC CUDA::cudart_static)
endif()
# Only the textbook solver is timed.
target_compile_options(tetfem_bench PRIVATE ${TETFEM_COLD_OPTIONS})
set_source_files_properties(textbook.cpp PROPERTIES COMPILE_OPTIONS "${TETFEM_KERNEL_OPTIONS};-ffp-contract=fast")

foreach(name bench_assembly bench_coloring bench_realtime bench_setup bench_statics)
  add_executable(${name}_program ${name}.cpp)
  set_target_properties(${name}_program PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(${name}_program PRIVATE tetfem_bench)
endforeach()
