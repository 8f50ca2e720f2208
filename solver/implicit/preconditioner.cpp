#include "solver/implicit/preconditioner.hpp"

namespace tetfem::detail {

Csr node_graph(const TetMesh& mesh, bool corners_only) {
  const Csr uses = uses_of_nodes(mesh);
  const int each = nodes_per_tet(mesh);
  const int counted = corners_only ? 4 : each;
  Csr graph;
  std::vector<std::int32_t> seen_by(mesh.nodes.size(), -1);
  for (int node = 0; node < uses.rows(); ++node) {
    seen_by[node] = node;
    for (const int use : uses[node]) {
      if (use % each >= counted) continue;
      const ElementNodes nodes = nodes_of(mesh, use / each);
      for (int i = 0; i < counted; ++i) {
        if (std::exchange(seen_by[nodes[i]], node) != node) graph.items.push_back(nodes[i]);
      }
    }
    std::sort(graph.items.begin() + graph.offsets.back(), graph.items.end());
    graph.close_row();
  }
  return graph;
}

}  // namespace tetfem::detail
