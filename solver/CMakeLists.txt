target_sources(
  tetfem_core
  PRIVATE controls.cpp convergence.cpp curve.cpp distance_grid.cpp dynamics.cpp element_order.cpp element_results.cpp
          engine.cpp engine_state.cpp halo_layout.cpp loads.cpp locator.cpp masses.cpp material_set.cpp measure.cpp
          memories.cpp model.cpp nodal_bound.cpp part.cpp plan.cpp probes.cpp realtime.cpp requirements.cpp
          simulation.cpp skin.cpp spelling.cpp static_ramp.cpp statics.cpp steering.cpp stretch_test.cpp supports.cpp
          target.cpp tools.cpp upload.cpp)
