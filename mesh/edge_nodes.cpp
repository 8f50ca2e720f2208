#include "mesh/edge_nodes.hpp"

#include <fmt/core.h>

#include "mesh/geometry.hpp"
#include "mesh/parallel.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

// Ten entries for each must fit a 32-bit index.
constexpr std::size_t most_quadratic_tets = 200'000'000;

// The uses of edges, as 6 times the tetrahedron plus the edge, in the order of their ends.
std::vector<std::int32_t> sorted_edge_uses(const TetMesh& mesh) {
  const auto ends = [&](int use) { return ends_of(mesh.tets[use / 6], use % 6); };
  std::vector<std::int32_t> lower(6 * mesh.tets.size());
  parallel_for(count_of(lower), light_work, [&](int use) { lower[use] = ends(use)[0]; });
  Csr uses = group_by_key(lower, count_of(mesh.nodes));
  parallel_for(uses.rows(), light_work / 64, [&](int node) {
    std::sort(uses.items.begin() + uses.offsets[node], uses.items.begin() + uses.offsets[node + 1],
              [&](int a, int b) { return std::pair(ends(a)[1], a) < std::pair(ends(b)[1], b); });
  });
  return std::move(uses.items);
}

}  // namespace

Csr uses_of_nodes(const TetMesh& mesh) {
  if (mesh.edge_nodes.empty())
    return group_by_key({mesh.tets.front().data(), 4 * mesh.tets.size()}, count_of(mesh.nodes));
  std::vector<std::int32_t> nodes;
  nodes.reserve(quadratic_nodes * mesh.tets.size());
  for (int tet = 0; tet < count_of(mesh.tets); ++tet) std::ranges::copy(nodes_of(mesh, tet), std::back_inserter(nodes));
  return group_by_key(nodes, count_of(mesh.nodes));
}

Vector middle_of(std::span<const Vector> field, const NodePair& ends) {
  return along(field[ends[0]], 0.5, minus(field[ends[1]], field[ends[0]]));
}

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

CompletedEdges complete_edges(TetMesh& mesh) {
  if (mesh.tets.size() > most_quadratic_tets)
    throw InputError(
        fmt::format("the mesh has more than {} tetrahedra, which is the limit for t10", most_quadratic_tets));
  mesh.edge_nodes.resize(mesh.tets.size(), {-1, -1, -1, -1, -1, -1});
  std::vector<bool> taken = used_nodes(mesh);
  const std::vector<std::int32_t> uses = sorted_edge_uses(mesh);
  const auto ends_at = [&](int i) { return ends_of(mesh.tets[uses[i] / 6], uses[i] % 6); };
  const auto node_at = [&](int i) -> std::int32_t& { return mesh.edge_nodes[uses[i] / 6][uses[i] % 6]; };
  CompletedEdges completed;
  for (int first = 0, end = 0; first < count_of(uses); first = end) {
    const NodePair ends = ends_at(first);
    int node = -1;
    for (; end < count_of(uses) && ends_at(end) == ends; ++end) {
      const int given = node_at(end);
      if (given < 0 || taken[given]) continue;
      taken[given] = true;
      if (node >= 0) completed.merged.push_back({given, node});
      if (node < 0) node = given;
    }
    if (node < 0) {
      node = count_of(mesh.nodes);
      mesh.nodes.push_back(middle_of(mesh.nodes, ends));
      completed.added.push_back(ends);
    }
    for (int i = first; i < end; ++i) node_at(i) = node;
  }
  return completed;
}

std::vector<QuadraticTriangle> quadratic_faces(const TetMesh& mesh, std::span<const Triangle> faces) {
  std::vector<bool> chosen(mesh.nodes.size());
  for (const Triangle& face : faces) {
    for (const int node : face) chosen[node] = true;
  }
  std::vector<Triangle> edges;  // their ends, and their node
  for (int tet = 0; tet < count_of(mesh.tets); ++tet) {
    for (int edge = 0; edge < 6; ++edge) {
      const auto [a, b] = ends_of(mesh.tets[tet], edge);
      if (chosen[a] && chosen[b]) edges.push_back({a, b, mesh.edge_nodes[tet][edge]});
    }
  }
  make_rising(edges);
  const auto between = [&](int a, int b) {
    return (*std::ranges::lower_bound(edges, Triangle{std::min(a, b), std::max(a, b), 0}))[2];
  };
  std::vector<QuadraticTriangle> found;
  found.reserve(faces.size());
  for (const auto& [a, b, c] : faces) found.push_back({a, b, c, between(a, b), between(b, c), between(c, a)});
  return found;
}

std::vector<Triangle> facets_of(const TetMesh& mesh, std::vector<Triangle> faces) {
  if (mesh.edge_nodes.empty()) return faces;
  std::vector<Triangle> facets;
  facets.reserve(4 * faces.size());
  for (const auto& [a, b, c, ab, bc, ca] : quadratic_faces(mesh, faces))
    facets.insert(facets.end(), {{a, ab, ca}, {b, bc, ab}, {c, ca, bc}, {ab, bc, ca}});
  return facets;
}

}  // namespace tetfem::detail
