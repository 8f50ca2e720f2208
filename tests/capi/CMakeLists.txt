# The C++ files here are part of core_tests and io_tests.
add_executable(c_tests from_c_test.c)
set_target_properties(c_tests PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(c_tests PRIVATE -Wall -Wextra -Wpedantic -Wstrict-prototypes $<$<BOOL:${TETFEM_WERROR}>:-Werror>)
target_link_libraries(c_tests PRIVATE tetfem::core m)
set(cases Layouts Stretch Loop)
if(NOT TETFEM_SANITIZE) # sanitizers have allocators of their own
  target_compile_definitions(c_tests PRIVATE TETFEM_COUNT_ALLOCATIONS)
  list(APPEND cases NoAllocation)
endif()
foreach(case ${cases})
  add_test(NAME FromC.${case} COMMAND c_tests ${case})
  set_tests_properties(FromC.${case} PROPERTIES TIMEOUT 300)
endforeach()
