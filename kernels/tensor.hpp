#pragma once

// Small tensors over `T`: float, double, or a SIMD pack of either.

#include <cmath>
#include <limits>

#include "gpu/portable.hpp"

namespace tetfem::detail {

template <class T>
struct LaneTraits {
  using Type = T;
};
/// Float or double.
template <class T>
using LaneOf = typename LaneTraits<T>::Type;

template <class Real>
inline constexpr double unit_roundoff = std::numeric_limits<Real>::epsilon() / 2;

template <class T>
struct Vec3 {
  T x, y, z;
};

using Triple = Vec3<double>;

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
struct Symmetric3 {
  T xx, yy, zz, xy, xz, yz;
};

template <class T>
TETFEM_INLINE Vec3<T> xyz(const Vec4<T>& a) {
  return {a.x, a.y, a.z};
}
template <class T>
TETFEM_INLINE Vec4<T> with_w(const Vec3<T>& a, T w) {
  return {a.x, a.y, a.z, w};
}
template <class Components>
TETFEM_INLINE Vec3<double> widened(const Components& a) {
  return {a.x, a.y, a.z};
}
template <class Real>
TETFEM_INLINE Vec3<Real> narrowed(const Vec3<double>& a) {
  return {static_cast<Real>(a.x), static_cast<Real>(a.y), static_cast<Real>(a.z)};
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
template <class T>
TETFEM_INLINE Mat3<T> operator+(const Mat3<T>& a, const Mat3<T>& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
template <class T>
TETFEM_INLINE Mat3<T> operator*(const T& s, const Mat3<T>& m) {
  return {s * m.x, s * m.y, s * m.z};
}
template <class T>
TETFEM_INLINE Vec3<T> operator*(const Mat3<T>& m, const Vec3<T>& v) {
  return {dot(m.x, v), dot(m.y, v), dot(m.z, v)};
}
/// `sum + a b^T`.
template <class T>
TETFEM_INLINE Mat3<T> add_outer(const Mat3<T>& sum, const Vec3<T>& a, const Vec3<T>& b) {
  return {sum.x + a.x * b, sum.y + a.y * b, sum.z + a.z * b};
}
template <class T>
TETFEM_INLINE Mat3<T> transposed(const Mat3<T>& m) {
  return {{m.x.x, m.y.x, m.z.x}, {m.x.y, m.y.y, m.z.y}, {m.x.z, m.y.z, m.z.z}};
}
template <class T>
TETFEM_INLINE Mat3<T> product_of(const Mat3<T>& a, const Mat3<T>& b) {
  const Mat3<T> columns = transposed(b);
  return {columns * a.x, columns * a.y, columns * a.z};
}
template <class T>
TETFEM_INLINE T determinant(const Mat3<T>& m) {
  return dot(m.x, cross(m.y, m.z));
}
/// The sum of the principal 2 x 2 minors.
template <class T>
TETFEM_INLINE T second_invariant(const Mat3<T>& m) {
  return m.x.x * (m.y.y + m.z.z) + m.y.y * m.z.z - m.x.y * m.y.x - m.x.z * m.z.x - m.y.z * m.z.y;
}

template <class T>
TETFEM_INLINE Mat3<T> full(const Symmetric3<T>& m) {
  return {{m.xx, m.xy, m.xz}, {m.xy, m.yy, m.yz}, {m.xz, m.yz, m.zz}};
}
template <class T>
TETFEM_INLINE Symmetric3<T> operator*(const T& s, const Symmetric3<T>& m) {
  return {s * m.xx, s * m.yy, s * m.zz, s * m.xy, s * m.xz, s * m.yz};
}
template <class T>
TETFEM_INLINE Mat3<T> operator*(const Mat3<T>& a, const Symmetric3<T>& b) {
  return {full(b) * a.x, full(b) * a.y, full(b) * a.z};
}
template <class T>
TETFEM_INLINE T trace(const Symmetric3<T>& m) {
  return m.xx + m.yy + m.zz;
}
/// `m : m`.
template <class T>
TETFEM_INLINE T sum_of_squares(const Symmetric3<T>& m) {
  return T(2) * (m.xy * m.xy + m.xz * m.xz + m.yz * m.yz) + m.xx * m.xx + m.yy * m.yy + m.zz * m.zz;
}
/// From differences, so that the result has no trace even where it is all rounding error.
template <class T>
TETFEM_INLINE Symmetric3<T> deviator(const Symmetric3<T>& m) {
  const T xy = T(1.0 / 3) * (m.xx - m.yy);
  const T xz = T(1.0 / 3) * (m.xx - m.zz);
  const T yz = xz - xy;
  return {xy + xz, yz - xy, -xz - yz, m.xy, m.xz, m.yz};
}

// Scalar functions. SIMD packs overload the same names.

template <class T>
TETFEM_INLINE T choose(bool condition, T yes, T no) {
  return condition ? yes : no;
}
TETFEM_INLINE float larger(float a, float b) { return fmaxf(a, b); }
TETFEM_INLINE double larger(double a, double b) { return fmax(a, b); }
TETFEM_INLINE float smaller(float a, float b) { return fminf(a, b); }
TETFEM_INLINE double smaller(double a, double b) { return fmin(a, b); }
TETFEM_INLINE float magnitude(float a) { return fabsf(a); }
TETFEM_INLINE double magnitude(double a) { return fabs(a); }
TETFEM_INLINE float square_root(float a) {
#ifdef __CUDA_ARCH__
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(a));  // to a unit in the last place, with no branch
  return a;
#else
  return sqrtf(a);
#endif
}

// A GPU's own double root and quotient each hold a call for rare arguments, and no load or register is moved across
// that. These three refine its estimate of 20 bits instead, to a unit in the last place. Subnormals count as 0.
TETFEM_INLINE double square_root(double a) {
#ifdef __CUDA_ARCH__
  double inverse = 0;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(a));
  const double error = fma(-a * inverse, inverse, 1.0);
  inverse = fma(inverse * error, fma(0.375, error, 0.5), inverse);
  const double root = fma(fma(-a * inverse, a * inverse, a), 0.5 * inverse, a * inverse);
  return root != root && a >= 0 ? a : root;  // 0 and infinity
#else
  return sqrt(a);
#endif
}
TETFEM_INLINE double reciprocal(double a) {
#ifdef __CUDA_ARCH__
  double estimate = 0;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(a));
  const double error = fma(-a, estimate, 1.0);
  const double inverse = fma(estimate, fma(error, error, error), estimate);
  return magnitude(error) < 1 ? fma(inverse, fma(-a, inverse, 1.0), inverse) : estimate;
#else
  return 1 / a;
#endif
}
TETFEM_INLINE double quotient(double a, double b) {
#ifdef __CUDA_ARCH__
  return a * reciprocal(b);
#else
  return a / b;
#endif
}

TETFEM_INLINE double norm_of(const Triple& a) { return square_root(dot(a, a)); }
// For scalar code: on a CPU, `larger` and `smaller` are calls.
template <class T>
TETFEM_INLINE T most(T a, T b) {
  return a > b ? a : b;
}
template <class T>
TETFEM_INLINE T least(T a, T b) {
  return a < b ? a : b;
}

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

/// For a > 0.
TETFEM_INLINE float inverse_square_root(float a) {
#ifdef __CUDA_ARCH__
  return rsqrtf(a);
#else
  return 1 / sqrtf(a);
#endif
}
TETFEM_INLINE double inverse_square_root(double a) {
#ifdef __CUDA_ARCH__
  return rsqrt(a);
#else
  return 1 / sqrt(a);
#endif
}

/// Keeps a sum of squares that may vanish from being divided by. Float can hold it.
inline constexpr double tiny_square = 1e-36;

/// A symmetric matrix as `mean I + radius shape`. The eigenvalues of `shape` are the roots of x^3 - 3 x = det shape,
/// and lie in [-2, 2].
template <class T>
struct Spread {
  T mean, radius;
  Symmetric3<T> shape;
};

template <class T>
TETFEM_INLINE Spread<T> spread_of(const Symmetric3<T>& m) {
  const Symmetric3<T> rest = deviator(m);
  const T square = T(1.0 / 6) * sum_of_squares(rest);
  const T inverse = inverse_square_root(square + T(tiny_square));
  return {T(1.0 / 3) * trace(m), square * inverse, inverse * rest};
}

/// An upper bound on the largest eigenvalue, within 0.3% of the eigenvalues' range. Exact if two are equal.
template <class T>
TETFEM_INLINE T largest_eigenvalue_bound(const Symmetric3<T>& m) {
  const Spread<T> spread = spread_of(m);
  // The largest root is 2 cos(2/3 acos w). This parabola lies above it, and touches it at w = 0 and 1.
  const T w = square_root(larger(T(0.5) + T(0.25) * determinant(full(spread.shape)), T(0)));
  return spread.mean + spread.radius * (T(1) + w * (T(1.1548) - T(0.1548) * w));
}

/// An upper bound on the square of the largest singular value, within 0.3%. Rotations do not change it.
template <class T>
TETFEM_INLINE T squared_norm_bound(const Mat3<T>& m) {
  const Symmetric3<T> product{dot(m.x, m.x), dot(m.y, m.y), dot(m.z, m.z), dot(m.x, m.y), dot(m.x, m.z), dot(m.y, m.z)};
  // Scaled, or fourth powers of the entries could overflow.
  const T size = trace(product) + T(tiny_square);
  return size * largest_eigenvalue_bound(reciprocal(size) * product);
}

template <class T>
TETFEM_INLINE T norm_bound(const Mat3<T>& m) {
  return square_root(squared_norm_bound(m));
}

}  // namespace tetfem::detail
