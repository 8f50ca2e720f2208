#pragma once

#include <array>

#include "kernels/materials/parameters.hpp"
#include "kernels/materials/response.hpp"
#include "kernels/principal_stretches.hpp"

namespace tetfem::detail {

/// W = mu |dev(S - I)|^2 + K/2 tr(S - I)^2, where F = R S and R is a proper rotation.
///
/// R jumps where the two smaller stretches add up to 0. The curvature of tr S, which grows without limit towards
/// there, is reported as if their sum were at least `least_stretch_sum`.
template <class Real>
struct Corotational {
  static constexpr const char* name = "corotational";
  static constexpr std::array parameter_names{"young", "poisson"};
  static constexpr bool isochoric = false;
  static constexpr bool takes_fibres = false;
  static constexpr double least_stretch_sum = 0.05;

  Real shear;  // mu, Pa
  Real bulk;   // K = lambda + 2/3 mu, Pa

  static Corotational from(const MaterialParameters& parameters) {
    const ElasticModuli moduli = parameters.elastic_moduli();
    return {static_cast<Real>(moduli.shear), static_cast<Real>(moduli.bulk)};
  }

  template <class T>
  TETFEM_INLINE Response<T> respond(const Deformation<T>& d, const Fibres<T>& /*fibres*/) const {
    const PrincipalStretches<T> f = principal_stretches(d.h);
    const T theta = f.extensions.x + f.extensions.y + f.extensions.z;
    const T mean = T(1.0 / 3) * theta;
    const Vec3<T> shape = f.extensions - Vec3<T>{mean, mean, mean};

    // In the principal axes, d2 tr S is the sum over pairs of (dF_ij - dF_ji)^2 / (stretch_i + stretch_j).
    const T curvature = reciprocal(larger(f.stretches.y + f.stretches.z, T(least_stretch_sum)));
    // Only in an inverted element can such a twist be stiffer than a stretch.
    const T inversion = larger(-f.stretches.z, T(0)) * reciprocal(f.stretches.x + f.stretches.y + T(tiny_square));
    return {T(shear) * dot(shape, shape),
            with_principal_values(f, T(2 * shear) * shape),
            T(shear) * (T(4.0 / 3) + T(2.0 / 3) * inversion),
            {theta, with_principal_values(f, {T(1), T(1), T(1)}), curvature, T(any_compression)}};
  }
};

}  // namespace tetfem::detail
