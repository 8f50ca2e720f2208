#pragma once

#include "kernels/materials/isochoric.hpp"

namespace tetfem::detail {

/// A polynomial energy in x = J^(-2/3) I1 - 3. It follows its tangent above `limit`, and below 0, which only crushed
/// elements reach.
template <class Real, int degree>
struct DistortionSeries {
  Real coefficients[degree];  // of x, x^2, ..., Pa
  Real limit;                 // the slope must be positive up to here

  template <class T>
  TETFEM_INLINE Response<T> respond(const Deformation<T>& d) const {
    const Softening<T> s = softening(d);
    const T x = distortion(d, s);
    const T clamped = smaller(larger(x, T(0)), T(limit));

    T value = T(coefficients[degree - 1]) * clamped;
    T slope = T(coefficients[degree - 1]);
    T half_curvature = T(0);
    TETFEM_UNROLL
    for (int power = degree - 1; power > 0; --power) {
      const T inner = value + T(coefficients[power - 1]);
      half_curvature = half_curvature * clamped + slope;
      slope = slope * clamped + inner;
      value = inner * clamped;
    }

    const VolumeStrain<T> volume = volume_change(d);
    const T shear = T(2) * slope;
    const T stiffening = T(8) * larger(half_curvature, T(0)) * squared_norm_bound(distortion_stress(d, s, T(1), T(0)));
    return {value + slope * (x - clamped), distortion_stress(d, s, shear, T(0)),
            shear * distortion_bound(d, s, volume) + stiffening, volume};
  }
};

}  // namespace tetfem::detail
