#pragma once

#include <cstdint>

#include "tetfem/mesh.hpp"

namespace tetfem::detail {

/// A tetrahedron's shape is its least altitude over its longest edge, scaled so that the regular one has 1.
inline constexpr double sliver_shape = 0.1;

/// Of the tetrahedra that are not flat.
struct MeshQuality {
  double least_shape = 0;
  double median_shape = 0;
  double least_altitude = 0;       ///< m.
  double median_altitude = 0;      ///< Of each tetrahedron's least, m.
  std::int64_t slivers = 0;        ///< With a shape below `sliver_shape`.
  std::int64_t worst_element = 0;  ///< With the least shape.
  double least_dihedral = 0;       ///< Degrees.
  double greatest_dihedral = 0;
};

/// The least and the greatest angle between two faces of a tetrahedron, in degrees.
[[nodiscard]] std::array<double, 2> dihedral_range(const std::array<Vector, 4>& corners);

/// Throws `InputError` for a mesh that cannot be simulated.
[[nodiscard]] MeshQuality measure_quality(const TetMesh& mesh);

}  // namespace tetfem::detail
