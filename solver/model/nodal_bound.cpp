// A pressure a has the energy (sum_b g_ab . u_b)^2 / (2 C_a). Here g_ab is a quarter of the sum of V grad N_b over its
// elements, and C_a a quarter of the sum of V / K. With S_a = sum_b |g_ab|, Cauchy-Schwarz gives
// (sum_b g_ab . u_b)^2 <= S_a sum_b |g_ab| |u_b|^2, and so k_b = sum_a |g_ab| S_a / C_a.

#include "solver/model/nodal_bound.hpp"

#include "mesh/parallel.hpp"

namespace tetfem::detail {
namespace {

constexpr int nodes_per_block = 1024;

struct Coupling {
  std::int32_t node;      // b
  std::int32_t pressure;  // a: channel x nodes + node
  double size;            // |g_ab|
};

// Those of the nodes from `first` to `end`.
std::vector<Coupling> couplings_of(const ModelData& model, const Csr& corners_of_node, int first, int end) {
  const TetMesh& mesh = model.mesh;
  const MixedLaw<double> law = model.materials.law();
  std::vector<Coupling> found;
  std::vector<std::int32_t> pressures;
  std::vector<Vec> sums;
  for (int node = first; node < end; ++node) {
    pressures.clear();
    sums.clear();
    for (const int corner : corners_of_node[node]) {
      const Tet& tet = mesh.tets[corner / 4];
      const auto [i, j, k] = face_corners[corner % 4];
      const Vec share =
          (-1.0 / 12) * area_of(mesh, {tet[i], tet[j], tet[k]});  // V grad N is a third of the area, inwards
      const int channel_start = law.entry_at(place_of(corner / 4)).channel * count_of(mesh.nodes);
      for (const int other : tet) {
        const auto at = std::ranges::find(pressures, channel_start + other) - pressures.begin();
        if (at == count_of(pressures)) {
          pressures.push_back(channel_start + other);
          sums.emplace_back();
        }
        sums[at] = sums[at] + share;
      }
    }
    for (int i = 0; i < count_of(sums); ++i) found.push_back({node, pressures[i], std::sqrt(dot(sums[i], sums[i]))});
  }
  return found;
}

}  // namespace

std::vector<double> nodal_pressure_stiffnesses(const ModelData& model) {
  const int nodes = count_of(model.mesh.nodes);
  const Csr corners_of_node = group_by_key({model.mesh.tets.front().data(), 4 * model.mesh.tets.size()}, nodes);
  std::vector<std::vector<Coupling>> blocks(1 + (nodes - 1) / nodes_per_block);
  parallel_for(count_of(blocks), 1, [&](int block) {
    blocks[block] =
        couplings_of(model, corners_of_node, block * nodes_per_block, std::min(nodes, (block + 1) * nodes_per_block));
  });

  std::vector<double> totals(model.compliances.size());  // S
  for (const std::vector<Coupling>& block : blocks) {
    for (const Coupling& coupling : block) totals[coupling.pressure] += coupling.size;
  }
  std::vector<double> stiffnesses(nodes);
  parallel_for(count_of(blocks), 1, [&](int block) {
    for (const auto& [node, pressure, size] : blocks[block]) {
      stiffnesses[node] += size * totals[pressure] / (model.compliances[pressure] / 4);
    }
  });
  return stiffnesses;
}

}  // namespace tetfem::detail
