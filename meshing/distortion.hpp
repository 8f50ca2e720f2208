#pragma once

// What the mesher minimises. Lengths are in units of the mesh size.

#include "mesh/quality.hpp"
#include "meshing/arithmetic.hpp"

namespace tetfem::detail {

using Corners = std::array<Vec, 4>;

[[nodiscard]] inline double volume_of(const Corners& x) {
  return dot(x[1] - x[0], cross(x[2] - x[0], x[3] - x[0])) / 6;
}

/// Added to the squares of the six edges, so that a small element counts as distorted: it shortens the time step.
inline constexpr double size_term = 6;

struct ShapeSums {
  double areas;    // the squares of twice the four faces' areas
  double edges;    // the squares of the six edges, and `size_term`
  double volume6;  // six times the volume

  explicit ShapeSums(const Corners& x) {
    const Vec a = x[1] - x[0];
    const Vec b = x[2] - x[0];
    const Vec c = x[3] - x[0];
    const Vec ab = cross(a, b);
    const Vec bc = cross(b, c);
    const Vec ca = cross(c, a);
    areas = square_of(ab) + square_of(bc) + square_of(ca) + square_of(ab + bc + ca);
    edges =
        square_of(a) + square_of(b) + square_of(c) + square_of(a - b) + square_of(b - c) + square_of(c - a) + size_term;
    volume6 = dot(a, bc);
  }

  /// Without the size term, this is the square of the condition number of the map from a regular tetrahedron. It is 1
  /// for a regular one of the mesh size, and `flat` for one that is flat or inverted.
  [[nodiscard]] double distortion() const {
    return volume6 > 0 ? std::min(areas * edges / (6 * (6 + size_term) * volume6 * volume6), flat) : flat;
  }

  static constexpr double flat = 1e12;
};

[[nodiscard]] inline double distortion_of(const Corners& x) { return ShapeSums(x).distortion(); }

/// So high a power lets the worst elements rule a sum.
[[nodiscard]] inline double energy_of(double distortion) { return distortion * distortion * distortion * distortion; }

/// By how many degrees its dihedral angles are within those that the mesher promises, with a little to spare.
[[nodiscard]] inline double angle_margin(const Corners& x) {
  const auto [least, greatest] = dihedral_range({array_of(x[0]), array_of(x[1]), array_of(x[2]), array_of(x[3])});
  return volume_of(x) > 0 ? std::min(least - 15.5, 159 - greatest) : -180;
}

[[nodiscard]] inline bool has_good_angles(const Corners& x) { return angle_margin(x) > 0; }

}  // namespace tetfem::detail
