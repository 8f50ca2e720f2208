#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "tetfem/mesh.hpp"

namespace tetfem::detail {

/// Three nodes, anticlockwise from outside.
using Triangle = std::array<std::int32_t, 3>;

/// The corners of the face opposite each corner of a positively oriented tetrahedron, anticlockwise from outside.
inline constexpr std::array<std::array<int, 3>, 4> face_corners{{{1, 2, 3}, {0, 3, 2}, {0, 1, 3}, {0, 2, 1}}};

/// The faces of a repaired mesh that belong to just one tetrahedron, and whose three nodes are `chosen`. `apexes`
/// gets the fourth corner of each.
[[nodiscard]] std::vector<Triangle> boundary_triangles(const TetMesh& mesh, const std::vector<bool>& chosen,
                                                       std::vector<std::int32_t>* apexes = nullptr);

/// Per node of a repaired mesh, whether it lies on the boundary. This is far cheaper than pairing all faces.
[[nodiscard]] std::vector<bool> boundary_nodes(const TetMesh& mesh);

struct FoundFaces {
  std::vector<Triangle> boundary{};  // as `boundary_triangles` gives them
  std::vector<Triangle> inner{};     // this and the next have their corners rising
  std::vector<Triangle> missing{};   // no face of any tetrahedron
};

/// Looks triples of nodes up in a repaired mesh. Neither their order nor repeats matter.
[[nodiscard]] FoundFaces find_faces(const TetMesh& mesh, std::vector<Triangle> wanted);

[[nodiscard]] inline Triangle sorted_corners(Triangle face) {
  std::ranges::sort(face);
  return face;
}

/// The whole boundary of a repaired mesh, with vertices of its own. See `facets_of` for a quadratic one.
struct Boundary {
  TriangleMesh surface;
  std::vector<std::int32_t> nodes;  // per vertex, rising
};

[[nodiscard]] Boundary boundary_of(const TetMesh& mesh);

}  // namespace tetfem::detail
