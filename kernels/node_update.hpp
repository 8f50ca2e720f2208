#pragma once

#include "kernels/problem.hpp"

namespace tetfem::detail {

template <class Real>
struct NodeMotion {
  Vec4<Real> displacement;  // see NodeFields for the fourth components
  Vec4<Real> velocity;
};

template <class Real>
TETFEM_INLINE bool is_held(const Vec4<Real>& velocity) {
  return velocity.w < 0;
}

/// One central-difference step of one node. `holders` is read only if the node is held.
template <class Real>
TETFEM_INLINE NodeMotion<Real> advance_node(const NodeMotion<Real>& old, const Vec3<Real>& internal_force,
                                            const StepRow<Real>& row, const Holders* holders,
                                            const Vec4<Real>* targets) {
  const Vec3<Real> net_force = old.displacement.w * row.gravity - internal_force;
  Vec3<Real> v = row.keep * xyz(old.velocity) + (row.push * magnitude(old.velocity.w)) * net_force;
  Vec3<Real> u = xyz(old.displacement) + row.dt * v;
  if (is_held(old.velocity)) {
    const Holders by = *holders;
    const Real rate = reciprocal(row.dt);
    if (by.of_axis[0] != 0) {
      u.x = targets[by.of_axis[0] - 1].x;
      v.x = rate * (u.x - old.displacement.x);
    }
    if (by.of_axis[1] != 0) {
      u.y = targets[by.of_axis[1] - 1].y;
      v.y = rate * (u.y - old.displacement.y);
    }
    if (by.of_axis[2] != 0) {
      u.z = targets[by.of_axis[2] - 1].z;
      v.z = rate * (u.z - old.displacement.z);
    }
  }
  return {with_w(u, old.displacement.w), with_w(v, old.velocity.w)};
}

}  // namespace tetfem::detail
