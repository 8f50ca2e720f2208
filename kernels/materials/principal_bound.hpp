#pragma once

#include "kernels/tensor.hpp"

namespace tetfem::detail {

/// The second derivative of an isotropic energy, in the principal axes of F. With W_i its derivatives by the stretches
/// s_i, component k of `flips` and `twists` belongs to the other two axes, i and j.
template <class T>
struct PrincipalTangent {
  Symmetric3<T> normal;  // W_ij, or more; must be positive semi-definite
  Vec3<T> flips;         // (W_i - W_j) / (s_i - s_j): the stiffness against dF_ij = dF_ji
  Vec3<T> twists;        // (W_i + W_j) / (s_i + s_j): the stiffness against dF_ij = -dF_ji
};

/// The largest stiffness against a dF of rank one that mixes two axes.
template <class T>
TETFEM_INLINE T pair_bound(const T& normal, const T& flip, const T& twist) {
  return larger(larger(flip, T(0)) + normal, larger(twist, T(0)) - normal);
}

/// With negative flips and twists raised to 0 the second derivative is convex in dF, so it peaks at some dF = u v^T.
/// There it is at most a mean of the terms below, with the weights u_i^2 v_j^2.
template <class T>
TETFEM_INLINE T principal_bound(const PrincipalTangent<T>& tangent) {
  const Symmetric3<T>& normal = tangent.normal;
  const T pairs = larger(pair_bound(normal.yz, tangent.flips.x, tangent.twists.x),
                         larger(pair_bound(normal.xz, tangent.flips.y, tangent.twists.y),
                                pair_bound(normal.xy, tangent.flips.z, tangent.twists.z)));
  return larger(larger(normal.xx, normal.yy), larger(normal.zz, pairs));
}

}  // namespace tetfem::detail
