#pragma once

// The singular value decomposition of F, in closed form and without branches.

#include "kernels/elements/kinematics.hpp"

namespace tetfem::detail {

template <class Mask, class T>
TETFEM_INLINE Vec3<T> choose_vector(const Mask& test, const Vec3<T>& yes, const Vec3<T>& no) {
  return {choose(test, yes.x, no.x), choose(test, yes.y, no.y), choose(test, yes.z, no.z)};
}

/// The zero vector stays zero.
template <class T>
TETFEM_INLINE Vec3<T> normalised(const Vec3<T>& a) {
  return inverse_square_root(add_dot(T(tiny_square), a, a)) * a;
}

/// The largest root of x^3 - 3 x = t, for t in [0, 2]. It is at least sqrt 3 away from the other two.
template <class T>
TETFEM_INLINE T outer_root(const T& t) {
  T x = T(1.73208) + t * (T(0.16598) + t * (T(-0.02101) + t * T(0.0025)));  // within 2e-4
  TETFEM_UNROLL
  for (int step = 0; step < (sizeof(LaneOf<T>) == sizeof(float) ? 1 : 2); ++step) {
    x = x - (x * (x * x - T(3)) - t) * reciprocal(T(3) * x * x - T(3));
  }
  return x;
}

/// The unit eigenvector of an eigenvalue that is far from the others. Every row of the adjugate of m - value I is a
/// multiple of it, and the longest is taken.
template <class T>
TETFEM_INLINE Vec3<T> lone_eigenvector(const Symmetric3<T>& m, const T& value) {
  const T xx = m.xx - value;
  const T yy = m.yy - value;
  const T zz = m.zz - value;
  const Mat3<T> rows = full(Symmetric3<T>{yy * zz - m.yz * m.yz, xx * zz - m.xz * m.xz, xx * yy - m.xy * m.xy,
                                          m.xz * m.yz - m.xy * zz, m.xy * m.yz - m.xz * yy, m.xy * m.xz - m.yz * xx});
  return normalised(
      choose_vector(larger(rows.x.x, rows.y.y) < rows.z.z, rows.z, choose_vector(rows.x.x < rows.y.y, rows.y, rows.x)));
}

template <class T>
struct Eigensystem {
  Vec3<T> values;   // falling
  Mat3<T> vectors;  // a right-handed orthonormal basis, by rows
};

/// Errors are relative to the matrix, however small it is. One eigenvalue always stands apart, or else all are equal
/// and any basis will do. The other two, which may be equal, come from a 2 x 2 problem in the plane normal to it.
template <class T>
TETFEM_INLINE Eigensystem<T> eigensystem(const Symmetric3<T>& m) {
  const Spread<T> spread = spread_of(m);
  const T product = determinant(full(spread.shape));
  const auto lone_is_least = product < T(0);
  const T root = outer_root(magnitude(product));
  const T lone = choose(lone_is_least, -root, root);
  const Vec3<T> n = lone_eigenvector(spread.shape, lone);

  // Where the shortest rotation from the nearer pole to n takes the x axis.
  const T pole = choose(n.z < T(0), T(-1), T(1));
  const T turn = n.x * reciprocal(pole + n.z);
  const Vec3<T> p{pole - turn * n.x, -turn * n.y, -n.x};
  const Vec3<T> q = cross(n, p);

  const Vec3<T> image = full(spread.shape) * p;
  const T middle = T(-0.5) * lone;
  const T diagonal = add_dot(-middle, p, image);
  const T coupling = dot(q, image);
  const T square = diagonal * diagonal + coupling * coupling + T(tiny_square);
  const T half_gap = square * inverse_square_root(square);
  const T leading = half_gap + magnitude(diagonal);
  const auto nearer_q = diagonal < T(0);
  const T scale = inverse_square_root(leading * leading + coupling * coupling);
  const Vec3<T> upper =
      (scale * choose(nearer_q, coupling, leading)) * p + (scale * choose(nearer_q, leading, coupling)) * q;
  const Vec3<T> lower = cross(n, upper);

  const Vec3<T> roots = choose_vector(lone_is_least, Vec3<T>{middle + half_gap, middle - half_gap, lone},
                                      Vec3<T>{lone, middle + half_gap, middle - half_gap});
  return {Vec3<T>{spread.mean, spread.mean, spread.mean} + spread.radius * roots,
          {choose_vector(lone_is_least, upper, n), choose_vector(lone_is_least, lower, upper),
           choose_vector(lone_is_least, n, lower)}};
}

/// F = sum of stretch_i deformed_i rest_i^T. Both bases are right-handed, so the last stretch has the sign of J.
template <class T>
struct PrincipalStretches {
  Vec3<T> stretches;       // falling in size
  Vec3<T> extensions;      // the stretches less 1, with all their digits
  Mat3<T> rest, deformed;  // unit vectors, by rows
};

/// An eigenvalue of F^T F - I keeps the digits of a small strain, but loses those of a small stretch, and its sign.
template <class T>
TETFEM_INLINE T extension_of(const T& stretch, const T& eigenvalue) {
  return choose(stretch < T(0.5), stretch - T(1), eigenvalue * reciprocal(T(1) + magnitude(stretch)));
}

template <class T>
TETFEM_INLINE PrincipalStretches<T> principal_stretches(const Mat3<T>& h) {
  const Eigensystem<T> strain = eigensystem(metric_change(h));
  const Mat3<T>& rest = strain.vectors;
  const Mat3<T> images{add_product(rest.x, h, rest.x), add_product(rest.y, h, rest.y), add_product(rest.z, h, rest.z)};
  const Vec3<T> first = normalised(images.x);
  const Vec3<T> third = normalised(cross(first, images.y));
  const Vec3<T> second = cross(third, first);
  const Vec3<T> stretches{dot(first, images.x), dot(second, images.y), dot(third, images.z)};
  return {stretches,
          {extension_of(stretches.x, strain.values.x), extension_of(stretches.y, strain.values.y),
           extension_of(stretches.z, strain.values.z)},
          rest,
          {first, second, third}};
}

/// F, with `values` in place of its stretches.
template <class T>
TETFEM_INLINE Mat3<T> with_principal_values(const PrincipalStretches<T>& f, const Vec3<T>& values) {
  const Vec3<T> first = values.x * f.deformed.x;
  const Mat3<T> start{first.x * f.rest.x, first.y * f.rest.x, first.z * f.rest.x};
  return add_outer(add_outer(start, values.y * f.deformed.y, f.rest.y), values.z * f.deformed.z, f.rest.z);
}

}  // namespace tetfem::detail
