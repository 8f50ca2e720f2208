#pragma once

#include <array>

#include "kernels/exponential.hpp"
#include "kernels/materials/parameters.hpp"
#include "kernels/materials/response.hpp"

namespace tetfem::detail {

/// The energy of Smith, de Goes and Kim (2018), in the Lame constants of linear elasticity:
/// W = 2/3 mu (I1 - 3 - ln((I1 + 1) / 4)) - mu (J - 1) + (lambda + 5/6 mu) / 2 (J - 1)^2. It is smooth for every F, so
/// inversion needs no special treatment. The logarithm keeps a body that has shrunk to a point from staying there.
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
    const T pressure = T(shear / 6) * d.dilatation;  // of the part of the (J - 1)^2 term that K leaves over
    const T rise = T(0.25) * d.stretch_trace;        // (I1 + 1) / 4 - 1
    const T inverse = reciprocal(T(1) + rise);
    const T stiffening = T(shear / 3) * rise * inverse;
    return {T(0.5) * (mu * stretch_beyond_volume(d) + pressure * d.dilatation) +
                T(2 * shear / 3) * exp_remainder(log_one_plus(rise), rise),
            combine(mu + stiffening, d.h, pressure - mu, d.g, pressure + stiffening),
            squares_and_volume_bound(mu + stiffening, pressure - mu, volume) +
                T(shear / 6) *
                    (squared_norm_bound(volume.gradient) + inverse * inverse * squared_norm_bound(plus_identity(d.h))),
            volume};
  }
};

}  // namespace tetfem::detail
