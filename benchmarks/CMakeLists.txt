find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(tetfem_bench STATIC harness.cpp textbook.cpp)
target_link_libraries(tetfem_bench PUBLIC tetfem::io tetfem_internal PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
if(TETFEM_WITH_CUDA)
  target_link_libraries(tetfem_bench PUBLIC CUDA::cudart_static)
endif()
set_source_files_properties(textbook.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

find_program(GMSH_EXECUTABLE gmsh)
if(GMSH_EXECUTABLE)
  set(ball ${CMAKE_CURRENT_BINARY_DIR}/ball.vtk)
  add_custom_command(
    OUTPUT ${ball}
    COMMAND ${GMSH_EXECUTABLE} -3 -v 2 -bin ${CMAKE_CURRENT_SOURCE_DIR}/ball.geo -o ${ball}
    DEPENDS ball.geo
    COMMENT "Meshing the ball with Gmsh")
  add_custom_target(bench_mesh DEPENDS ${ball})
else()
  set(ball "")
  add_custom_target(bench_mesh ${CMAKE_COMMAND} -E echo "No Gmsh, so no unstructured mesh: install it and run cmake again")
endif()

# bin/bench_NAME is the program. The target bench_NAME runs it, and writes bench_NAME.json in the build folder.
function(add_benchmark name)
  add_executable(${name}_program ${name}.cpp)
  set_target_properties(${name}_program PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(${name}_program PRIVATE tetfem_bench)
  add_custom_target(${name} ${name}_program ${ARGN} --json ${PROJECT_BINARY_DIR}/${name}.json USES_TERMINAL)
endfunction()

add_benchmark(bench_assembly ${ball})
add_benchmark(bench_coloring)
add_benchmark(bench_setup ${ball})
add_benchmark(bench_statics ${PROJECT_SOURCE_DIR}/data/organ.vtk)
add_dependencies(bench_assembly bench_mesh)
add_dependencies(bench_setup bench_mesh)
