#pragma once

#include "kernels/kinematics.hpp"

namespace tetfem::detail {

/// W = mu/2 (s(J) I1 - 3) + K/2 (J - 1)^2, with s(J) = J^(-2/3).
///
/// Below `crushed_volume_ratio`, s follows its tangent. The stress stays the gradient of an energy, and is finite and
/// restoring for flat and inverted elements.
///
/// The element supplies the pressure: K (J - 1), or a nodal average of that.
template <class Real>
struct NeoHookean {
  static constexpr double crushed_volume_ratio = 0.1;

  Real shear;  // mu, Pa
  Real bulk;   // K, Pa

  /// The energy without its volumetric term, J/m^3.
  template <class T>
  TETFEM_INLINE T isochoric_energy(const Deformation<T>& d) const {
    const Softening<T> s = softening(d);
    // s - 1 without cancellation, from r^3 - 1 = (r - 1)(r^2 + r + 1), where r = J^(-1/3).
    const T root_change = (s.excess - d.dilatation) * s.inverse_j / (s.root * s.root + s.root + T(1));
    const T change = root_change * (s.root + T(1)) + s.slope * s.excess;
    return T(shear / 2) * (s.value * d.stretch_trace + T(3) * change);
  }

  /// First Piola-Kirchhoff stress: mu s F + (mu/2 s' I1 + pressure) cof F.
  template <class T>
  TETFEM_INLINE Mat3<T> stress(const Deformation<T>& d, const T& pressure) const {
    const Softening<T> s = softening(d);
    const T of_f = T(shear) * s.value;
    // The sum of the two coefficients, which vanishes at rest.
    const T sum =
        pressure + T(shear) * s.slope * (T(0.5) * d.stretch_trace - T(1.5) * d.dilatation + T(2.5) * s.excess);
    return combine(of_f, d.h, sum - of_f, d.g, sum);
  }

  /// A modulus M, Pa, such that the energy's second derivative along any dF is at most M times the square of the sum
  /// of dF's singular values. At rest it is K + 4/3 mu.
  template <class T>
  TETFEM_INLINE T modulus_bound(const Deformation<T>& d, const T& pressure) const {
    const Softening<T> s = softening(d);
    const T mu = T(shear);
    const T i1 = d.stretch_trace + T(3);
    const T share = i1 * s.inverse_j * T(1.0 / 3);
    const T of_cofactor = pressure + T(0.5) * mu * s.slope * i1;
    const T cofactor_norm2 = squared_norm_bound(plus_identity(d.g));
    const T distortion2 = add_squares(T(0), combine(T(1), d.h, -share, d.g, T(1) - share));  // F - I1/(3J) cof F

    const T normal = larger(T(0), T(bulk) + (mu * s.value * share * T(1.0 / 3) + of_cofactor) * s.inverse_j);
    const T bound = mu * s.value + (normal + magnitude(of_cofactor) * s.inverse_j) * cofactor_norm2 -
                    T(2) * mu * s.slope * square_root(distortion2 * cofactor_norm2);
    // The above divides by J. Where that is clamped, the curvature of J is bounded through F instead.
    return bound + choose(s.excess < T(0), magnitude(of_cofactor) * square_root(larger(i1, T(0))), T(0));
  }

 private:
  template <class T>
  struct Softening {
    T value, slope;     // s and s'
    T root, inverse_j;  // J^(-1/3) and 1/J, of the clamped J
    T excess;           // J less the clamped J
  };

  template <class T>
  static TETFEM_INLINE Softening<T> softening(const Deformation<T>& d) {
    const T j = d.dilatation + T(1);
    const T clamped = larger(j, T(crushed_volume_ratio));
    const T root = inverse_cube_root(clamped);
    const T power = root * root;
    const T inverse_j = power * root;
    const T slope = T(-2.0 / 3) * power * inverse_j;
    const T excess = j - clamped;
    return {power + slope * excess, slope, root, inverse_j, excess};
  }
};

}  // namespace tetfem::detail
