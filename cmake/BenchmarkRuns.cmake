# The target bench_NAME runs bin/bench_NAME, and writes bench_NAME.json in the build folder.
# These are defined in the top folder: anywhere else, Ninja takes the name to mean the program.

find_program(GMSH_EXECUTABLE gmsh)
if(GMSH_EXECUTABLE)
  set(ball ${PROJECT_BINARY_DIR}/ball.vtk)
  add_custom_command(
    OUTPUT ${ball}
    COMMAND ${GMSH_EXECUTABLE} -3 -v 2 -bin ${PROJECT_SOURCE_DIR}/benchmarks/ball.geo -o ${ball}
    DEPENDS benchmarks/ball.geo
    COMMENT "Meshing the ball with Gmsh")
  add_custom_target(bench_mesh DEPENDS ${ball})
else()
  set(ball "")
  add_custom_target(bench_mesh ${CMAKE_COMMAND} -E echo "No Gmsh, so no ball mesh: install it and run cmake again")
endif()

function(add_benchmark_run name)
  add_custom_target(${name} ${name}_program ${ARGN} --json ${PROJECT_BINARY_DIR}/${name}.json USES_TERMINAL)
endfunction()

add_benchmark_run(bench_assembly ${ball})
add_benchmark_run(bench_coloring)
add_benchmark_run(bench_setup ${ball})
add_benchmark_run(bench_statics ${PROJECT_SOURCE_DIR}/data/organ.vtk)
add_dependencies(bench_assembly bench_mesh)
add_dependencies(bench_setup bench_mesh)

find_program(CCX_EXECUTABLE ccx)
find_package(Python3 COMPONENTS Interpreter)
if(CCX_EXECUTABLE AND Python3_FOUND)
  add_custom_target(
    bench_calculix
    Python3::Interpreter ${PROJECT_SOURCE_DIR}/benchmarks/calculix.py --solver $<TARGET_FILE:fem_solve> --ccx
    ${CCX_EXECUTABLE} --json ${PROJECT_BINARY_DIR}/bench_calculix.json
    USES_TERMINAL)
  add_dependencies(bench_calculix fem_solve)
endif()
