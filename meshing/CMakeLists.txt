add_batch(tetfem_core meshing *.cpp OPTIONS ${TETFEM_KERNEL_OPTIONS} $<$<CONFIG:Release>:-O2>)
