if(TETFEM_WITH_CUDA)
  target_sources(tetfem_core PRIVATE runtime.cpp trace.cpp)
  # The static runtime loads the driver only when asked, so the same binary runs where there is none.
  target_link_libraries(tetfem_core PRIVATE CUDA::cudart_static)
else()
  target_sources(tetfem_core PRIVATE no_cuda.cpp)
endif()
