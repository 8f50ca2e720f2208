add_batch(tetfem_core mesh *.cpp)
