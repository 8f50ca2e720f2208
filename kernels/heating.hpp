#pragma once

// The nodes' share of an estimate of numerical heating; see solver/analysis/heating.hpp.

#include "kernels/node_update.hpp"

namespace tetfem::detail {

/// Twice the kinetic energies, J.
struct HeatingSums {
  double of_kicks;     // that the second difference of the forces gives in one step
  double of_motion;    // of the free components
  double of_rounding;  // of a motion by the displacements' last digit in each step
};

TETFEM_INLINE HeatingSums operator+(const HeatingSums& a, const HeatingSums& b) {
  return {a.of_kicks + b.of_kicks, a.of_motion + b.of_motion, a.of_rounding + b.of_rounding};
}

/// The kicks of one step may have this share of the kinetic energy, beyond what damping takes.
inline constexpr double harmless_kicks = 1e-5;

/// The step at which the kicks of one of `dt` would be harmless, s.
TETFEM_INLINE double harmless_step(const HeatingSums& sums, double dt, double damping) {
  constexpr double rounding_kicks = 100;  // rounding alone gives up to so many times `of_rounding`
  constexpr double heating_order = 6;     // their energy goes with this power of the step
  const double harmless = (harmless_kicks + damping * dt) * sums.of_motion + rounding_kicks * sums.of_rounding;
  return sums.of_kicks > 0 ? dt * pow(harmless / sums.of_kicks, 1 / heating_order) : INFINITY;
}

/// More with damping, under which only far stronger kicks matter. A check takes three force passes, which few frames of
/// a real-time loop can spare.
TETFEM_INLINE std::int64_t steps_between_heating_checks(double dt, double damping, std::int64_t steps_in_interval) {
  return llround(least(64 * (1 + damping * dt / harmless_kicks), steps_in_interval < 32 ? 2048.0 : 256.0));
}

/// Forces are found at the start, the middle and the end of the last step. Stages 0 to 2 each come ahead of one of
/// those passes, and stage 3 after the last. That leaves the displacements and the stiffness bounds as they were.
template <class Real>
TETFEM_INLINE void sample_last_step(const NodeFields<Real>& nodes, int node, int stage, double dt, HeatingSums& sums) {
  Vec4<Real>& kept = nodes.kept_state[node];
  Vec3<Real>& difference = nodes.lanczos.forces[node];
  const Vec3<Real> force = xyz(nodes.scratch[node]);
  const Vec3<double> velocity = widened(nodes.velocity[node]);
  if (stage == 0) kept = with_w(xyz(nodes.displacement[node]), force.x);
  if (stage == 1) difference = force;
  if (stage == 2) difference = difference - Real(2) * force;
  const Vec3<double> u = widened(kept);
  if (stage < 3) {
    nodes.displacement[node] =
        with_w(narrowed<Real>(u - (0.5 * (2 - stage) * dt) * velocity), nodes.displacement[node].w);
    return;
  }
  nodes.scratch[node].x = kept.w;
  const double mobility = magnitude(nodes.velocity[node].w);
  const Vec3<double> kick = dt * free_part(nodes, node, widened(difference + force));
  const Vec3<double> motion = free_part(nodes, node, velocity);
  const double last_digit = unit_roundoff<Real> / dt;
  sums = sums + HeatingSums{mobility * dot(kick, kick), dot(motion, motion) / mobility,
                            last_digit * last_digit * dot(u, u) / mobility};
}

}  // namespace tetfem::detail
