#include "mesh/geometry.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "mesh/csr.hpp"

namespace tetfem::detail {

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

Box bounds_of(const std::vector<Vector>& nodes, const std::vector<bool>& chosen) {
  Box box;
  box.low.fill(std::numeric_limits<double>::infinity());
  box.high.fill(-std::numeric_limits<double>::infinity());
  for (int node = 0; node < count_of(nodes); ++node) {
    if (!chosen[node]) continue;
    for (int axis = 0; axis < 3; ++axis) {
      box.low[axis] = std::min(box.low[axis], nodes[node][axis]);
      box.high[axis] = std::max(box.high[axis], nodes[node][axis]);
    }
  }
  return box;
}

std::vector<bool> used_nodes(const TetMesh& mesh) {
  std::vector<char> used(mesh.nodes.size());  // quicker to set than bits
  for (const Tet& tet : mesh.tets) {
    for (const int node : tet) used[node] = 1;
  }
  return {used.begin(), used.end()};
}

Vector centre_of(const Box& box) {
  return {(box.low[0] + box.high[0]) / 2, (box.low[1] + box.high[1]) / 2, (box.low[2] + box.high[2]) / 2};
}

}  // namespace tetfem::detail
