#pragma once

#include <algorithm>
#include <cmath>

namespace tetfem::detail {

/// A factor with its first two derivatives.
struct Ramp {
  double value, slope, curvature;
};

/// From 0 to 1 as x goes from 0 to 1, with no speed or acceleration at either end.
[[nodiscard]] inline Ramp smooth_ramp(double x) {
  x = std::clamp(x, 0.0, 1.0);
  return {x * x * x * (10 - x * (15 - 6 * x)), 30 * x * x * (1 - x) * (1 - x), 60 * x * (1 - x) * (1 - 2 * x)};
}

/// Where that has a value.
[[nodiscard]] inline double phase_of_smooth_ramp(double value) {
  if (value <= 0 || value >= 1) return std::clamp(value, 0.0, 1.0);
  double x = 0.5;
  for (int halving = 2; halving < 53; ++halving) x += std::ldexp(smooth_ramp(x).value < value ? 1 : -1, -halving);
  return x;
}

}  // namespace tetfem::detail
