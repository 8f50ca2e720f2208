#pragma once

// The nodes on the edges of quadratic tetrahedra.

#include <array>
#include <span>
#include <vector>

#include "mesh/csr.hpp"
#include "mesh/surface.hpp"
#include "mesh/tile_format.hpp"

namespace tetfem::detail {

using NodePair = std::array<std::int32_t, 2>;

/// The four or ten nodes of a tetrahedron.
struct ElementNodes {
  std::array<std::int32_t, quadratic_nodes> items{};
  int count = 0;

  [[nodiscard]] auto begin() { return items.begin(); }
  [[nodiscard]] auto end() { return items.begin() + count; }
  [[nodiscard]] auto begin() const { return items.begin(); }
  [[nodiscard]] auto end() const { return items.begin() + count; }
  [[nodiscard]] std::int32_t operator[](int i) const { return items[i]; }
};

[[nodiscard]] inline int nodes_per_tet(const TetMesh& mesh) { return mesh.edge_nodes.empty() ? 4 : quadratic_nodes; }

/// Of a mesh whose edges all have a node, or none has.
[[nodiscard]] inline ElementNodes nodes_of(const TetMesh& mesh, int tet) {
  const Tet& c = mesh.tets[tet];
  if (mesh.edge_nodes.empty()) return {{c[0], c[1], c[2], c[3]}, 4};
  const EdgeNodes& e = mesh.edge_nodes[tet];
  return {{c[0], c[1], c[2], c[3], e[0], e[1], e[2], e[3], e[4], e[5]}, quadratic_nodes};
}

/// Row k lists where node k is used, as `nodes_per_tet` times the tetrahedron plus the place in it.
[[nodiscard]] Csr uses_of_nodes(const TetMesh& mesh);

/// Row k lists the other nodes of the elements at node k, rising. With `corners_only`, edge nodes count for nothing.
[[nodiscard]] Csr node_graph(const TetMesh& mesh, bool corners_only);

/// Of a nodal field, halfway between two nodes.
[[nodiscard]] Vector middle_of(std::span<const Vector> field, const NodePair& ends);

/// The lower node first.
[[nodiscard]] inline NodePair ends_of(const Tet& tet, int edge) {
  const std::int32_t a = tet[edge_end(edge, 0)];
  const std::int32_t b = tet[edge_end(edge, 1)];
  return a < b ? NodePair{a, b} : NodePair{b, a};
}

struct CompletedEdges {
  std::vector<NodePair> added;   // the ends of each new node's edge, rising
  std::vector<NodePair> merged;  // a node that was a second one of its edge, and the first
};

/// Gives every edge of a repaired mesh one node of its own. An edge that has none gets a new one at its middle.
CompletedEdges complete_edges(TetMesh& mesh);

/// The corners, and then the nodes of the edges 01, 12 and 20.
using QuadraticTriangle = std::array<std::int32_t, 6>;

/// For faces of a mesh with complete edges.
[[nodiscard]] std::vector<QuadraticTriangle> quadratic_faces(const TetMesh& mesh, std::span<const Triangle> faces);

/// The faces themselves in a linear mesh. In a quadratic one, four triangles for each, through its six nodes.
[[nodiscard]] std::vector<Triangle> facets_of(const TetMesh& mesh, std::vector<Triangle> faces);

}  // namespace tetfem::detail
