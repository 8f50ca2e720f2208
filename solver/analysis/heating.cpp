#include "solver/analysis/heating.hpp"

namespace tetfem::detail {

double heating_limit(Engine& engine, double dt, double damping) {
  for (int stage = 0; stage < 3; ++stage) {
    engine.start_visit({.job = NodeJob::sample_last_step, .lag = dt / 2, .stage = stage});
    engine.find_forces(0);
  }
  const HeatingSums sums = engine.visit_nodes({.job = NodeJob::sample_last_step, .lag = dt / 2, .stage = 3}).heating;
  return harmless_step(sums, dt, damping);
}

}  // namespace tetfem::detail
