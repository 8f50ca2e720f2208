#include "mesh/repair.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "mesh/csr.hpp"
#include "mesh/disjoint_sets.hpp"
#include "mesh/geometry.hpp"
#include "mesh/parallel.hpp"
#include "mesh/tet_index.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

// Six times the volume over the cube of the longest edge; a regular tetrahedron has 0.7. Below this the thickness is
// in the last digits that mesh files carry.
constexpr double flatness_limit = 1e-7;

}  // namespace

void validate(const TetMesh& mesh) {
  if (mesh.tets.empty()) throw InputError("the mesh has no tetrahedra");
  if (std::max(mesh.tets.size(), mesh.nodes.size()) > max_mesh_size) {
    throw InputError(fmt::format("the mesh has more than {} nodes or tetrahedra", max_mesh_size));
  }
  const int node_count = count_of(mesh.nodes);
  for (int node = 0; node < node_count; ++node) {
    if (!std::ranges::all_of(mesh.nodes[node], [](double x) { return std::isfinite(x); })) {
      throw InputError(fmt::format("node {} has a coordinate that is not finite", node));
    }
  }
  for (int tet = 0; tet < count_of(mesh.tets); ++tet) {
    for (const int node : mesh.tets[tet]) {
      if (node < 0 || node >= node_count) {
        throw InputError(fmt::format("tetrahedron {} refers to node {}, but there are {} nodes, numbered from 0", tet,
                                     node, node_count));
      }
    }
  }
  if (!mesh.edge_nodes.empty() && mesh.edge_nodes.size() != mesh.tets.size()) {
    throw InputError(
        fmt::format("there are {} rows of edge nodes for {} tetrahedra", mesh.edge_nodes.size(), mesh.tets.size()));
  }
  for (int tet = 0; tet < count_of(mesh.edge_nodes); ++tet) {
    for (const int node : mesh.edge_nodes[tet]) {
      if (node >= -1 && node < node_count) continue;
      throw InputError(fmt::format("tetrahedron {} has the edge node {}, but there are {} nodes, numbered from 0", tet,
                                   node, node_count));
    }
  }
}

std::vector<double> solid_volumes(const TetMesh& mesh) {
  validate(mesh);
  std::vector<double> volumes(mesh.tets.size());
  parallel_for(count_of(mesh.tets), light_work, [&](int tet) {
    const double volume = signed_volume(mesh.nodes, mesh.tets[tet]);
    const double edge = longest_edge(mesh.nodes, mesh.tets[tet]);
    volumes[tet] = 6 * std::abs(volume) > flatness_limit * edge * edge * edge ? volume : 0;
  });
  if (std::ranges::count(volumes, 0) == std::ssize(volumes)) throw InputError("every tetrahedron of the mesh is flat");
  return volumes;
}

std::vector<bool> solid_corners(const TetMesh& mesh, const std::vector<double>& volumes) {
  std::vector<bool> is_corner(mesh.nodes.size());
  for (int tet = 0; tet < count_of(volumes); ++tet) {
    if (volumes[tet] == 0) continue;
    for (const int node : mesh.tets[tet]) is_corner[node] = true;
  }
  return is_corner;
}

int find_bodies(const TetMesh& mesh, const std::vector<bool>& used, std::vector<std::int32_t>& body_of_node) {
  DisjointSets joined(mesh.nodes.size());
  for (const Tet& tet : mesh.tets) {
    for (const int node : tet) joined.join(tet[0], node);
  }
  const std::vector<int> roots = std::move(joined).roots();
  int bodies = 0;
  body_of_node.assign(roots.size(), -1);
  for (int node = 0; node < count_of(roots); ++node) {
    if (used[node]) body_of_node[node] = roots[node] == node ? bodies++ : body_of_node[roots[node]];
  }
  return bodies;
}

Repairs repair(TetMesh& mesh) {
  const std::vector<double> volumes = solid_volumes(mesh);
  const std::vector<char> repeats = TetIndex(mesh).repeats();
  Repairs repairs;
  MeshReport& report = repairs.report;
  repairs.original_tet.reserve(volumes.size());
  for (int index = 0; index < count_of(volumes); ++index) {
    if (volumes[index] == 0 || repeats[index] != 0) {
      ++(volumes[index] == 0 ? report.degenerate : report.duplicates);
      continue;
    }
    Tet tet = mesh.tets[index];
    if (volumes[index] < 0) {
      std::swap(tet[2], tet[3]);
      ++report.reoriented;
    }
    if (!mesh.edge_nodes.empty()) {
      const EdgeNodes e = mesh.edge_nodes[index];
      mesh.edge_nodes[report.tets] = volumes[index] < 0 ? EdgeNodes{e[0], e[4], e[3], e[2], e[1], e[5]} : e;
    }
    mesh.tets[report.tets++] = tet;
    repairs.original_tet.push_back(index);
    report.volume += std::abs(volumes[index]);
  }
  mesh.tets.resize(report.tets);
  if (!mesh.edge_nodes.empty()) mesh.edge_nodes.resize(report.tets);
  const std::vector<bool> used = used_nodes(mesh);
  report.nodes = count_of(mesh.nodes);
  report.unused_nodes = std::count(used.begin(), used.end(), false);
  report.bounds = bounds_of(mesh.nodes, used);
  report.bodies = find_bodies(mesh, used, repairs.body_of_node);
  return repairs;
}

}  // namespace tetfem::detail
