include(GoogleTest)

# A new file joins core_tests, or io_tests if it is under io/. Shared code in support/ serves both.
list_sources(io_sources io/*.cpp io/*/*.cpp capi/files_test.cpp solver/analysis/reference_test.cpp
             support/block_scene.cpp support/reading.cpp support/scratch_folder.cpp)
list_sources(support_sources support/*.cpp EXCEPT ${io_sources} support/materials.cpp support/spectra.cpp)
list_sources(gpu_sources gpu/*.cpp)
list_sources(package_sources package/*/*.cpp)
list_sources(core_sources */*.cpp */*/*.cpp
             EXCEPT ${io_sources} ${support_sources} ${gpu_sources} ${package_sources} solver/api/allocation_test.cpp)

add_library(tetfem_test_support STATIC ${support_sources})
target_link_libraries(tetfem_test_support PUBLIC tetfem::core tetfem_internal GTest::gmock GTest::gtest_main
                      PRIVATE Eigen3::Eigen)
# The oracle is not under test, and Eigen crawls unless it is optimised. It gets a namespace of its own, or the linker
# would swap in the tests' unoptimised copies.
set_source_files_properties(support/oracle.cpp support/bodies.cpp PROPERTIES
                            COMPILE_OPTIONS "-O2;-fno-sanitize=all;-DEigen=OracleEigen")

function(add_test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE tetfem_test_support)
  # Optimising assertions takes far longer than running them.
  target_compile_options(${name} PRIVATE -O0 ${TETFEM_LIGHT_CHECKS})
  if(NOT TETFEM_SANITIZE AND NOT TETFEM_SHARD_TESTS)
    gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)
    return()
  endif()
  # Starting the program takes longer than most tests, above all under a sanitizer, so each process takes many.
  # Their count is prime, or one of them would get every test of the slowest element.
  foreach(shard RANGE 6)
    add_test(NAME ${name}/${shard} COMMAND ${name} --gtest_brief=1)
    set_tests_properties(${name}/${shard} PROPERTIES TIMEOUT 900
                         ENVIRONMENT "GTEST_TOTAL_SHARDS=7;GTEST_SHARD_INDEX=${shard}")
  endforeach()
endfunction()

add_test_program(core_tests ${core_sources})
set_source_files_properties(support/spectra.cpp PROPERTIES COMPILE_OPTIONS "-O1;-fno-sanitize=all")
target_link_libraries(core_tests PRIVATE Eigen3::Eigen tetfem_optional_cuda)
if(TETFEM_WITH_CUDA)
  target_sources(core_tests PRIVATE ${gpu_sources})
endif()
# GoogleTest's headers are slow to read, so there are just two batches.
set_target_properties(core_tests PROPERTIES UNITY_BUILD_MODE GROUP)
list_sources(solver_sources solver/*.cpp solver/*/*.cpp EXCEPT ${io_sources})
set_source_files_properties(${core_sources} ${gpu_sources} PROPERTIES UNITY_GROUP others)
set_source_files_properties(${solver_sources} PROPERTIES UNITY_GROUP solver)

if(NOT TETFEM_SANITIZE) # sanitizers have allocators of their own
  add_test_program(allocation_tests solver/api/allocation_test.cpp)

  # The loop's threads meet only in its own source, and a team's in theirs, so only those need ThreadSanitizer.
  list_sources(loop_sources solver/realtime/*.cpp ../solver/realtime/*.cpp mesh/team_test.cpp ../mesh/team.cpp)
  add_executable(thread_tests ${loop_sources})
  target_link_libraries(thread_tests PRIVATE tetfem_test_support)
  target_compile_options(thread_tests PRIVATE -fsanitize=thread -O0 -g1)
  target_link_options(thread_tests PRIVATE -fsanitize=thread)
  # Older sanitizers fail where the kernel scatters addresses widely.
  add_test(NAME ThreadSanitizer.Loops COMMAND setarch -R $<TARGET_FILE:thread_tests> --gtest_filter=-*cuda)
  set_tests_properties(ThreadSanitizer.Loops PROPERTIES TIMEOUT 300 ENVIRONMENT OMP_NUM_THREADS=1)
endif()

# If wide kernels shared an inline function with other code, the linker might hand that copy to every CPU.
foreach(instruction_set avx2 avx512)
  if(TARGET tetfem_cpu_${instruction_set}_float)
    add_test(NAME CpuKernels.ShareNoCode/${instruction_set}
             COMMAND ${CMAKE_NM} --defined-only --demangle $<TARGET_OBJECTS:tetfem_cpu_${instruction_set}_float>
                     $<TARGET_OBJECTS:tetfem_cpu_${instruction_set}_double>)
    set_tests_properties(CpuKernels.ShareNoCode/${instruction_set}
                         PROPERTIES PASS_REGULAR_EXPRESSION "cpu_kernels" FAIL_REGULAR_EXPRESSION " W ")
  endif()
endforeach()

if(TETFEM_IO)
  find_package(nlohmann_json REQUIRED)
  find_package(VTK 9 REQUIRED COMPONENTS CommonCore CommonDataModel IOLegacy IOXML)
  add_test_program(io_tests ${io_sources})
  target_link_libraries(io_tests PRIVATE tetfem::io nlohmann_json::nlohmann_json PkgConfig::xxhash ${VTK_LIBRARIES})
  target_compile_definitions(io_tests PRIVATE TETFEM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  function(add_program_tests script)
    foreach(suite ${ARGN})
      add_test(NAME FemSolve.${suite} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${suite})
      set_tests_properties(FemSolve.${suite} PROPERTIES TIMEOUT 600 ENVIRONMENT FEM_SOLVE=$<TARGET_FILE:fem_solve>)
    endforeach()
  endfunction()
  add_program_tests(cli/cli_test.py Solving Files Usage Progress)
  add_program_tests(cli/cli_scene_test.py Problems Records)
  add_program_tests(cli/cli_tool_test.py Tools)
  add_program_tests(cli/cli_actuator_test.py Actuators Prestress ActuatorsResume)
  add_program_tests(cli/cli_cutting_test.py Cutting)
  add_program_tests(cli/cli_quadratic_test.py Quadratic)
  add_program_tests(cli/cli_meshing_test.py Meshing)
  add_program_tests(cli/cli_report_test.py Reports)
  add_program_tests(cli/cli_view_test.py ViewServer)
  if(NOT TETFEM_SANITIZE)
    add_program_tests(cli/cli_browser_test.py ReportsInABrowser)
    add_program_tests(cli/cli_view_test.py ViewInABrowser)
    set_tests_properties(FemSolve.ReportsInABrowser FemSolve.ViewInABrowser PROPERTIES SKIP_REGULAR_EXPRESSION "skipped=")
  endif()

  add_test(NAME Validation.ClosedForms COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/validation/homogeneous.py)
  add_test(NAME Validation.Conversions COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/validation/conversions.py)
  set_tests_properties(Validation.ClosedForms Validation.Conversions PROPERTIES TIMEOUT 300
                       ENVIRONMENT FEM_SOLVE=$<TARGET_FILE:fem_solve>)
  add_program_tests(cli/cli_checkpoint_test.py Resuming Saving Refusing Compatibility AcrossDevices)
  set_tests_properties(FemSolve.AcrossDevices PROPERTIES SKIP_REGULAR_EXPRESSION "skipped=")

  if(TARGET fem_solve_mpi)
    add_program_tests(cli/cli_report_test.py ReportsAcrossRanks)
    set(suites RanksMatch RanksWrite RanksResume RanksFail)
    if(NOT TETFEM_SANITIZE)
      list(APPEND suites RanksMeetReferences RanksOnGpus)
    endif()
    add_program_tests(cli/cli_mpi_test.py ${suites})
    list(TRANSFORM suites PREPEND FemSolve.)
    set_tests_properties(${suites} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped=")
  endif()
endif()

# Each benchmark checks its own answers, so a tiny run is a test.
if(TETFEM_IO AND TETFEM_BENCHMARKS)
  foreach(name assembly coloring realtime setup statics)
    add_test(NAME Benchmarks.${name} COMMAND bench_${name}_program --cubes 6 --repeats 1 --frames 300)
  endforeach()
  add_test(NAME Benchmarks.batch COMMAND bench_batch_program --cubes 4 --repeats 1 --scenes 2)
  add_test(NAME Benchmarks.accuracy COMMAND bench_accuracy_program --cubes 1,2 --repeats 1)
endif()
