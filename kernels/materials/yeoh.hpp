#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/materials/distortion_series.hpp"
#include "kernels/materials/parameters.hpp"

namespace tetfem::detail {

/// W = c10 x + c20 x^2 + c30 x^3 + K/2 (J - 1)^2, with x = J^(-2/3) I1 - 3.
///
/// A fit with a negative coefficient may turn downhill beyond its data. It follows its tangent from where dW/dx has
/// fallen to `least_slope` times c10.
template <class Real>
struct Yeoh {
  static constexpr const char* name = "yeoh";
  static constexpr std::array parameter_names{"c10", "c20", "c30", "bulk"};
  static constexpr bool isochoric = true;
  static constexpr bool takes_fibres = false;
  static constexpr double least_slope = 0.05;
  static constexpr double largest_distortion = 1000;  // a stretch of about 30

  DistortionSeries<Real, 3> series;
  Real bulk;  // K, Pa

  static Yeoh from(const MaterialParameters& parameters) {
    const double c10 = parameters.positive("c10");
    const double c20 = parameters.number_or("c20", 0);
    const double c30 = parameters.number_or("c30", 0);
    // The first positive root, if any, of 3 c30 x^2 + 2 c20 x + fall.
    const double fall = (1 - least_slope) * c10;
    const double discriminant = c20 * c20 - 3 * c30 * fall;
    const double inverse_root = discriminant < 0 ? 0 : (std::sqrt(discriminant) - c20) / fall;
    const double limit = 1 / std::max(inverse_root, 1 / largest_distortion);
    return {{{static_cast<Real>(c10), static_cast<Real>(c20), static_cast<Real>(c30)}, static_cast<Real>(limit)},
            static_cast<Real>(parameters.positive("bulk"))};
  }

  template <class T>
  TETFEM_INLINE Response<T> respond(const Deformation<T>& d, const Fibres<T>& /*fibres*/) const {
    return series.respond(d);
  }
};

}  // namespace tetfem::detail
