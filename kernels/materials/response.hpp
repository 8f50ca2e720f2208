#pragma once

// Every material's energy per rest volume is W = W_shape(F) + K/2 theta(F)^2. The element supplies the pressure:
// K theta, or a nodal average of that. A material is a plain struct template over `Real`, with:
//
//   name             as users write it
//   isochoric        W_shape does not change with the volume, so Prony terms can relax it
//   takes_fibres     `respond` reads its second argument
//   parameter_names  all that `from` may read
//   bulk             K, Pa
//   from(parameters) its constants, checked; on the host
//   respond(d, f)    a `Response`. Callers inline it, so what they do not read is not computed

#include "kernels/elements/kinematics.hpp"

namespace tetfem::detail {

/// Unit vectors at rest. With one family, `second` repeats `first`.
template <class T>
struct Fibres {
  Vec3<T> first, second;
  // 1 has slack fibres resist like those that are just taut. That is for the stable step: they may be so by the next.
  LaneOf<T> in_compression = 0;
};

// A "bound" B says that the second derivative along any dF is at most B times the square of the sum of dF's singular
// values. The stable time step rests on it.

/// The measure of a change of volume: J - 1 in most materials.
template <class T>
struct VolumeStrain {
  T value;             // theta
  Mat3<T> gradient;    // by F
  T curvature;         // bounds the second derivatives of both theta and -theta
  T free_compression;  // a pressure down to -K times this adds nothing to the bound of K (d theta)^2
};

/// The `free_compression` of a convex theta, which compression only softens.
inline constexpr double any_compression = 1e12;

/// theta = J - 1.
template <class T>
TETFEM_INLINE VolumeStrain<T> volume_change(const Deformation<T>& d) {
  // With a the singular values of dF, |d2 J| = |2 F : cof dF| <= |F| ((sum a)^2 - sum a^2) <= 2/3 |F| (sum a)^2.
  // Also -J d2 J = tr (cof F^T dF)^2 - (dJ)^2, whose last term offsets K (dJ)^2.
  return {d.dilatation, plus_identity(d.g), T(2.0 / 3) * norm_bound(plus_identity(d.h)),
          larger(d.dilatation + T(1), T(0))};
}

/// The bound of `of_squares dF : dF + of_volume d2 J`, for `of_squares` >= 0 and the `volume_change` given. The first
/// term peaks where dF has rank one, and the second vanishes there.
template <class T>
TETFEM_INLINE T squares_and_volume_bound(const T& of_squares, const T& of_volume, const VolumeStrain<T>& volume) {
  return larger(of_squares, T(1.0 / 3) * of_squares + magnitude(of_volume) * volume.curvature);
}

template <class T>
struct Response {
  T energy;        // W_shape, J/m^3
  Mat3<T> stress;  // its gradient by F, Pa
  T modulus;       // its bound, Pa
  VolumeStrain<T> volume;
};

/// What `modulus_bound` leaves out for a compression, because it counts the whole of K (d theta)^2.
template <class T>
TETFEM_INLINE T compression_correction(const VolumeStrain<T>& volume, const T& bulk, const T& pressure) {
  const T correction = smaller(larger(-pressure, T(0)), bulk * volume.free_compression);
  return choose(volume.free_compression < T(any_compression / 2), correction * volume.curvature, T(0));
}

/// The bound of the whole energy, Pa, under a `pressure` that is positive in tension.
template <class T>
TETFEM_INLINE T modulus_bound(const Response<T>& response, const T& bulk, const T& pressure) {
  const VolumeStrain<T>& volume = response.volume;
  const T stiffening = larger(larger(pressure, T(0)), -pressure - bulk * volume.free_compression);
  return response.modulus + bulk * squared_norm_bound(volume.gradient) + stiffening * volume.curvature;
}

}  // namespace tetfem::detail
