#pragma once

// Meshes of several bodies, and what an observer can tell of their contact from positions alone.

#include "tests/support/fixtures.hpp"

namespace tetfem::testing {

/// Turned about the x axis and then about the z axis, and then shifted.
[[nodiscard]] TetMesh placed(TetMesh mesh, const Vector& shift, double x_radians = 0, double z_radians = 0);

struct TwoBodies {
  TwoBodies(const TetMesh& first_body, const TetMesh& second_body);

  /// Of one body, on the plane where coordinate `axis` is `at`.
  [[nodiscard]] std::vector<std::int32_t> side(int body, int axis, double at) const;
  /// One vector for the nodes of each body.
  [[nodiscard]] Field by_body(const Vector& of_first, const Vector& of_second) const;
  /// How deep any node is inside a tetrahedron of the other body, over that one's height.
  [[nodiscard]] double deepest_node(const Field& displacements) const;

  TetMesh mesh;
  int first_nodes, first_tets;  ///< Those of the first body come first.
};

/// A quarter of each tetrahedron's mass, kg.
[[nodiscard]] std::vector<double> lumped_masses(const TetMesh& mesh, double density);
/// From a point to the deformed surface, m. It is negative inside the solid.
[[nodiscard]] double distance_to_solid(const TetMesh& mesh, const Field& displacements, const Vector& point);

/// A quarter of a cube for Hertz's problem, with cells that grow away from the origin. It is 50 times as deep as the
/// `contact` radius, and its side z = 0 falls away as a paraboloid of this `curvature`. `sign` is the sign of its z.
[[nodiscard]] TetMesh hertz_block(int cells, double contact, double curvature = 0, double sign = 1);

}  // namespace tetfem::testing
