set(flags_of_avx512 -mavx512f -mavx512dq -mavx512vl -mfma)
set(flags_of_avx2 -mavx2 -mfma)
set(flags_of_baseline "")

set(instruction_sets baseline)
if(TETFEM_WIDE_KERNELS AND NOT TETFEM_SANITIZE AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(instruction_sets avx512 avx2 baseline)
endif()
if(TETFEM_QUICK) # just the widest that this CPU has
  file(STRINGS /proc/cpuinfo features REGEX "^flags" LIMIT_COUNT 1)
  string(REPLACE " " ";-m" features "${features}")
  foreach(instruction_set ${instruction_sets})
    set(lacking ${flags_of_${instruction_set}})
    list(REMOVE_ITEM lacking "" ${features})
    if(NOT lacking)
      set(instruction_sets ${instruction_set})
      break()
    endif()
  endforeach()
  message(STATUS "tetfem: building only the ${instruction_sets} kernels, for this CPU")
endif()

foreach(instruction_set ${instruction_sets})
  foreach(real float double)
    # Optimised in every build type: without it the packs are a hundred times slower.
    add_batch(tetfem_core cpu_${instruction_set}_${real} cpu/kernels.cpp
              OPTIONS ${TETFEM_KERNEL_OPTIONS} -ffp-contract=fast ${flags_of_${instruction_set}})
    target_compile_definitions(tetfem_cpu_${instruction_set}_${real}
                               PRIVATE TETFEM_INSTRUCTION_SET=${instruction_set} TETFEM_REAL=${real})
  endforeach()
endforeach()

add_batch(tetfem_core executor cpu/*.cpp EXCEPT cpu/contact.cpp cpu/cutting.cpp cpu/instruction_sets.cpp cpu/kernels.cpp)
add_batch(tetfem_core cpu_contact cpu/contact.cpp OPTIONS -O2)
add_batch(tetfem_core cpu_cutting cpu/cutting.cpp OPTIONS -O2)
if(TETFEM_SANITIZE) # they hold kernels, which crawl unless they are optimised
  # ASan's checks compile twice as fast as calls, and find the same.
  foreach(target tetfem_executor tetfem_cpu_contact tetfem_cpu_cutting)
    target_compile_options(${target} PRIVATE -O1 --param=asan-instrumentation-with-call-threshold=0)
  endforeach()
endif()

add_batch(tetfem_core instruction_sets cpu/instruction_sets.cpp)
list(JOIN instruction_sets , names)
target_compile_definitions(tetfem_instruction_sets PRIVATE TETFEM_INSTRUCTION_SETS=${names})

list_sources(back_ends cpu/*.cpp cuda/*.cpp)
add_batch(tetfem_core kernels *.cpp */*.cpp EXCEPT ${back_ends} no_cuda.cpp OPTIONS ${TETFEM_HOST_OPTIONS} GROUP model)

if(TETFEM_WITH_CUDA)
  set(by_precision cuda/resident.cu cuda/scenes.cu cuda/streamed.cu)
  foreach(real float double)
    add_library(tetfem_cuda_${real} OBJECT ${by_precision})
    target_link_libraries(tetfem_cuda_${real} PRIVATE tetfem_internal)
    target_compile_definitions(tetfem_cuda_${real} PRIVATE TETFEM_REAL=${real})
    target_sources(tetfem_core PRIVATE $<TARGET_OBJECTS:tetfem_cuda_${real}>)
  endforeach()
  list_sources(sources cuda/*.cu EXCEPT ${by_precision})
  target_sources(tetfem_core PRIVATE ${sources})
  add_batch(tetfem_core cuda_executor cuda/*.cpp USES CUDA::cudart_static)
endif()
