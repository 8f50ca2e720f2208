#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "tetfem/mesh.hpp"

namespace tetfem::detail {

template <class Container>
[[nodiscard]] int count_of(const Container& items) {
  return static_cast<int>(items.size());
}

/// Sorts, and drops repeats.
template <class T>
void make_rising(std::vector<T>& items) {
  if (!std::is_sorted(items.begin(), items.end())) std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

/// For each of `count` items, whether it is among the `members`.
[[nodiscard]] inline std::vector<bool> mask_of(std::span<const std::int32_t> members, std::size_t count) {
  std::vector<bool> mask(count);
  for (const int member : members) mask[member] = true;
  return mask;
}

/// Compressed rows of indices: the one type for every graph and incidence list.
struct Csr {
  std::vector<std::int32_t> offsets{0};  // [rows + 1]
  std::vector<std::int32_t> items;

  [[nodiscard]] int rows() const { return count_of(offsets) - 1; }
  [[nodiscard]] std::span<const std::int32_t> operator[](int row) const {
    return {items.data() + offsets[row], items.data() + offsets[row + 1]};
  }
  /// Ends the row that the items added since the last call make up.
  void close_row() { offsets.push_back(count_of(items)); }
};

/// One row for each tetrahedron: its nodes.
[[nodiscard]] Csr rows_of(std::span<const Tet> tets);

/// Row k lists, in rising order, the positions in `keys` that hold k.
[[nodiscard]] Csr group_by_key(std::span<const std::int32_t> keys, int key_count);

/// Row k lists, in rising order, the rows of `graph` that hold k.
[[nodiscard]] Csr transpose(const Csr& graph, int columns);

}  // namespace tetfem::detail
