#include "solver/analysis/heating.hpp"

#include <cmath>
#include <limits>

namespace tetfem::detail {
namespace {

// The kicks of one step may have this share of the kinetic energy, beyond what damping takes.
constexpr double harmless_share = 1e-5;
// Rounding alone gives kicks of up to so many times `of_rounding`.
constexpr double rounding_kicks = 100;
// Their energy goes with this power of the step.
constexpr double heating_order = 6;

}  // namespace

double heating_limit(Engine& engine, double dt, double damping) {
  for (int stage = 0; stage < 3; ++stage) {
    engine.start_visit({.job = NodeJob::sample_last_step, .lag = dt / 2, .stage = stage});
    engine.find_forces(0);
  }
  const HeatingSums sums = engine.visit_nodes({.job = NodeJob::sample_last_step, .lag = dt / 2, .stage = 3}).heating;
  const double harmless = (harmless_share + damping * dt) * sums.of_motion + rounding_kicks * sums.of_rounding;
  if (!(sums.of_kicks > 0)) return std::numeric_limits<double>::infinity();
  return dt * std::pow(harmless / sums.of_kicks, 1 / heating_order);
}

std::int64_t steps_between_heating_checks(double dt, double damping, std::int64_t steps_in_interval) {
  // A check takes three force passes, which few frames of a real-time loop can spare.
  const double most = steps_in_interval < 32 ? 2048 : 256;
  return std::llround(std::min(64 * (1 + damping * dt / harmless_share), most));
}

}  // namespace tetfem::detail
