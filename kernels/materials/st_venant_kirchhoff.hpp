#pragma once

#include <array>

#include "kernels/materials/parameters.hpp"
#include "kernels/materials/response.hpp"

namespace tetfem::detail {

/// W = mu |dev E|^2 + K/2 (tr E)^2, with the Green strain E.
///
/// That cannot tell an element from its mirror image. So below J = `barrier_volume_ratio` it gains the barrier
/// (K + 4/3 mu) (barrier_volume_ratio - J)^3, which outweighs the pull towards the image.
template <class Real>
struct StVenantKirchhoff {
  static constexpr const char* name = "st-venant-kirchhoff";
  static constexpr std::array parameter_names{"young", "poisson"};
  static constexpr bool isochoric = false;
  static constexpr bool takes_fibres = false;
  static constexpr double barrier_volume_ratio = 0.4;

  Real shear;  // mu, Pa
  Real bulk;   // K = lambda + 2/3 mu, Pa

  static StVenantKirchhoff from(const MaterialParameters& parameters) {
    const ElasticModuli moduli = parameters.elastic_moduli();
    return {static_cast<Real>(moduli.shear), static_cast<Real>(moduli.bulk)};
  }

  template <class T>
  TETFEM_INLINE Response<T> respond(const Deformation<T>& d, const Fibres<T>& /*fibres*/) const {
    const T mu = T(shear);
    const Mat3<T> f = plus_identity(d.h);
    const Symmetric3<T> shape = deviator(metric_change(d.h));  // 2 dev E

    const VolumeStrain<T> j = volume_change(d);
    const T barrier = T(bulk + Real(4.0 / 3) * shear);
    const T depth = larger(T(barrier_volume_ratio - 1) - d.dilatation, T(0));
    const T slope = T(-3) * barrier * depth * depth;
    const T barrier_bound = T(6) * barrier * depth * squared_norm_bound(j.gradient) - slope * j.curvature;

    // The second derivative is 2 mu |dev sym F^T dF|^2 + 2 mu dev E : dF^T dF.
    const T mean_square = T(1) + T(1.0 / 3) * d.stretch_trace;
    return {T(shear / 4) * sum_of_squares(shape) + barrier * depth * depth * depth,
            f * (mu * shape) + slope * j.gradient,
            mu * (T(7.0 / 3) * squared_norm_bound(f) - mean_square) + barrier_bound,
            {T(0.5) * d.stretch_trace, f, T(1), T(any_compression)}};
  }
};

}  // namespace tetfem::detail
