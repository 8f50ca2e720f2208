#pragma once

// Small tensors over `T`: float, double, or a SIMD pack of either.

#include <cmath>

#include "gpu/portable.hpp"

namespace tetfem::detail {

template <class T>
struct Vec3 {
  T x, y, z;
};

/// A node's vector and one more number, read in one access.
template <class Real>
struct alignas(4 * sizeof(Real)) Vec4 {
  Real x, y, z, w;
};

/// By rows.
template <class T>
struct Mat3 {
  Vec3<T> x, y, z;
};

template <class T>
TETFEM_INLINE Vec3<T> xyz(const Vec4<T>& a) {
  return {a.x, a.y, a.z};
}
template <class T>
TETFEM_INLINE Vec4<T> with_w(const Vec3<T>& a, T w) {
  return {a.x, a.y, a.z, w};
}
template <class T>
TETFEM_INLINE Vec3<T> operator+(const Vec3<T>& a, const Vec3<T>& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
template <class T>
TETFEM_INLINE Vec3<T> operator-(const Vec3<T>& a, const Vec3<T>& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
template <class T>
TETFEM_INLINE Vec3<T> operator-(const Vec3<T>& a) {
  return {-a.x, -a.y, -a.z};
}
template <class T>
TETFEM_INLINE Vec3<T> operator*(const T& s, const Vec3<T>& a) {
  return {s * a.x, s * a.y, s * a.z};
}
template <class T>
TETFEM_INLINE T dot(const Vec3<T>& a, const Vec3<T>& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}
/// `sum + dot(a, b)` as a chain of three fused multiply-adds.
template <class T>
TETFEM_INLINE T add_dot(const T& sum, const Vec3<T>& a, const Vec3<T>& b) {
  return sum + a.x * b.x + a.y * b.y + a.z * b.z;
}
template <class T>
TETFEM_INLINE Vec3<T> cross(const Vec3<T>& a, const Vec3<T>& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
/// `sum + m v`.
template <class T>
TETFEM_INLINE Vec3<T> add_product(const Vec3<T>& sum, const Mat3<T>& m, const Vec3<T>& v) {
  return {add_dot(sum.x, m.x, v), add_dot(sum.y, m.y, v), add_dot(sum.z, m.z, v)};
}
/// `a p + b q + diagonal I`.
template <class T>
TETFEM_INLINE Mat3<T> combine(const T& a, const Mat3<T>& p, const T& b, const Mat3<T>& q, const T& diagonal) {
  return {{diagonal + a * p.x.x + b * q.x.x, a * p.x.y + b * q.x.y, a * p.x.z + b * q.x.z},
          {a * p.y.x + b * q.y.x, diagonal + a * p.y.y + b * q.y.y, a * p.y.z + b * q.y.z},
          {a * p.z.x + b * q.z.x, a * p.z.y + b * q.z.y, diagonal + a * p.z.z + b * q.z.z}};
}
template <class T>
TETFEM_INLINE Mat3<T> plus_identity(const Mat3<T>& m) {
  return {{m.x.x + T(1), m.x.y, m.x.z}, {m.y.x, m.y.y + T(1), m.y.z}, {m.z.x, m.z.y, m.z.z + T(1)}};
}
template <class T>
TETFEM_INLINE T trace(const Mat3<T>& m) {
  return m.x.x + m.y.y + m.z.z;
}
/// `sum + m : m`.
template <class T>
TETFEM_INLINE T add_squares(const T& sum, const Mat3<T>& m) {
  return add_dot(add_dot(add_dot(sum, m.x, m.x), m.y, m.y), m.z, m.z);
}

// Scalar functions. SIMD packs overload the same names.

template <class T>
TETFEM_INLINE T choose(bool condition, T yes, T no) {
  return condition ? yes : no;
}
TETFEM_INLINE float larger(float a, float b) { return fmaxf(a, b); }
TETFEM_INLINE double larger(double a, double b) { return fmax(a, b); }
TETFEM_INLINE float magnitude(float a) { return fabsf(a); }
TETFEM_INLINE double magnitude(double a) { return fabs(a); }
TETFEM_INLINE float square_root(float a) { return sqrtf(a); }
TETFEM_INLINE double square_root(double a) { return sqrt(a); }
TETFEM_INLINE double reciprocal(double a) { return 1 / a; }

// The GPU's special-function unit gives these two to about one unit in the last place, in one and three instructions.
TETFEM_INLINE float reciprocal(float a) {
#ifdef __CUDA_ARCH__
  return __fdividef(1.0F, a);
#else
  return 1 / a;
#endif
}
/// For a > 0.
TETFEM_INLINE float inverse_cube_root(float a) {
#ifdef __CUDA_ARCH__
  return exp2f(__log2f(a) * (-1.0F / 3));
#else
  return 1 / cbrtf(a);
#endif
}
TETFEM_INLINE double inverse_cube_root(double a) {
#ifdef __CUDA_ARCH__
  // Two Newton steps from the float value take a fraction of the registers of rcbrt.
  double root = inverse_cube_root(static_cast<float>(a));
  for (int i = 0; i < 2; ++i) root += root * (1 - a * root * root * root) * (1.0 / 3);
  return root;
#else
  return 1 / cbrt(a);
#endif
}

/// An upper bound on the square of the largest singular value (Gershgorin, on m m^T). Exact for rotations.
template <class T>
TETFEM_INLINE T squared_norm_bound(const Mat3<T>& m) {
  const T xy = magnitude(dot(m.x, m.y));
  const T xz = magnitude(dot(m.x, m.z));
  const T yz = magnitude(dot(m.y, m.z));
  return larger(add_dot(xy + xz, m.x, m.x), larger(add_dot(xy + yz, m.y, m.y), add_dot(xz + yz, m.z, m.z)));
}

}  // namespace tetfem::detail
