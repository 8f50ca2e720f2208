#pragma once

#include <span>
#include <vector>

#include "kernels/contact/tree.hpp"

namespace tetfem::detail {

/// Its branches have no bounds yet. The root is the first.
struct TreeShape {
  std::vector<Branch> branches;
  std::vector<std::int32_t> level_starts;  // and one more
  std::vector<std::int32_t> order;         // per item of the tree, the caller's
};

/// By recursive bisection, with up to eight children a branch. Items of different `bodies`, which may move apart, share
/// only the highest branches. With none, all are of one.
[[nodiscard]] TreeShape build_tree(std::span<const Triple> centres, std::span<const std::int32_t> bodies = {});

}  // namespace tetfem::detail
