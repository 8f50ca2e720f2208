#include <algorithm>

#include "mesh/csr.hpp"
#include "mesh/geometry.hpp"
#include "mesh/repair.hpp"
#include "solver/common/vectors.hpp"
#include "tetfem/setup.hpp"

namespace tetfem {

std::vector<Support> stretch_test_supports(const TetMesh& mesh) {
  constexpr double share = 0.05;
  const std::vector<bool> used = detail::solid_corners(mesh, detail::solid_volumes(mesh));
  const Box box = detail::bounds_of(mesh.nodes, used);
  const Vector sides = detail::sides_of(box);
  const auto axis = std::ranges::max_element(sides) - sides.begin();
  const double grip = share * sides[axis] * (1 + 1e-9);  // a node on the line is inside, however it was rounded

  Support held{.name = "held", .nodes = {}};
  Support pulled{.name = "pulled", .nodes = {}};
  pulled.displacement[axis] = share * sides[axis];
  for (int node = 0; node < detail::count_of(mesh.nodes); ++node) {
    if (!used[node]) continue;
    if (mesh.nodes[node][axis] <= box.low[axis] + grip) held.nodes.push_back(node);
    if (mesh.nodes[node][axis] >= box.high[axis] - grip) pulled.nodes.push_back(node);
  }
  return {std::move(held), std::move(pulled)};
}

}  // namespace tetfem
