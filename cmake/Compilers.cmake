# Finds CUDA, and defines tetfem_internal: the settings for all code that sees the project's own headers.

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "tetfem needs GCC 12 or later; set CXX=g++-12")
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  # The large headers are then read once for each folder.
  set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile each folder as one file")
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(TETFEM_CCACHE)
  find_program(CCACHE_EXECUTABLE ccache)
  mark_as_advanced(CCACHE_EXECUTABLE)
  foreach(language C CXX CUDA)
    if(CCACHE_EXECUTABLE AND NOT DEFINED CMAKE_${language}_COMPILER_LAUNCHER)
      # With paths made relative, checkouts share their results.
      set(CMAKE_${language}_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
                                              ${CCACHE_EXECUTABLE})
    endif()
  endforeach()
endif()

set(TETFEM_WITH_CUDA OFF)
set(why_no_cuda "the GPU back end needs TETFEM_CUDA and CUDA 12.5 or later")
if(TETFEM_CUDA STREQUAL AUTO AND NOT EXISTS /dev/nvidiactl AND NOT EXISTS /proc/driver/nvidia/gpus
   AND NOT EXISTS /usr/lib/wsl/lib/libcuda.so.1)
  set(why_no_cuda "there is no GPU; TETFEM_CUDA=ON builds for one all the same")
elseif(TETFEM_CUDA)
  find_package(CUDAToolkit 12.5 QUIET)
  if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
    set(TETFEM_WITH_CUDA ON)
    if(NOT CMAKE_CUDA_COMPILER)
      set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
    endif()
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
      # The driver compiles the intermediate code for every other card from Turing on.
      set(CMAKE_CUDA_ARCHITECTURES "75-virtual;90" CACHE STRING "GPU architectures")
    endif()
    enable_language(CUDA)
  endif()
endif()
if(TETFEM_WITH_CUDA)
  message(STATUS "tetfem: building for the CPU, and for GPUs with CUDA ${CUDAToolkit_VERSION}")
else()
  message(STATUS "tetfem: building for the CPU alone (${why_no_cuda})")
endif()

add_library(tetfem_internal INTERFACE)
target_include_directories(tetfem_internal INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tetfem_internal INTERFACE fmt::fmt)
target_compile_options(
  tetfem_internal
  INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-psabi;-fno-math-errno>"
            "$<$<COMPILE_LANGUAGE:CUDA>:-ftz=true;-lineinfo;-Xcompiler=-Wall,-Wextra>")
# GCC then seldom stops to collect its garbage.
target_compile_options(tetfem_internal INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=524288>)
if(TETFEM_WITH_CUDA AND CMAKE_VERSION VERSION_LESS 3.25.2)
  # These versions do not know that nvcc has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
set(CMAKE_CUDA_STANDARD 20)
if(TETFEM_WERROR)
  target_compile_options(tetfem_internal INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-Werror>"
                                                   "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
endif()

# For the tests and benchmarks that call the CUDA runtime themselves, where there is one.
add_library(tetfem_optional_cuda INTERFACE)
target_compile_definitions(tetfem_optional_cuda INTERFACE TETFEM_WITH_CUDA=$<BOOL:${TETFEM_WITH_CUDA}>)
if(TETFEM_WITH_CUDA)
  target_link_libraries(tetfem_optional_cuda INTERFACE CUDA::cudart_static)
endif()
