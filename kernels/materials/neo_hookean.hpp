#pragma once

#include <array>

#include "kernels/materials/isochoric.hpp"
#include "kernels/materials/parameters.hpp"

namespace tetfem::detail {

/// W = mu/2 (J^(-2/3) I1 - 3) + K/2 (J - 1)^2.
template <class Real>
struct NeoHookean {
  static constexpr const char* name = "neo-hookean";
  static constexpr std::array parameter_names{"young", "poisson"};
  static constexpr bool isochoric = true;
  static constexpr bool takes_fibres = false;

  Real shear;  // mu, Pa
  Real bulk;   // K, Pa

  static NeoHookean from(const MaterialParameters& parameters) {
    const ElasticModuli moduli = parameters.elastic_moduli();
    return {static_cast<Real>(moduli.shear), static_cast<Real>(moduli.bulk)};
  }

  /// The whole first Piola-Kirchhoff stress, in fewer operations than through `respond`.
  template <class T>
  TETFEM_INLINE Mat3<T> stress(const Deformation<T>& d, const T& pressure) const {
    return distortion_stress(d, softening(d), T(shear), pressure);
  }

  template <class T>
  TETFEM_INLINE Response<T> respond(const Deformation<T>& d, const Fibres<T>& /*fibres*/) const {
    const Softening<T> s = softening(d);
    const VolumeStrain<T> volume = volume_change(d);
    return {T(shear / 2) * distortion(d, s), stress(d, T(0)), T(shear) * distortion_bound(d, s, volume), volume};
  }
};

}  // namespace tetfem::detail
