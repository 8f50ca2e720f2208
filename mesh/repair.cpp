#include "mesh/repair.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "mesh/csr.hpp"
#include "mesh/parallel.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

// Six times the volume over the cube of the longest edge; a regular tetrahedron has 0.7. Below this the thickness is
// in the last digits that mesh files carry.
constexpr double flatness_limit = 1e-7;

void measure_nodes(const TetMesh& mesh, MeshReport& report) {
  report.bounds.low.fill(std::numeric_limits<double>::infinity());
  report.bounds.high.fill(-std::numeric_limits<double>::infinity());
  const std::vector<bool> used = used_nodes(mesh);
  report.nodes = count_of(mesh.nodes);
  report.unused_nodes = std::count(used.begin(), used.end(), false);
  for (int node = 0; node < report.nodes; ++node) {
    if (!used[node]) continue;
    for (int axis = 0; axis < 3; ++axis) {
      report.bounds.low[axis] = std::min(report.bounds.low[axis], mesh.nodes[node][axis]);
      report.bounds.high[axis] = std::max(report.bounds.high[axis], mesh.nodes[node][axis]);
    }
  }
}

}  // namespace

double signed_volume(const std::vector<Vector>& nodes, const Tet& tet) {
  const auto edge = [&](int corner, int axis) { return nodes[tet[corner]][axis] - nodes[tet[0]][axis]; };
  const auto term = [&](int i, int j, int k) {
    return edge(1, i) * (edge(2, j) * edge(3, k) - edge(2, k) * edge(3, j));
  };
  return (term(0, 1, 2) + term(1, 2, 0) + term(2, 0, 1)) / 6;
}

double longest_edge(const std::vector<Vector>& nodes, const Tet& tet) {
  double longest = 0;
  for (int a = 0; a < 3; ++a) {
    for (int b = a + 1; b < 4; ++b) {
      double square = 0;
      for (int axis = 0; axis < 3; ++axis) square += std::pow(nodes[tet[a]][axis] - nodes[tet[b]][axis], 2);
      longest = std::max(longest, square);
    }
  }
  return std::sqrt(longest);
}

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
}

MeshReport repair(TetMesh& mesh) {
  validate(mesh);
  std::vector<double> volumes(mesh.tets.size());  // 0 marks a flat one
  parallel_for(count_of(mesh.tets), light_work, [&](int tet) {
    const double volume = signed_volume(mesh.nodes, mesh.tets[tet]);
    const double edge = longest_edge(mesh.nodes, mesh.tets[tet]);
    volumes[tet] = 6 * std::abs(volume) > flatness_limit * edge * edge * edge ? volume : 0;
  });

  MeshReport report;
  for (int index = 0; index < count_of(volumes); ++index) {
    if (volumes[index] == 0) {
      ++report.degenerate;
      continue;
    }
    Tet tet = mesh.tets[index];
    if (volumes[index] < 0) {
      std::swap(tet[2], tet[3]);
      ++report.reoriented;
    }
    mesh.tets[report.tets++] = tet;
    report.volume += std::abs(volumes[index]);
  }
  if (report.tets == 0) throw InputError("every tetrahedron of the mesh is flat");
  mesh.tets.resize(report.tets);
  measure_nodes(mesh, report);
  return report;
}

std::vector<bool> used_nodes(const TetMesh& mesh) {
  std::vector<bool> used(mesh.nodes.size());
  for (const Tet& tet : mesh.tets) {
    for (const int node : tet) used[node] = true;
  }
  return used;
}

}  // namespace tetfem::detail
