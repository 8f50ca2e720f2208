#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace tetfem::detail {

/// Each set goes by its lowest item.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count) : parents_(count) { std::iota(parents_.begin(), parents_.end(), 0); }

  [[nodiscard]] int root_of(int item) {
    while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
    return item;
  }

  void join(int a, int b) {
    a = root_of(a);
    b = root_of(b);
    parents_[std::max(a, b)] = std::min(a, b);
  }

  /// Of every item.
  [[nodiscard]] std::vector<int> roots() && {
    for (int& above : parents_) above = parents_[above];  // no parent is above its child
    return std::move(parents_);
  }

 private:
  std::vector<int> parents_;
};

}  // namespace tetfem::detail
