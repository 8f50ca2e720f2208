add_compile_definitions(TETFEM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

if(NOT TETFEM_FUZZERS)
  # Never built: it gives the linter these files' flags.
  list_sources(sources *.cpp)
  add_library(fuzzer_sources OBJECT EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(fuzzer_sources PRIVATE tetfem_internal)
  target_compile_definitions(fuzzer_sources PRIVATE TETFEM_FUZZED_FILE="a.vtk")
  set_target_properties(fuzzer_sources PROPERTIES UNITY_BUILD OFF)
  return()
endif()

if(NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
  message(FATAL_ERROR "TETFEM_FUZZERS needs Clang; set CXX=clang++ in a build folder of its own")
endif()

# Every parser is in tetfem_io. TETFEM_SANITIZE covers the solver behind them.
set(sanitizers -fsanitize=fuzzer-no-link,address,undefined,float-cast-overflow -fno-sanitize-recover=all)
target_compile_options(tetfem_io PUBLIC ${sanitizers} -O1 -D_GLIBCXX_ASSERTIONS)
target_compile_options(tetfem_io_settings INTERFACE ${sanitizers} -O1 -D_GLIBCXX_ASSERTIONS)
target_link_options(tetfem_io PUBLIC ${sanitizers})

function(add_fuzzer name source)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE tetfem::io tetfem_internal PkgConfig::xxhash)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

foreach(extension feb inp mesh msh node vtk vtu)
  add_fuzzer(${extension} mesh_fuzzer.cpp)
  target_compile_definitions(fuzz_${extension} PRIVATE TETFEM_FUZZED_FILE="a.${extension}")
endforeach()
foreach(extension mha nii nrrd obj ply stl)
  add_fuzzer(${extension} shape_fuzzer.cpp)
  target_compile_definitions(fuzz_${extension} PRIVATE TETFEM_FUZZED_FILE="a.${extension}")
endforeach()
add_fuzzer(checkpoint checkpoint_fuzzer.cpp)
add_fuzzer(scene scene_fuzzer.cpp)
