#include "mesh/surface.hpp"

#include <algorithm>

#include "mesh/csr.hpp"
#include "mesh/parallel.hpp"

namespace tetfem::detail {

std::vector<Triangle> boundary_triangles(const TetMesh& mesh, const std::vector<bool>& chosen) {
  std::vector<Triangle> faces;  // each from its lowest node
  std::vector<std::int32_t> lowest;
  for (const Tet& tet : mesh.tets) {
    for (const auto& corners : face_corners) {
      Triangle face{tet[corners[0]], tet[corners[1]], tet[corners[2]]};
      if (!chosen[face[0]] || !chosen[face[1]] || !chosen[face[2]]) continue;
      std::rotate(face.begin(), std::ranges::min_element(face), face.end());  // Clang 14 lacks ranges::rotate
      faces.push_back(face);
      lowest.push_back(face[0]);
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
    if (inner[face] == 0) boundary.push_back(faces[face]);
  }
  return boundary;
}

}  // namespace tetfem::detail
