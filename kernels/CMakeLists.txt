target_sources(tetfem_core PRIVATE cpu/cpu_executor.cpp materials/catalogue.cpp materials/parameters.cpp)
if(TETFEM_SANITIZE) # it holds the contact's kernels, which crawl unless they are optimised
  # ASan's checks compile twice as fast as calls, and find the same.
  set_source_files_properties(cpu/cpu_executor.cpp TARGET_DIRECTORY tetfem_core
                              PROPERTIES COMPILE_OPTIONS "-O1;--param=asan-instrumentation-with-call-threshold=0")
endif()

function(add_cpu_kernels instruction_set)
  set(name tetfem_cpu_${instruction_set})
  add_library(${name} OBJECT cpu/kernels.cpp)
  target_link_libraries(${name} PRIVATE tetfem_internal OpenMP::OpenMP_CXX)
  target_compile_definitions(${name} PRIVATE TETFEM_INSTRUCTION_SET=${instruction_set})
  # Optimised in every build type: without it the packs are a hundred times slower.
  target_compile_options(${name} PRIVATE ${TETFEM_KERNEL_OPTIONS} -ffp-contract=fast ${ARGN})
  target_sources(tetfem_core PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

add_cpu_kernels(baseline)
if(TETFEM_WIDE_KERNELS AND NOT TETFEM_SANITIZE AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_definitions(tetfem_core PRIVATE TETFEM_WIDE_KERNELS)
  add_cpu_kernels(avx2 -mavx2 -mfma)
  add_cpu_kernels(avx512 -mavx512f -mavx512dq -mavx512vl -mfma)
endif()

if(TETFEM_WITH_CUDA)
  target_sources(tetfem_core PRIVATE cuda/cuda_executor.cpp cuda/node_tasks.cu cuda/stages.cu)
  foreach(real float double)
    add_library(tetfem_cuda_${real} OBJECT cuda/resident.cu cuda/streamed.cu)
    target_link_libraries(tetfem_cuda_${real} PRIVATE tetfem_internal)
    target_compile_definitions(tetfem_cuda_${real} PRIVATE TETFEM_REAL=${real})
    target_sources(tetfem_core PRIVATE $<TARGET_OBJECTS:tetfem_cuda_${real}>)
  endforeach()
endif()
