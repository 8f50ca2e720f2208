target_sources(
  tetfem_core
  PRIVATE convergence.cpp curve.cpp dynamics.cpp element_order.cpp element_results.cpp engine.cpp engine_state.cpp
          loads.cpp masses.cpp material_set.cpp measure.cpp model.cpp plan.cpp probes.cpp simulation.cpp
          spelling.cpp statics.cpp stretch_test.cpp supports.cpp target.cpp upload.cpp)
