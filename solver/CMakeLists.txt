target_sources(tetfem_core PRIVATE convergence.cpp dynamics.cpp engine.cpp model.cpp plan.cpp simulation.cpp statics.cpp
                                   stretch_test.cpp target.cpp upload.cpp)
