#pragma once

// The nodes' share of Lanczos' method for the highest frequency; see solver/analysis/highest_frequency.hpp. The
// operator is the tangent stiffness over the inertia, on the free components, and products are weighted by the inertia.

#include <cstring>

#include "kernels/node_update.hpp"

namespace tetfem::detail {

/// Of the latest Lanczos vector q, and the next one before it is made orthogonal to that, w.
struct LanczosSums {
  double qq, qw, ww;
  double largest_q, largest_w;  // at any node
};

TETFEM_INLINE LanczosSums joined(const LanczosSums& a, const LanczosSums& b) {
  return {a.qq + b.qq, a.qw + b.qw, a.ww + b.ww, most(b.largest_q, a.largest_q), most(b.largest_w, a.largest_w)};
}

/// One iteration: q <- (w - alpha q) / beta, then w <- A q / unit - beta (the earlier q).
struct LanczosStep {
  double alpha = 0, beta = 1;
  double unit = 1;            // 1/s^2
  double nudge = 0;           // A q comes from the forces at the displacements u + nudge q
  bool keeps_forces = false;  // `scratch` holds those at u itself
};

/// From -1 to 1. It goes by the position, so it is the same for every layout, precision and number of ranks.
TETFEM_INLINE Vec3<double> noise_at(const Vec3<float>& position) {
  std::uint32_t bits[3];
  memcpy(bits, &position, sizeof bits);
  std::uint64_t state = 0;
  const auto next = [&](std::uint32_t input) {
    state = (state ^ (state >> 29) ^ input) * 0xBF58476D1CE4E5B9 + 0x9E3779B97F4A7C15;
    return static_cast<double>(state >> 40) / (1 << 23) - 1;
  };
  for (const std::uint32_t input : bits) next(input);
  next(0);
  return {next(0), next(0), next(0)};
}

template <class Real>
TETFEM_INLINE void add_to_lanczos_sums(const NodeFields<Real>& nodes, int node, LanczosSums& sums) {
  const Vec3<double> q = widened(nodes.lanczos.latest[node]);
  const Vec3<double> w = widened(nodes.lanczos.next[node]);
  const double inertia = 1 / static_cast<double>(magnitude(nodes.velocity[node].w));
  sums = joined(sums, {inertia * dot(q, q), inertia * dot(q, w), inertia * dot(w, w), square_root(dot(q, q)),
                       square_root(dot(w, w))});
}

template <class Real>
TETFEM_INLINE void start_lanczos(const NodeFields<Real>& nodes, int node, LanczosSums& sums) {
  const Vec3<double> noise = noise_at(narrowed<float>(widened(nodes.rest[node])));
  const double size = square_root(static_cast<double>(magnitude(nodes.velocity[node].w)));
  nodes.lanczos.state[node] = with_w(xyz(nodes.displacement[node]), nodes.scratch[node].x);
  nodes.lanczos.latest[node] = {};
  nodes.lanczos.next[node] = narrowed<Real>(free_part(nodes, node, size * noise));
  add_to_lanczos_sums(nodes, node, sums);
}

template <class Real>
TETFEM_INLINE void place_for_lanczos(const NodeFields<Real>& nodes, int node, const Vec3<double>& offset) {
  const Vec3<Real> placed = narrowed<Real>(widened(nodes.lanczos.state[node]) + offset);
  nodes.displacement[node] = with_w(placed, nodes.displacement[node].w);
}

template <class Real>
TETFEM_INLINE void nudge_for_lanczos(const NodeFields<Real>& nodes, int node, const LanczosStep& step) {
  const LanczosFields<Real>& fields = nodes.lanczos;
  if (step.keeps_forces) fields.forces[node] = xyz(nodes.scratch[node]);
  const Vec3<Real> earlier = fields.latest[node];
  const Vec3<double> q = (1 / step.beta) * (widened(fields.next[node]) - step.alpha * widened(earlier));
  fields.latest[node] = narrowed<Real>(q);
  fields.next[node] = earlier;
  place_for_lanczos(nodes, node, step.nudge * q);
}

/// After a force pass. The displacements go back to those that were last saved.
template <class Real>
TETFEM_INLINE void read_for_lanczos(const NodeFields<Real>& nodes, int node, const LanczosStep& step,
                                    LanczosSums& sums) {
  const LanczosFields<Real>& fields = nodes.lanczos;
  const Vec3<double> force = (1 / step.nudge) * (widened(nodes.scratch[node]) - widened(fields.forces[node])) +
                             static_cast<double>(stiffness_of_terms(nodes, node)) * widened(fields.latest[node]);
  const Vec3<double> product = (magnitude(nodes.velocity[node].w) / step.unit) * free_part(nodes, node, force);
  fields.next[node] = narrowed<Real>(product - step.beta * widened(fields.next[node]));
  nodes.displacement[node] = with_w(nodes.saved_displacement[node], nodes.displacement[node].w);
  add_to_lanczos_sums(nodes, node, sums);
}

/// The squared frequency that a node may have reached, if the highest was `measured` while its stiffness bound was
/// `then`, and that is `now`. The frequency follows the bound at first. The bound is looser for some of its parts than
/// for others, so the more it has grown, the more is added. It never exceeds what the bound itself gives.
TETFEM_INLINE double grown_frequency(double measured, double then, double now, double mobility) {
  if (!(measured > 0 && then > 0)) return now * mobility;
  const double growth = most(now / then - 1, 0.0);
  return least(now * mobility, measured * (1 + growth) * (1 + 2 * growth * growth));
}

}  // namespace tetfem::detail
