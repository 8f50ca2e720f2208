#pragma once

#include <array>

#include "kernels/materials/parameters.hpp"
#include "kernels/materials/response.hpp"

namespace tetfem::detail {

/// W = mu/2 (I1 - 3) - mu (J - 1) + (lambda + mu)/2 (J - 1)^2: the energy of Smith, de Goes and Kim (2018), without
/// its logarithm. It is a polynomial in F, so inversion needs no special treatment.
template <class Real>
struct StableNeoHookean {
  static constexpr const char* name = "stable-neo-hookean";
  static constexpr std::array parameter_names{"young", "poisson"};
  static constexpr bool isochoric = false;
  static constexpr bool takes_fibres = false;

  Real shear;  // mu, Pa
  Real bulk;   // K = lambda + 2/3 mu, Pa

  static StableNeoHookean from(const MaterialParameters& parameters) {
    const ElasticModuli moduli = parameters.elastic_moduli();
    return {static_cast<Real>(moduli.shear), static_cast<Real>(moduli.bulk)};
  }

  template <class T>
  TETFEM_INLINE Response<T> respond(const Deformation<T>& d, const Fibres<T>& /*fibres*/) const {
    const T mu = T(shear);
    const VolumeStrain<T> volume = volume_change(d);
    const T pressure = T(shear / 3) * d.dilatation;  // of the part of the (J - 1)^2 term that K leaves over
    return {T(0.5) * (mu * stretch_beyond_volume(d) + pressure * d.dilatation),
            combine(mu, d.h, pressure - mu, d.g, pressure),
            squares_and_volume_bound(mu, pressure - mu, volume) + T(shear / 3) * squared_norm_bound(volume.gradient),
            volume};
  }
};

}  // namespace tetfem::detail
