target_sources(tetfem_core PRIVATE checker.cpp greedy.cpp)
if(TETFEM_WITH_CUDA)
  target_sources(tetfem_core PRIVATE gpu_colorer.cu)
endif()
