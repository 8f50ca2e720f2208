#pragma once

#include <vector>

#include "tetfem/mesh.hpp"

namespace tetfem::detail {

/// Four entries per tetrahedron must fit a 32-bit index.
inline constexpr std::size_t max_mesh_size = 500'000'000;

/// Throws `InputError` for an empty or oversized mesh, an index out of range or a coordinate that is not finite.
void validate(const TetMesh& mesh);

/// Validates, and returns each tetrahedron's signed volume, or 0 if it is flat. Throws if they all are.
[[nodiscard]] std::vector<double> solid_volumes(const TetMesh& mesh);

/// Per node, whether it is a corner of a tetrahedron whose volume among those is not 0.
[[nodiscard]] std::vector<bool> solid_corners(const TetMesh& mesh, const std::vector<double>& volumes);

/// Numbers the bodies in the order of their lowest nodes, and returns how many there are. Nodes not `used` get -1.
int find_bodies(const TetMesh& mesh, const std::vector<bool>& used, std::vector<std::int32_t>& body_of_node);

struct Repairs {
  MeshReport report;
  std::vector<std::int32_t> original_tet;  // [tetrahedra kept]
  std::vector<std::int32_t> body_of_node;  // -1 if unused
};

/// Validates, leaves out flat and repeated tetrahedra, and gives the rest a positive volume. Nodes keep their numbers.
Repairs repair(TetMesh& mesh);

}  // namespace tetfem::detail
