#pragma once

// Between the public arrays and the kernels' tensors.

#include <algorithm>
#include <cmath>
#include <span>

#include "kernels/elements/kinematics.hpp"
#include "kernels/stepping/control_values.hpp"
#include "tetfem/mesh.hpp"

namespace tetfem::detail {

using Vec = Vec3<double>;

[[nodiscard]] inline Vec vec_of(const Vector& v) { return {v[0], v[1], v[2]}; }
[[nodiscard]] inline Vector array_of(const Vec& v) { return {v.x, v.y, v.z}; }
[[nodiscard]] inline double length_of(const Vec& v) { return std::hypot(v.x, v.y, v.z); }
[[nodiscard]] inline Vec unit_along(const Vec& v) { return (1 / length_of(v)) * v; }
[[nodiscard]] inline bool is_finite(const Vector& v) { return std::isfinite(v[0] + v[1] + v[2]); }
[[nodiscard]] inline Vector sides_of(const Box& box) { return array_of(vec_of(box.high) - vec_of(box.low)); }
[[nodiscard]] inline double diagonal_of(const Box& box) { return length_of(vec_of(sides_of(box))); }

/// Of a multiple of the outer product of a vector with itself, this lies along that vector.
[[nodiscard]] inline Vec longest_row(const Mat3<double>& m) {
  // At -O1, GCC cannot call an always-inline function through a pointer.
  return std::ranges::max({m.x, m.y, m.z}, {}, [](const Vec& row) { return norm_of(row); });
}

/// Outward, for a triangle of the boundary.
[[nodiscard]] inline Vec area_of(const TetMesh& mesh, const std::array<std::int32_t, 3>& face) {
  const Vec corner = vec_of(mesh.nodes[face[0]]);
  return 0.5 * cross(vec_of(mesh.nodes[face[1]]) - corner, vec_of(mesh.nodes[face[2]]) - corner);
}

/// Empty spans mean zeros.
[[nodiscard]] inline Corner<double> corner_of(const TetMesh& mesh, int node, std::span<const Vector> displacements,
                                              std::span<const double> pressures) {
  return {vec_of(mesh.nodes[node]), displacements.empty() ? Vec{} : vec_of(displacements[node]),
          pressures.empty() ? 0 : pressures[node]};
}

/// On the corners alone.
[[nodiscard]] inline Tetrahedron<double> tetrahedron_of(const TetMesh& mesh, int tet,
                                                        std::span<const Vector> displacements = {},
                                                        std::span<const double> pressures = {}) {
  const auto corner = [&](int index) { return corner_of(mesh, mesh.tets[tet][index], displacements, pressures); };
  const Corner<double> origin = corner(0);
  return {origin, relative_to(origin, corner(1)), relative_to(origin, corner(2)), relative_to(origin, corner(3))};
}

}  // namespace tetfem::detail
