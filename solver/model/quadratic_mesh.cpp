#include "solver/model/quadratic_mesh.hpp"

#include "mesh/geometry.hpp"
#include "mesh/parallel.hpp"
#include "solver/common/text.hpp"
#include "solver/schema/schema.hpp"

namespace tetfem::detail {
namespace {

// The Jacobian, over that of the straight element. Below the first the time step collapses, and below the second the
// element all but folds over.
constexpr double least_jacobian_at_points = 0.2;
constexpr double least_jacobian_at_nodes = 0.01;
constexpr int halvings_before_straight = 4;

bool is_badly_curved(const TetMesh& mesh, int tet) {
  const auto is_straight = [&](int edge) {
    return mesh.nodes[mesh.edge_nodes[tet][edge]] == middle_of(mesh.nodes, ends_of(mesh.tets[tet], edge));
  };
  if (std::ranges::all_of(std::array{0, 1, 2, 3, 4, 5}, is_straight)) return false;
  const double straight = signed_volume(mesh.nodes, mesh.tets[tet]);
  for (int node = 0; node < quadratic_nodes; ++node) {
    if (!(tangent_shape(mesh, tet, node_point(node)).six_volumes > 6 * least_jacobian_at_nodes * straight)) return true;
  }
  return !(4 * std::ranges::min(point_volumes(mesh, tet)) > least_jacobian_at_points * straight);
}

void straighten_with_a_warning(ModelData& model) {
  const std::vector<std::int32_t> tets = straighten(model.mesh);
  if (tets.empty()) return;
  model.warnings.push_back(fmt::format(
      "{} so badly curved as to fold over, or nearly, and had to be straightened; the first is number {}, near {} m. "
      "Refine the mesh there, or have the mesher optimise its curved elements",
      counted(count_of(tets), "element") + (tets.size() == 1 ? " was" : " were"), model.original_tet[tets.front()],
      text_of(model.mesh.nodes[model.mesh.tets[tets.front()][0]])));
}

void extend_to_added_nodes(const ModelData& model, std::vector<Vector>& field) {
  std::vector<Vector> all;
  if (over_all_nodes(model.added_edges, model.given_nodes(), field, all).size() > field.size()) field = std::move(all);
}

}  // namespace

std::vector<std::int32_t> straighten(TetMesh& mesh) {
  std::vector<std::int32_t> straightened;
  std::vector<char> is_bad(mesh.tets.size());
  std::vector<bool> moved(mesh.nodes.size(), true);
  for (int round = 0; std::ranges::count(moved, true) > 0; ++round) {
    parallel_for(count_of(is_bad), light_work / 32, [&](int tet) {
      const bool changed = std::ranges::any_of(mesh.edge_nodes[tet], [&](int node) { return moved[node]; });
      is_bad[tet] = changed && is_badly_curved(mesh, tet) ? 1 : 0;
    });
    moved.assign(moved.size(), false);
    for (int tet = 0; tet < count_of(is_bad); ++tet) {
      if (is_bad[tet] == 0) continue;
      straightened.push_back(tet);
      for (int edge = 0; edge < 6; ++edge) {
        const int node = mesh.edge_nodes[tet][edge];
        if (moved[node]) continue;
        moved[node] = true;
        const Vector middle = middle_of(mesh.nodes, ends_of(mesh.tets[tet], edge));
        mesh.nodes[node] = along(middle, round < halvings_before_straight ? 0.5 : 0, minus(mesh.nodes[node], middle));
      }
    }
  }
  make_rising(straightened);
  return straightened;
}

double curved_volume(const TetMesh& mesh, int tet) {
  const auto shares = point_volumes(mesh, tet);
  return shares[0] + shares[1] + shares[2] + shares[3];
}

void make_quadratic(ModelData& model, std::vector<std::int32_t>& body_of_node) {
  TetMesh& mesh = model.mesh;
  CompletedEdges completed = complete_edges(mesh);
  model.added_edges = std::move(completed.added);
  model.merged_nodes.insert(model.merged_nodes.end(), completed.merged.begin(), completed.merged.end());
  make_rising(model.merged_nodes);
  body_of_node.resize(mesh.nodes.size(), -1);
  for (int tet = 0; tet < count_of(mesh.tets); ++tet) {
    for (const int node : mesh.edge_nodes[tet]) body_of_node[node] = body_of_node[mesh.tets[tet][0]];
  }
  model.report.added_nodes = count_of(model.added_edges);
  model.report.merged_nodes = count_of(model.merged_nodes);
  model.report.unused_nodes = std::ranges::count(body_of_node, -1) - model.report.merged_nodes;
  straighten_with_a_warning(model);
  model.report.volume = 0;
  for (int tet = 0; tet < count_of(mesh.tets); ++tet) model.report.volume += curved_volume(mesh, tet);
  extend_to_added_nodes(model, model.setup.initial_velocities);
  for (Support& support : model.setup.supports) extend_to_added_nodes(model, support.displacements);
}

std::span<const Vector> over_all_nodes(std::span<const NodePair> added_edges, int given, std::span<const Vector> field,
                                       std::vector<Vector>& room) {
  if (added_edges.empty() || count_of(field) != given) return field;
  room.assign(field.begin(), field.end());
  for (const NodePair& ends : added_edges) room.push_back(middle_of(field, ends));
  return room;
}

void add_edge_nodes(const ModelData& model, std::span<const FaceNodes> faces, std::vector<std::int32_t>& nodes) {
  const TetMesh& mesh = model.mesh;
  const std::vector<bool> listed = mask_of(nodes, mesh.nodes.size());
  const std::vector<bool> is_corner = used_nodes(mesh);
  const bool has_chosen = std::ranges::any_of(nodes, [&](int node) { return !is_corner[node]; });
  std::vector<bool> in_a_face(mesh.nodes.size());
  std::vector<NodePair> face_edges;
  for (const FaceNodes& face : faces) {
    for (int i = 0; i < 3; ++i) {
      const auto [a, b] = std::minmax({model.merged(face[i]), model.merged(face[(i + 1) % 3])});
      in_a_face[a] = in_a_face[b] = true;
      face_edges.push_back({a, b});
    }
  }
  make_rising(face_edges);
  for (int tet = 0; tet < count_of(mesh.tets); ++tet) {
    for (int edge = 0; edge < 6; ++edge) {
      const NodePair ends = ends_of(mesh.tets[tet], edge);
      if (!listed[ends[0]] || !listed[ends[1]]) continue;
      const int node = mesh.edge_nodes[tet][edge];
      if (in_a_face[ends[0]] && in_a_face[ends[1]] ? std::ranges::binary_search(face_edges, ends)
                                                   : !has_chosen || node >= model.given_nodes())
        nodes.push_back(node);
    }
  }
  make_rising(nodes);
}

Setup setup_on_corners(const TetMesh& mesh, Setup setup) {
  const std::vector<bool> is_corner = used_nodes(mesh);
  const auto is_other = [&](std::size_t node) { return node >= is_corner.size() || !is_corner[node]; };
  setup.element = Element::anp;
  for_each_field(setup, [&](const Key& /*key*/, auto& items) {
    if constexpr (requires { items[0].nodes; }) {
      for (auto& item : items) std::erase_if(item.nodes, is_other);
    }
  });
  for (Support& support : setup.supports) {
    if (!support.stiffness && !support.nodes.empty()) support.faces.clear();
  }
  for (std::size_t node = 0; node < setup.initial_velocities.size(); ++node) {
    if (is_other(node)) setup.initial_velocities[node] = {};
  }
  return setup;
}

}  // namespace tetfem::detail
