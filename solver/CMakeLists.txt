target_sources(tetfem_core PRIVATE dynamics.cpp engine.cpp model.cpp plan.cpp simulation.cpp statics.cpp
                                   stretch_test.cpp target.cpp upload.cpp)
