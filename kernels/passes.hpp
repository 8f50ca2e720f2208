#pragma once

// A pass sums a quantity from the elements to the nodes, and then does something with each node's total. Back ends
// decide how to sum, and know no physics. A pass provides:
//
//   Share<T>         what is summed: a number or a vector
//   shares_cancel    the four shares add up to 0, so `add_element` may skip the origin's
//   reads_pressure   corners need their nodal pressure
//   add_element      adds one element's shares
//   fetch, finish    load what a node needs, early to hide the latency, and consume its total

#include "kernels/fan_walk.hpp"
#include "kernels/node_update.hpp"

namespace tetfem::detail {

/// What a pass sums at one node.
template <class Pass>
using ShareOf = typename Pass::template Share<typename Pass::Real>;

template <bool nodal_pressure, class Real, class T>
TETFEM_INLINE T element_pressure(const NeoHookean<Real>& material, const Tetrahedron<T>& tet, const Deformation<T>& d) {
  if constexpr (nodal_pressure) {
    return T(0.25) * (tet.origin.pressure + tet.first.pressure + tet.second.pressure + tet.third.pressure);
  } else {
    return T(material.bulk) * d.dilatation;
  }
}

/// Nodal pressures: p = sum V (J - 1) / sum (V / K), over the elements at a node.
template <class RealType>
struct PressurePass {
  using Real = RealType;
  template <class T>
  using Share = T;
  static constexpr bool shares_cancel = false;
  static constexpr bool reads_pressure = false;

  NodeFields<Real> nodes;

  template <class T>
  TETFEM_INLINE void add_element(const Tetrahedron<T>& tet, Shares<T>& sums, T& /*inversions*/) const {
    const T change = six_volume_changes(tet);
    sums = {sums.origin + change, sums.first + change, sums.second + change, change};
  }
  [[nodiscard]] TETFEM_INLINE Real fetch(int node) const { return nodes.rest[node].w; }
  TETFEM_INLINE void finish(int node, Real factor, Real total) const { nodes.pressure[node] = factor * total; }
};

/// Internal forces. With a `row` they advance the nodes by one step; with none they go to `scratch`.
template <class RealType, bool nodal_pressure>
struct ForcePass {
  using Real = RealType;
  template <class T>
  using Share = Vec3<T>;  // six times the force, which saves a product in every element
  static constexpr bool shares_cancel = true;
  static constexpr bool reads_pressure = nodal_pressure;

  NodeFields<Real> nodes;
  NeoHookean<Real> material;
  const StepRow<Real>* row;
  const Vec4<Real>* targets;

  static TETFEM_INLINE Vec3<Real> force_of(const Vec3<Real>& total) { return Real(1.0 / 6) * total; }

  template <class T>
  TETFEM_INLINE void add_element(const Tetrahedron<T>& tet, Shares<Vec3<T>>& sums, T& inversions) const {
    const RestShape<T> shape = rest_shape(tet);
    const Deformation<T> d = deformation_of(tet, shape);
    const Mat3<T> stress = material.stress(d, element_pressure<nodal_pressure>(material, tet, d));
    sums.first = add_product(sums.first, stress, shape.first);
    sums.second = add_product(sums.second, stress, shape.second);
    sums.third = {dot(stress.x, shape.third), dot(stress.y, shape.third), dot(stress.z, shape.third)};
    inversions = inversions + choose(d.dilatation <= T(-1), T(1), T(0));
  }
  [[nodiscard]] TETFEM_INLINE NodeMotion<Real> fetch(int node) const {
    return {nodes.displacement[node], nodes.velocity[node]};
  }
  TETFEM_INLINE void finish(int node, const NodeMotion<Real>& old, const Vec3<Real>& total) const {
    if (row == nullptr) {
      nodes.scratch[node] = with_w(force_of(total), Real(0));
      return;
    }
    const NodeMotion<Real> next = advance_node(old, force_of(total), *row, nodes.holders + node, targets);
    // By components: GCC would put each struct together on the stack, and stall reading it back whole.
    nodes.displacement[node] = with_w(xyz(next.displacement), next.displacement.w);
    nodes.velocity[node] = with_w(xyz(next.velocity), next.velocity.w);
  }
};

/// Writes three sums to each node's `scratch`:
/// x: a stiffness k, N/m, such that diag(k) bounds the tangent stiffness matrix from above;
/// y: its share of the strain energy, J;
/// z: its share of the count of inverted elements.
template <class RealType, bool nodal_pressure>
struct SurveyPass {
  using Real = RealType;
  template <class T>
  using Share = Vec3<T>;
  static constexpr bool shares_cancel = false;
  static constexpr bool reads_pressure = nodal_pressure;

  NodeFields<Real> nodes;
  NeoHookean<Real> material;

  template <class T>
  TETFEM_INLINE void add_element(const Tetrahedron<T>& tet, Shares<Vec3<T>>& sums, T& /*inversions*/) const {
    const RestShape<T> shape = rest_shape(tet);
    const Deformation<T> d = deformation_of(tet, shape);
    const T pressure = element_pressure<nodal_pressure>(material, tet, d);
    const T volume = T(1.0 / 6) * shape.six_volumes;

    // By Cauchy-Schwarz, (sum |u_a| |grad N_a|)^2 <= (sum |grad N_a|^2) (sum |u_a|^2).
    const T scale = reciprocal(shape.six_volumes);
    const Mat3<T> gradients{scale * shape.first, scale * shape.second, scale * shape.third};
    const Vec3<T> of_origin = gradients.x + gradients.y + gradients.z;
    const Response<T> response = material.respond(d, Fibres<T>{});
    const T stiffness = volume * modulus_bound(response, T(material.bulk), pressure) *
                        add_squares(dot(of_origin, of_origin), gradients);

    // Summed over the mesh, p (J - 1) / 2 is the volumetric energy of either element.
    const T energy = volume * (response.energy + T(0.5) * pressure * d.dilatation);
    const Vec3<T> share{stiffness, T(0.25) * energy, choose(d.dilatation <= T(-1), T(0.25), T(0))};
    sums = {sums.origin + share, sums.first + share, sums.second + share, share};
  }
  [[nodiscard]] TETFEM_INLINE int fetch(int /*node*/) const { return 0; }
  TETFEM_INLINE void finish(int node, int /*fetched*/, const Vec3<Real>& total) const {
    nodes.scratch[node] = with_w(total, Real(0));
  }
};

/// Only real steps add to the count of inversions.
template <class Pass>
TETFEM_INLINE bool is_step(const Pass& /*pass*/) {
  return false;
}
template <class Real, bool nodal_pressure>
TETFEM_INLINE bool is_step(const ForcePass<Real, nodal_pressure>& pass) {
  return pass.row != nullptr;
}

/// One time step or, with no `row`, just its forces. `run` carries out a pass on some back end.
template <class Real, class Run>
void run_step(const Problem<Real>& problem, const StepRow<Real>* row, const Vec4<Real>* targets, Run&& run) {
  if (problem.nodal_pressure) {
    run(PressurePass<Real>{problem.nodes});
    run(ForcePass<Real, true>{problem.nodes, problem.material, row, targets});
  } else {
    run(ForcePass<Real, false>{problem.nodes, problem.material, row, targets});
  }
}

template <class Real, class Run>
void run_survey(const Problem<Real>& problem, Run&& run) {
  if (problem.nodal_pressure) {
    run(PressurePass<Real>{problem.nodes});
    run(SurveyPass<Real, true>{problem.nodes, problem.material});
  } else {
    run(SurveyPass<Real, false>{problem.nodes, problem.material});
  }
}

}  // namespace tetfem::detail
