# The target bench_NAME runs bin/bench_NAME, and writes bench_NAME.json in the build folder.
# These are defined in the top folder: anywhere else, Ninja takes the name to mean the program.

find_program(GMSH_EXECUTABLE gmsh)

# Adds the mesh NAME.vtk, made from a script in benchmarks/, to the list `meshes`.
function(add_gmsh_mesh meshes name script)
  if(NOT GMSH_EXECUTABLE)
    return()
  endif()
  set(mesh ${PROJECT_BINARY_DIR}/${name}.vtk)
  add_custom_command(
    OUTPUT ${mesh}
    COMMAND ${GMSH_EXECUTABLE} -3 -v 2 -bin ${ARGN} ${PROJECT_SOURCE_DIR}/benchmarks/${script} -o ${mesh}
    DEPENDS benchmarks/${script}
    COMMENT "Meshing ${name} with Gmsh")
  set(${meshes} ${${meshes}} ${mesh} PARENT_SCOPE)
endfunction()

add_gmsh_mesh(ball ball ball.geo)
foreach(thousands 12 25 100 520 1060 1500 3050)
  add_gmsh_mesh(organs organ${thousands} organ.geo -setnumber tets ${thousands}000)
endforeach()
set(contact_organs ${organs})
list(FILTER contact_organs INCLUDE REGEX "organ(520|1060)[.]")
if(GMSH_EXECUTABLE)
  add_custom_target(bench_mesh DEPENDS ${ball})
  add_custom_target(bench_organs DEPENDS ${organs})
else()
  set(organs ${PROJECT_SOURCE_DIR}/data/organ.vtk)
  foreach(name bench_mesh bench_organs)
    add_custom_target(${name} ${CMAKE_COMMAND} -E echo "No Gmsh, so some meshes are left out: install it and run cmake again")
  endforeach()
endif()

function(add_benchmark_run name)
  add_custom_target(${name} ${name}_program ${ARGN} --json ${PROJECT_BINARY_DIR}/${name}.json USES_TERMINAL)
endfunction()

add_benchmark_run(bench_accuracy)
add_benchmark_run(bench_assembly ${ball})
add_benchmark_run(bench_batch)
add_benchmark_run(bench_coloring)
add_benchmark_run(bench_contact ${contact_organs})
add_benchmark_run(bench_realtime ${organs})
add_benchmark_run(bench_setup ${ball})
add_benchmark_run(bench_statics ${PROJECT_SOURCE_DIR}/data/organ.vtk)
add_dependencies(bench_assembly bench_mesh)
add_dependencies(bench_realtime bench_organs)
add_dependencies(bench_setup bench_mesh)

find_package(Python3 COMPONENTS Interpreter)
if(GMSH_EXECUTABLE AND Python3_FOUND)
  set(scene_organs ${organs})
  list(FILTER scene_organs INCLUDE REGEX "organ(100|1060)[.]")
  add_custom_target(bench_scenes Python3::Interpreter ${PROJECT_SOURCE_DIR}/benchmarks/scenes.py ${scene_organs} --solver
                                 $<TARGET_FILE:fem_solve> --json ${PROJECT_BINARY_DIR}/bench_scenes.json USES_TERMINAL)
  add_dependencies(bench_scenes fem_solve bench_organs)
  add_custom_target(bench_meshing Python3::Interpreter ${PROJECT_SOURCE_DIR}/benchmarks/meshing.py --solver
                                  $<TARGET_FILE:fem_solve> USES_TERMINAL)
  add_dependencies(bench_meshing fem_solve)
endif()
if(TARGET fem_solve_mpi AND Python3_FOUND)
  add_custom_target(bench_scaling Python3::Interpreter ${PROJECT_SOURCE_DIR}/benchmarks/scaling.py --solver
                                  $<TARGET_FILE:fem_solve_mpi> --json ${PROJECT_BINARY_DIR}/bench_scaling.json USES_TERMINAL)
  add_dependencies(bench_scaling fem_solve_mpi)
endif()

find_program(CCX_EXECUTABLE ccx)
if(CCX_EXECUTABLE AND Python3_FOUND)
  add_custom_target(
    bench_calculix
    Python3::Interpreter ${PROJECT_SOURCE_DIR}/benchmarks/calculix.py --solver $<TARGET_FILE:fem_solve> --ccx
    ${CCX_EXECUTABLE} --json ${PROJECT_BINARY_DIR}/bench_calculix.json
    USES_TERMINAL)
  add_dependencies(bench_calculix fem_solve)
endif()
