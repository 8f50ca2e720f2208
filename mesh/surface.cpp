#include "mesh/surface.hpp"

#include <algorithm>
#include <random>

#include "mesh/edge_nodes.hpp"
#include "mesh/parallel.hpp"

namespace tetfem::detail {

std::vector<Triangle> boundary_triangles(const TetMesh& mesh, const std::vector<bool>& chosen,
                                         std::vector<std::int32_t>* apexes) {
  std::vector<Triangle> faces;  // each from its lowest node
  std::vector<std::int32_t> lowest;
  std::vector<std::int32_t> opposite;
  for (const Tet& tet : mesh.tets) {
    for (const auto& corners : face_corners) {
      Triangle face{tet[corners[0]], tet[corners[1]], tet[corners[2]]};
      if (!chosen[face[0]] || !chosen[face[1]] || !chosen[face[2]]) continue;
      std::rotate(face.begin(), std::ranges::min_element(face), face.end());  // Clang 14 lacks ranges::rotate
      faces.push_back(face);
      lowest.push_back(face[0]);
      if (apexes != nullptr) opposite.push_back(tet[&corners - face_corners.data()]);
    }
  }

  Csr by_node = group_by_key(lowest, count_of(mesh.nodes));
  std::vector<char> inner(faces.size());
  const auto rim = [&](int face) -> std::pair<int, int> { return std::minmax(faces[face][1], faces[face][2]); };
  parallel_for(by_node.rows(), light_work / 16, [&](int node) {
    const auto row = std::span(by_node.items).subspan(by_node.offsets[node], by_node[node].size());
    std::ranges::sort(row, {}, rim);
    for (int i = 1; i < count_of(row); ++i) {
      if (rim(row[i - 1]) == rim(row[i])) inner[row[i - 1]] = inner[row[i]] = 1;
    }
  });

  std::vector<Triangle> boundary;
  for (int face = 0; face < count_of(faces); ++face) {
    if (inner[face] != 0) continue;
    boundary.push_back(faces[face]);
    if (apexes != nullptr) apexes->push_back(opposite[face]);
  }
  return boundary;
}

// Round an inner node the opposite faces close, so a function of random node
// labels that is a sum over directed edges cancels. At a boundary node it does so about once in 2^55.
std::vector<bool> boundary_nodes(const TetMesh& mesh) {
  std::vector<std::uint64_t> labels(mesh.nodes.size());
  std::ranges::generate(labels, std::mt19937_64());
  std::vector<std::uint64_t> sums(labels.size());
  for (const Tet& tet : mesh.tets) {
    for (int corner = 0; corner < 4; ++corner) {
      const auto label = [&](int i) { return labels[tet[face_corners[corner][i]]]; };
      sums[tet[corner]] += (label(0) - label(1)) * (label(1) - label(2)) * (label(2) - label(0));
    }
  }
  return {sums.begin(), sums.end()};
}

FoundFaces find_faces(const TetMesh& mesh, std::vector<Triangle> wanted) {
  std::vector<bool> chosen(mesh.nodes.size());
  for (Triangle& face : wanted) {
    face = sorted_corners(face);
    for (const int node : face) chosen[node] = true;
  }
  make_rising(wanted);
  const auto place_of = [&](const Triangle& face) {
    const auto found = std::ranges::lower_bound(wanted, sorted_corners(face));
    return found != wanted.end() && *found == sorted_corners(face) ? found - wanted.begin() : -1;
  };
  std::vector<int> owners(wanted.size());
  for (const Tet& tet : mesh.tets) {
    for (const auto& [a, b, c] : face_corners) {
      if (!chosen[tet[a]] || !chosen[tet[b]] || !chosen[tet[c]]) continue;
      if (const auto place = place_of({tet[a], tet[b], tet[c]}); place >= 0) ++owners[place];
    }
  }
  FoundFaces found{.boundary = boundary_triangles(mesh, chosen)};
  std::erase_if(found.boundary, [&](const Triangle& face) { return place_of(face) < 0; });
  for (int i = 0; i < count_of(wanted); ++i) {
    if (owners[i] != 1) (owners[i] == 0 ? found.missing : found.inner).push_back(wanted[i]);
  }
  return found;
}

Boundary boundary_of(const TetMesh& mesh) {
  Boundary boundary{{{}, facets_of(mesh, boundary_triangles(mesh, boundary_nodes(mesh)))}, {}};
  std::vector<std::int32_t> vertex_of(mesh.nodes.size(), -1);
  for (const Triangle& triangle : boundary.surface.triangles) {
    for (const int node : triangle) vertex_of[node] = 0;
  }
  for (int node = 0; node < count_of(mesh.nodes); ++node) {
    if (vertex_of[node] < 0) continue;
    vertex_of[node] = count_of(boundary.nodes);
    boundary.nodes.push_back(node);
    boundary.surface.vertices.push_back(mesh.nodes[node]);
  }
  for (Triangle& triangle : boundary.surface.triangles) {
    for (std::int32_t& corner : triangle) corner = vertex_of[corner];
  }
  return boundary;
}

}  // namespace tetfem::detail
