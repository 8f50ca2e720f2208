# Applies TETFEM_SANITIZE to all C++ code. Such a build should be quick to compile, so it is barely optimised.

if(NOT TETFEM_SANITIZE)
  return()
elseif(TETFEM_SANITIZE STREQUAL address)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
elseif(TETFEM_SANITIZE STREQUAL thread)
  set(sanitizers -fsanitize=thread)
else()
  message(FATAL_ERROR "TETFEM_SANITIZE must be empty, address or thread, not ${TETFEM_SANITIZE}")
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${sanitizers};-O0;-g1;-fno-omit-frame-pointer>")
add_link_options(${sanitizers})
