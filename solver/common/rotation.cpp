#include "solver/common/rotation.hpp"

#include <numbers>

namespace tetfem::detail {

Vec degrees_of_rotation(Mat3<double> f) {
  // The mean of a matrix and its cofactors has the same rotation, and more equal stretches.
  constexpr int rounds = 30;
  for (int round = 0; round < rounds; ++round) {
    f = f + Mat3<double>{cross(f.y, f.z), cross(f.z, f.x), cross(f.x, f.y)};
    f = std::sqrt(3 / add_squares(0.0, f)) * f;
  }
  const Vec sine = 0.5 * Vec{f.z.y - f.y.z, f.x.z - f.z.x, f.y.x - f.x.y};
  const double cosine = (trace(f) - 1) / 2;
  Vec axis = sine;
  if (cosine < 0) {  // towards half a turn, the symmetric part knows the axis better
    axis = longest_row(combine(0.5, f, 0.5, transposed(f), -cosine));
    if (dot(axis, sine) < 0) axis = -axis;
  }
  if (length_of(axis) == 0) return {};
  return (180 / std::numbers::pi * std::atan2(length_of(sine), cosine)) * unit_along(axis);
}

}  // namespace tetfem::detail
