#include "solver/contact/ties.hpp"

#include "mesh/box_tree.hpp"
#include "mesh/disjoint_sets.hpp"
#include "mesh/geometry.hpp"
#include "solver/model/items.hpp"

namespace tetfem::detail {
namespace {

// Two meshes of one curved surface leave gaps. A node may be outside its host by these shares of the host's longest
// edge, and of its own shortest.
constexpr double gap_by_host = 0.05;
constexpr double gap_by_node = 0.4;
// Of the nodes that are bonded. Some are always near, at the rim of a bond or around an embedded body.
constexpr double tolerated_misses = 0.25;

Box box_of_tet(const TetMesh& mesh, int tet) {
  Box box = empty_box;
  for (const int node : nodes_of(mesh, tet)) extend(box, {mesh.nodes[node], mesh.nodes[node]});
  return with_margin(box, gap_by_host * longest_edge(mesh.nodes, mesh.tets[tet]));
}

std::vector<double> shortest_edges(const TetMesh& mesh) {
  std::vector<double> shortest(mesh.nodes.size(), endless);
  for (int tet = 0; tet < count_of(mesh.tets); ++tet) {
    for (const int node : nodes_of(mesh, tet)) {
      for (const int corner : mesh.tets[tet]) {
        if (corner != node)
          shortest[node] = std::min(shortest[node], length_of(vec_of(mesh.nodes[node]) - vec_of(mesh.nodes[corner])));
      }
    }
  }
  return shortest;
}

// How far a point is outside the planes of the tetrahedron, m. It is negative inside.
double distance_outside(const TetMesh& mesh, int tet, const Vec& point, const PlaceInTet& place) {
  const Barycentric at = barycentric_of(mesh, tet, point);
  const auto [a, b, c] = face_corners[std::ranges::min_element(at) - at.begin()];
  const Tet& nodes = mesh.tets[tet];
  return -place.depth * 3 * signed_volume(mesh.nodes, nodes) / length_of(area_of(mesh, {nodes[a], nodes[b], nodes[c]}));
}

bool has_tet_within(const TetMesh& mesh, const BoxTree& tree, int node, int body, double distance) {
  const Vec point = vec_of(mesh.nodes[node]);
  return tree.any_overlap({with_margin({mesh.nodes[node], mesh.nodes[node]}, distance), body}, [&](int tet) {
    return std::ranges::min(barycentric_of(mesh, tet, point)) >= -1 &&
           distance_outside(mesh, tet, point, place_in(mesh, tet, point)) <= distance;
  });
}

// With no nodes if it has no host.
TieWeights find_host(const TetMesh& mesh, const BoxTree& tree, int node, int body, double allowed) {
  const Vec point = vec_of(mesh.nodes[node]);
  PlaceInTet best;
  static_cast<void>(tree.any_overlap({{mesh.nodes[node], mesh.nodes[node]}, body}, [&](int tet) {
    if (std::ranges::min(barycentric_of(mesh, tet, point)) < -1) return false;
    const PlaceInTet place = place_in(mesh, tet, point);
    const double outside = distance_outside(mesh, tet, point, place);
    if (outside <= std::min(allowed, gap_by_host * longest_edge(mesh.nodes, mesh.tets[tet])) &&
        (best.nodes.count == 0 || place.depth > best.depth))
      best = place;
    return best.nodes.count > 0 && best.depth > -1e-9;
  }));
  TieWeights tie{best.nodes.count > 0 ? 1 : 0, {node}, {1}};
  for (int i = 0; i < best.nodes.count; ++i) {
    if (std::abs(best.weights[i]) < 1e-14) continue;
    tie.nodes[tie.count] = best.nodes[i];
    tie.weights[tie.count++] = -best.weights[i];
  }
  return tie;
}

}  // namespace

void add_ties(ModelData& model, std::span<const std::int32_t> body_of_node) {
  if (model.setup.ties.empty()) return;
  const TetMesh& mesh = model.mesh;
  std::vector<BodyBox> boxes(mesh.tets.size());
  parallel_for(count_of(boxes), light_work, [&](int tet) {
    boxes[tet] = {box_of_tet(mesh, tet), body_of_node[mesh.tets[tet][0]]};
  });
  const BoxTree tree(std::move(boxes));
  const std::vector<double> shortest = shortest_edges(mesh);
  std::vector<bool> is_tied(mesh.nodes.size());
  for (int index = 0; index < count_of(model.setup.ties); ++index) {
    const Tie& tie = model.setup.ties[index];
    const Item item{{"tie", index}, tie.name.empty() ? "a tie" : fmt::format(R"(tie "{}")", tie.name)};
    const std::vector<std::int32_t> nodes = simulated_nodes(model, tie.nodes, {}, item);
    std::vector<TieRow> rows(nodes.size());
    parallel_for(count_of(nodes), light_work / 64, [&](int i) {
      rows[i] = {find_host(mesh, tree, nodes[i], body_of_node[nodes[i]], gap_by_node * shortest[nodes[i]])};
    });
    const auto near_misses = std::ranges::count_if(rows, [&](const TieRow& row) {
      const int node = row.weights.nodes[0];
      return row.weights.count == 0 &&
             has_tet_within(mesh, tree, node, body_of_node[node], gap_by_node * shortest[node]);
    });
    std::erase_if(rows, [](const TieRow& row) { return row.weights.count == 0; });
    if (rows.empty()) {
      item.setting.refuse("no node of {} lies in another body or on its surface{}", item.title,
                          model.report.bodies == 1 ? "; the mesh has just one body" : "");
    }
    if (static_cast<double>(near_misses) > tolerated_misses * count_of(rows)) {
      model.warnings.push_back(fmt::format(
          "{} bonds {} nodes, but leaves {} free that are just outside another body. Close the gap in the mesh if "
          "those should hold too",
          item.title, rows.size(), near_misses));
    }
    std::erase_if(rows, [&](const TieRow& row) { return is_tied[row.weights.nodes[0]]; });
    for (const TieRow& row : rows) is_tied[row.weights.nodes[0]] = true;
    model.conditions.tables.append(tie_table, rows);
  }
}

std::vector<std::int32_t> tied_bodies(const ModelData& model, std::span<const std::int32_t> body_of_node) {
  DisjointSets bodies(model.report.bodies);
  for (const auto& [tie] : model.table(tie_table)) bodies.join(body_of_node[tie.nodes[0]], body_of_node[tie.nodes[1]]);
  std::vector<std::int32_t> joined(body_of_node.size());
  std::ranges::transform(body_of_node, joined.begin(),
                         [&](int body) { return body < 0 ? body : bodies.root_of(body); });
  return joined;
}

}  // namespace tetfem::detail
