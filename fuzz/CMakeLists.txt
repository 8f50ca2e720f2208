if(NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
  message(FATAL_ERROR "TETFEM_FUZZERS needs Clang; set CXX=clang++ in a build folder of its own")
endif()

# Every parser is in tetfem_io.
set(sanitizers -fsanitize=fuzzer-no-link,address,undefined,float-cast-overflow -fno-sanitize-recover=all)
target_compile_options(tetfem_io PUBLIC ${sanitizers} -D_GLIBCXX_ASSERTIONS)
target_link_options(tetfem_io PUBLIC ${sanitizers})

function(add_fuzzer name source)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE tetfem::io tetfem_internal)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

foreach(extension inp mesh msh node vtk vtu)
  add_fuzzer(${extension} mesh_fuzzer.cpp)
  target_compile_definitions(fuzz_${extension} PRIVATE TETFEM_FUZZED_FILE="a.${extension}")
endforeach()
