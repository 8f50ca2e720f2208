#pragma once

// Work on the nodes alone, between steps. A task visits every node and adds to a `Tally`, which back ends reduce in a
// fixed order.

#include <limits>

#include "kernels/node_update.hpp"

namespace tetfem::detail {

struct Tally {
  // After a survey:
  double peak_stiffness_ratio;  // the largest stiffness over inertia: a bound on the squared frequency
  double strain_energy;
  double inverted_elements;
  double sanity;  // finite if the state is

  // Of a static balance, summed over components. "Change" is since the state was last saved.
  double residual_squares;         // out-of-balance forces
  double load_squares;             // weights and reactions
  double change_stiffness;         // du . K du
  double change_inertia;           // du . M du
  double change_momentum_squares;  // |M du|^2
  double total_inertia;            // u . M u
  double rounding_squares;         // of the forces that rounding the displacements can cause
  double rounding_work;            // of those forces, over that rounding
};

TETFEM_INLINE Tally merge(const Tally& a, const Tally& b) {
  return {larger(a.peak_stiffness_ratio, b.peak_stiffness_ratio),
          a.strain_energy + b.strain_energy,
          a.inverted_elements + b.inverted_elements,
          a.sanity + b.sanity,
          a.residual_squares + b.residual_squares,
          a.load_squares + b.load_squares,
          a.change_stiffness + b.change_stiffness,
          a.change_inertia + b.change_inertia,
          a.change_momentum_squares + b.change_momentum_squares,
          a.total_inertia + b.total_inertia,
          a.rounding_squares + b.rounding_squares,
          a.rounding_work + b.rounding_work};
}

enum class NodeJob {
  read_survey,   // after a survey pass
  fit_inertia,   // after a survey pass: gives each node the least inertia that is stable at a step of 1
  read_balance,  // after a force pass; then saves the displacements and forces
  restore_at_rest,
  save_motion,
  restore_motion,
};

struct NodeTask {
  NodeJob job;
  Vec3<double> gravity{};  // read_balance
  double margin = 1;       // fit_inertia: a factor on the inertia
};

template <class Real>
inline constexpr double unit_roundoff = std::numeric_limits<Real>::epsilon() / 2;

template <class Components>
TETFEM_INLINE Vec3<double> widened(const Components& a) {
  return {a.x, a.y, a.z};
}

/// `a` without its held components.
template <class Real>
TETFEM_INLINE Vec3<double> free_part(const NodeFields<Real>& nodes, int node, const Vec3<double>& a) {
  if (!is_held(nodes.velocity[node])) return a;
  const Holders by = nodes.holders[node];
  return {by.of_axis[0] != 0 ? 0 : a.x, by.of_axis[1] != 0 ? 0 : a.y, by.of_axis[2] != 0 ? 0 : a.z};
}

template <class Real>
TETFEM_INLINE void tally_survey(const NodeFields<Real>& nodes, int node, Tally& tally) {
  const Vec3<double> found = widened(nodes.scratch[node]);
  const Vec3<double> freedom = free_part(nodes, node, {1, 1, 1});
  if (dot(freedom, freedom) > 0) {
    tally.peak_stiffness_ratio = larger(tally.peak_stiffness_ratio, found.x * magnitude(nodes.velocity[node].w));
  }
  tally.strain_energy += found.y;
  tally.inverted_elements += found.z;
  tally.sanity += found.x + found.y;
}

template <class Real>
TETFEM_INLINE void fit_inertia(const NodeFields<Real>& nodes, int node, double margin) {
  Real& inverse = nodes.velocity[node].w;
  const auto fitted = static_cast<Real>(4 / (margin * nodes.scratch[node].x));
  if (fitted > 0) inverse = inverse < 0 ? -fitted : fitted;  // a state that is not finite must not free the node
}

template <class Real>
TETFEM_INLINE void tally_balance(const NodeFields<Real>& nodes, int node, const Vec3<double>& gravity, Tally& tally) {
  const Vec3<double> weight = static_cast<double>(nodes.displacement[node].w) * gravity;
  const Vec3<double> force = widened(nodes.scratch[node]);
  const Vec3<double> residual = free_part(nodes, node, weight - force);
  const Vec3<double> load = residual + force;  // the weight where free, weight and reaction where held
  const Vec3<double> u = widened(nodes.displacement[node]);
  const Vec3<double> change = free_part(nodes, node, u - widened(nodes.saved_displacement[node]));
  const double inertia = 1 / static_cast<double>(magnitude(nodes.velocity[node].w));
  const double rounding = unit_roundoff<Real> * unit_roundoff<Real> * dot(u, u);

  tally.residual_squares += dot(residual, residual);
  tally.load_squares += dot(load, load);
  tally.change_stiffness += dot(change, force - widened(nodes.saved_partner[node]));
  tally.change_inertia += inertia * dot(change, change);
  tally.change_momentum_squares += inertia * inertia * dot(change, change);
  tally.rounding_squares += inertia * inertia * rounding;
  tally.total_inertia += inertia * dot(u, u);
  tally.rounding_work += inertia * rounding;
}

template <class Real>
TETFEM_INLINE void save(const NodeFields<Real>& nodes, int node, const Vec4<Real>& partner) {
  nodes.saved_displacement[node] = xyz(nodes.displacement[node]);
  nodes.saved_partner[node] = xyz(partner);
  if (node == 0) nodes.inversions[1] = nodes.inversions[0];
}

template <class Real>
TETFEM_INLINE void restore(const NodeFields<Real>& nodes, int node, const Vec3<Real>& velocity) {
  nodes.displacement[node] = with_w(nodes.saved_displacement[node], nodes.displacement[node].w);
  nodes.velocity[node] = with_w(velocity, nodes.velocity[node].w);
  if (node == 0) nodes.inversions[0] = nodes.inversions[1];
}

template <class Real>
TETFEM_INLINE void visit_node(const NodeTask& task, const NodeFields<Real>& nodes, int node, Tally& tally) {
  switch (task.job) {
    case NodeJob::read_survey:
      return tally_survey(nodes, node, tally);
    case NodeJob::fit_inertia:
      tally_survey(nodes, node, tally);
      return fit_inertia(nodes, node, task.margin);
    case NodeJob::read_balance:
      tally_balance(nodes, node, task.gravity, tally);
      return save(nodes, node, nodes.scratch[node]);
    case NodeJob::restore_at_rest:
      return restore(nodes, node, {});
    case NodeJob::save_motion:
      return save(nodes, node, nodes.velocity[node]);
    case NodeJob::restore_motion:
      return restore(nodes, node, nodes.saved_partner[node]);
  }
}

}  // namespace tetfem::detail
