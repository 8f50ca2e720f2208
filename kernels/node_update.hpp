#pragma once

#include "kernels/problem.hpp"

namespace tetfem::detail {

template <class Real>
struct NodeMotion {
  Vec4<Real> displacement;  // see NodeFields for the fourth components
  Vec4<Real> velocity;
};

template <class Real>
TETFEM_INLINE bool has_conditions(const Vec4<Real>& velocity) {
  return velocity.w < 0;
}

/// `held` in the components that a support holds, and `free` in the others.
template <class Real>
TETFEM_INLINE Vec3<Real> by_holders(const Holders& by, const Vec3<Real>& held, const Vec3<Real>& free) {
  return {by.of_axis[0] != 0 ? held.x : free.x, by.of_axis[1] != 0 ? held.y : free.y,
          by.of_axis[2] != 0 ? held.z : free.z};
}

/// The sum of the node's loads, without its weight.
template <class Real>
TETFEM_INLINE Vec3<Real> applied_force(const NodeFields<Real>& nodes, int node, const Vec4<Real>* drives) {
  Vec3<Real> sum{};
  if (nodes.load_starts == nullptr) return sum;
  TETFEM_ROLL
  for (int i = nodes.load_starts[node], end = nodes.load_starts[node + 1]; i < end; ++i) {
    const NodeLoad<Real> load = nodes.loads[i];
    const Vec4<Real> drive = drives[load.drive];
    sum = sum + Vec3<Real>{load.weight.x * drive.x, load.weight.y * drive.y, load.weight.z * drive.z};
  }
  return sum;
}

/// Where the support puts the node along `axis`.
template <int axis, class Real>
TETFEM_INLINE Real driven_displacement(const NodeFields<Real>& nodes, int node, const Vec4<Real>* drives, int support) {
  const Vec4<Real> drive = drives[support];
  const Real shift = axis == 0 ? drive.x : axis == 1 ? drive.y : drive.z;
  if (drive.w == 0) return shift;
  return add_dot(shift, xyz(drives[static_cast<int>(drive.w) + axis]), xyz(nodes.rest[node]));
}

/// Over `travel`, which takes `span` seconds: the work of loads and supports, the loss to damping, and the work done
/// on the elements. The kinetic energy that supports give their own nodes is left out.
template <class Real>
TETFEM_INLINE Vec3<Real> work_over(const Vec3<Real>& travel, Real span, const Holders& by, Real damping_mass,
                                   const Vec3<Real>& external_force, const Vec3<Real>& internal_force) {
  const Vec3<Real> drag = (damping_mass * reciprocal(span)) * travel;
  return {dot(by_holders(by, internal_force + drag, external_force), travel), dot(drag, travel),
          dot(internal_force, travel)};
}

/// For the one thread that owns `sum`. On a GPU the atomic form does not wait for the old value.
template <class Real>
TETFEM_INLINE void add_to(Real& sum, Real value) {
#ifdef __CUDA_ARCH__
  if (value != 0) atomicAdd(&sum, value);
#else
  sum += value;
#endif
}

/// One central-difference step of one node. If several copies of the node take it, one of them `counts_work`.
template <class Real>
TETFEM_INLINE NodeMotion<Real> advance_node(const NodeFields<Real>& nodes, int node, const NodeMotion<Real>& old,
                                            const Vec3<Real>& internal_force, const StepRow<Real>& row,
                                            const Vec4<Real>* drives, bool counts_work = true) {
  const Real mobility = row.push * magnitude(old.velocity.w);
  Vec3<Real> v = row.keep * xyz(old.velocity) + mobility * (old.displacement.w * row.gravity - internal_force);
  Vec3<Real> u = xyz(old.displacement) + row.dt * v;
  if (has_conditions(old.velocity)) {
    const Holders by = nodes.holders[node];
    const Vec3<Real> applied = applied_force(nodes, node, drives);
    v = v + mobility * applied;
    u = xyz(old.displacement) + row.dt * v;
    if (by.of_axis[0] != 0) u.x = driven_displacement<0>(nodes, node, drives, by.of_axis[0] - 1);
    if (by.of_axis[1] != 0) u.y = driven_displacement<1>(nodes, node, drives, by.of_axis[1] - 1);
    if (by.of_axis[2] != 0) u.z = driven_displacement<2>(nodes, node, drives, by.of_axis[2] - 1);
    v = by_holders(by, reciprocal(row.dt) * (u - xyz(old.displacement)), v);
    if (nodes.work != nullptr && counts_work) {
      const Real ahead = Real(0.5) * row.dt;
      const Vec3<Real> work = work_over(row.behind * xyz(old.velocity) + ahead * v, row.behind + ahead, by,
                                        row.damping * reciprocal(-old.velocity.w),
                                        old.displacement.w * row.gravity + applied, internal_force);
      add_to(nodes.work[node].x, work.x);
      add_to(nodes.work[node].y, work.y);
      add_to(nodes.work[node].z, work.z);
    }
  }
  return {with_w(u, old.displacement.w), with_w(v, old.velocity.w)};
}

}  // namespace tetfem::detail
