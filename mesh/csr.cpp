#include "mesh/csr.hpp"

#include <numeric>

namespace tetfem::detail {
namespace {

// Row sizes from `keys`; the items are left to fill.
Csr sized_by(std::span<const std::int32_t> keys, int key_count) {
  Csr groups;
  groups.offsets.assign(key_count + 1, 0);
  for (const int key : keys) ++groups.offsets[key + 1];
  std::partial_sum(groups.offsets.begin(), groups.offsets.end(), groups.offsets.begin());
  groups.items.resize(keys.size());
  return groups;
}

}  // namespace

Csr rows_of(std::span<const Tet> tets) {
  Csr rows;
  rows.offsets.reserve(tets.size() + 1);
  rows.items.reserve(4 * tets.size());
  for (const Tet& tet : tets) {
    rows.items.insert(rows.items.end(), tet.begin(), tet.end());
    rows.close_row();
  }
  return rows;
}

Csr group_by_key(std::span<const std::int32_t> keys, int key_count) {
  Csr groups = sized_by(keys, key_count);
  std::vector<std::int32_t> next = groups.offsets;
  for (int i = 0; i < count_of(keys); ++i) groups.items[next[keys[i]]++] = i;
  return groups;
}

Csr transpose(const Csr& graph, int columns) {
  Csr result = sized_by(graph.items, columns);
  std::vector<std::int32_t> next = result.offsets;
  for (int row = 0; row < graph.rows(); ++row) {
    for (const int column : graph[row]) result.items[next[column]++] = row;
  }
  return result;
}

}  // namespace tetfem::detail
