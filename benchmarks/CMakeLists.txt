find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_compile_options(${TETFEM_LIGHT_CHECKS})
list_sources(programs bench_*.cpp)
list_sources(sources *.cpp EXCEPT ${programs})
add_library(tetfem_bench STATIC ${sources})
target_link_libraries(tetfem_bench PUBLIC tetfem::io tetfem_internal tetfem_optional_cuda
                      PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
# Only the textbook solver is timed.
target_compile_options(tetfem_bench PRIVATE ${TETFEM_COLD_OPTIONS})
set_source_files_properties(textbook.cpp PROPERTIES COMPILE_OPTIONS "${TETFEM_KERNEL_OPTIONS};-ffp-contract=fast")

list(TRANSFORM programs REPLACE "\\.cpp$" "")
foreach(name ${programs})
  add_executable(${name}_program ${name}.cpp)
  set_target_properties(${name}_program PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(${name}_program PRIVATE tetfem_bench)
endforeach()
