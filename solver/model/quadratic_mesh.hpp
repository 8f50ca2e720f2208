#pragma once

// What `Element::t10` does to a model's mesh, and to what is given by its nodes.

#include "solver/model/model_data.hpp"

namespace tetfem::detail {

/// Whether the element is `t10` on this mesh.
[[nodiscard]] inline bool is_quadratic(Element element, const TetMesh& mesh) {
  return element == Element::t10 || (element == Element::automatic && !mesh.edge_nodes.empty());
}

/// Gives every edge of the repaired mesh a node, and straightens the elements that are badly curved. It brings the
/// report, the merged nodes, the set-up's nodal arrays and `body_of_node` up to date.
void make_quadratic(ModelData& model, std::vector<std::int32_t>& body_of_node);

/// A field over just the `given` nodes goes into `room`, with the mean of its edge's ends for each added node. Any
/// other field is returned as it is.
[[nodiscard]] std::span<const Vector> over_all_nodes(std::span<const NodePair> added_edges, int given,
                                                     std::span<const Vector> field, std::vector<Vector>& room);

/// Adds the nodes of the edges between the rising `nodes`. Between corners of the `faces`, only their own edges count.
/// A list that has edge nodes has chosen among the mesh's own, and gains only added ones.
void add_edge_nodes(const ModelData& model, std::span<const FaceNodes> faces, std::vector<std::int32_t>& nodes);

/// The set-up as a scene gives it for `anp`, whose selections have just corners.
[[nodiscard]] Setup setup_on_corners(const TetMesh& mesh, Setup setup);

/// Halves the bulges of elements that fold over, or nearly, until none is left. That may spoil a neighbour, which is
/// then treated likewise. Returns them.
std::vector<std::int32_t> straighten(TetMesh& mesh);

/// Of a tetrahedron with ten nodes, m^3. It is negative for one that is wound the other way.
[[nodiscard]] double curved_volume(const TetMesh& mesh, int tet);

}  // namespace tetfem::detail
