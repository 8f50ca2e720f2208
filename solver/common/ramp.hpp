#pragma once

#include <algorithm>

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

}  // namespace tetfem::detail
