#pragma once

#include <array>
#include <cmath>

#include "kernels/materials/distortion_series.hpp"
#include "kernels/materials/parameters.hpp"

namespace tetfem::detail {

/// W = mu sum of C_i (I^i - 3^i) / locking_stretch^(2 i - 2) + K/2 (J - 1)^2, with I = J^(-2/3) I1: the first five
/// terms of the eight-chain model. It follows its tangent once the chains reach twice the locking stretch.
template <class Real>
struct ArrudaBoyce {
  static constexpr const char* name = "arruda-boyce";
  static constexpr std::array parameter_names{"mu", "locking_stretch", "bulk"};
  static constexpr bool isochoric = true;
  static constexpr bool takes_fibres = false;
  static constexpr int terms = 5;

  DistortionSeries<Real, terms> series;
  Real bulk;  // K, Pa

  static ArrudaBoyce from(const MaterialParameters& parameters) {
    const double mu = parameters.positive("mu");
    const double locking = parameters.number("locking_stretch");
    MaterialParameters::require(locking > 1, "locking_stretch", "locking_stretch must be above 1", locking);

    std::array<double, terms + 1> by_power{0, 1.0 / 2, 1.0 / 20, 11.0 / 1050, 19.0 / 7000, 519.0 / 673750};
    for (int i = 1; i <= terms; ++i) by_power[i] *= mu * std::pow(locking, 2 - 2 * i);
    // From powers of I to powers of I - 3, by repeated synthetic division.
    for (int done = 0; done < terms; ++done) {
      for (int i = terms - 1; i >= done; --i) by_power[i] += 3 * by_power[i + 1];
    }

    ArrudaBoyce material{.series = {}, .bulk = static_cast<Real>(parameters.positive("bulk"))};
    for (int i = 0; i < terms; ++i) material.series.coefficients[i] = static_cast<Real>(by_power[i + 1]);
    material.series.limit = static_cast<Real>(12 * locking * locking - 3);
    return material;
  }

  template <class T>
  TETFEM_INLINE Response<T> respond(const Deformation<T>& d, const Fibres<T>& /*fibres*/) const {
    return series.respond(d);
  }
};

}  // namespace tetfem::detail
