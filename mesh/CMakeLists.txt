target_sources(
  tetfem_core PRIVATE bisection.cpp cavity.cpp csr.cpp fans.cpp generators.cpp geometry.cpp merge.cpp ordering.cpp
                      partition.cpp quality.cpp repair.cpp slots.cpp surface.cpp tet_index.cpp tiles.cpp touching.cpp)
