#pragma once

// Exponentials and logarithms that keep their digits near 0. SIMD packs overload the same names.

#include "kernels/tensor.hpp"

namespace tetfem::detail {

/// The Taylor series of e^x from x^first to x^last, divided by its first term.
template <int first, int last, class T>
TETFEM_INLINE T exp_series(const T& x, double coefficient = 1) {
  if constexpr (first == last) {
    return T(coefficient);
  } else {
    return T(coefficient) + x * exp_series<first + 1, last>(x, coefficient / (first + 1));
  }
}

/// 1/first + square/(first + 2) + square^2/(first + 4) + ..., as far as the divisor `last`.
template <int first, int last, class T>
TETFEM_INLINE T odd_series(const T& square) {
  if constexpr (first == last) {
    return T(1.0 / first);
  } else {
    return T(1.0 / first) + square * odd_series<first + 2, last>(square);
  }
}

/// ln(1 + x) = 2 atanh z, with z = x / (2 + x), as far as z^last.
template <int last, class T>
TETFEM_INLINE T log_series(const T& x) {
  const T z = x * reciprocal(T(2) + x);
  return (z + z) * odd_series<1, last>(z * z);
}

// The GPU's special-function unit has a small absolute error, so a series takes over where the result is small.

/// e^x - 1, for x < 80.
TETFEM_INLINE float exp_minus_one(float x) {
#ifdef __CUDA_ARCH__
  return choose(magnitude(x) < 0.3F, x * exp_series<1, 6>(x), __expf(x) - 1);
#else
  return expm1f(x);
#endif
}
TETFEM_INLINE double exp_minus_one(double x) { return expm1(x); }

/// ln(1 + x), for x > -1.
TETFEM_INLINE float log_one_plus(float x) {
#ifdef __CUDA_ARCH__
  return choose(magnitude(x - 0.1F) < 0.4F, log_series<7>(x), __logf(1 + x));
#else
  return log1pf(x);
#endif
}
TETFEM_INLINE double log_one_plus(double x) { return log1p(x); }

/// e^x - 1 - x, given e^x - 1.
template <class T>
TETFEM_INLINE T exp_remainder(const T& x, const T& growth) {
  return choose(magnitude(x) < T(0.04), T(0.5) * x * x * exp_series<2, 8>(x), growth - x);
}

}  // namespace tetfem::detail
