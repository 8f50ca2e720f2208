#include "mesh/tet_index.hpp"

#include <algorithm>
#include <utility>

#include "mesh/parallel.hpp"

namespace tetfem::detail {
namespace {

Tet sorted(Tet tet) {
  const auto order = [&](int i, int j) {
    const int low = std::min(tet[i], tet[j]);
    tet[j] = std::max(tet[i], tet[j]);
    tet[i] = low;
  };
  order(0, 1);
  order(2, 3);
  order(0, 2);
  order(1, 3);
  order(1, 2);
  return tet;
}

}  // namespace

TetIndex::TetIndex(const TetMesh& mesh) : mesh_(mesh) {
  std::vector<std::int32_t> lowest(mesh.tets.size());
  parallel_for(count_of(lowest), light_work, [&](int tet) { lowest[tet] = std::ranges::min(mesh.tets[tet]); });
  by_lowest_node_ = group_by_key(lowest, count_of(mesh.nodes));
  parallel_for(count_of(mesh.nodes), light_work / 8, [&](int node) {
    const auto row = by_lowest_node_.items.begin();
    std::ranges::sort(row + by_lowest_node_.offsets[node], row + by_lowest_node_.offsets[node + 1], {},
                      [&](int tet) { return std::pair(key_of(tet), tet); });
  });
}

Tet TetIndex::key_of(int tet) const { return sorted(mesh_.tets[tet]); }

int TetIndex::find(const Tet& nodes) const {
  const Tet key = sorted(nodes);
  return *std::ranges::lower_bound(by_lowest_node_[key[0]], key, {}, [&](int tet) { return key_of(tet); });
}

std::vector<char> TetIndex::repeats() const {
  const std::vector<std::int32_t>& order = by_lowest_node_.items;
  std::vector<char> repeated(order.size());
  parallel_for(count_of(order) - 1, light_work,
               [&](int i) { repeated[order[i + 1]] = key_of(order[i]) == key_of(order[i + 1]) ? 1 : 0; });
  return repeated;
}

}  // namespace tetfem::detail
