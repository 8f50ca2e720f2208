#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/stepping/curve.hpp"

namespace tetfem::detail {

/// Where `smooth_ramp` has a value.
[[nodiscard]] inline double phase_of_smooth_ramp(double value) {
  if (value <= 0 || value >= 1) return std::clamp(value, 0.0, 1.0);
  double x = 0.5;
  for (int halving = 2; halving < 53; ++halving) x += std::ldexp(smooth_ramp(x).value < value ? 1 : -1, -halving);
  return x;
}

}  // namespace tetfem::detail
