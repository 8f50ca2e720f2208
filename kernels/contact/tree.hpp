#pragma once

// A hierarchy of bounding boxes. solver/contact/tree_builder.hpp makes its shape, which never changes.

#include "kernels/tensor.hpp"

namespace tetfem::detail {

struct Bounds {
  Vec3<float> low, high;

  /// Wider than asked by more than float's rounding.
  static TETFEM_INLINE Bounds around(const Triple& centre, double radius) {
    const double r = radius + 2e-7 * (radius + magnitude(centre.x) + magnitude(centre.y) + magnitude(centre.z));
    return {narrowed<float>(centre - Triple{r, r, r}), narrowed<float>(centre + Triple{r, r, r})};
  }
  [[nodiscard]] TETFEM_INLINE Bounds with(const Bounds& other) const {
    return {{least(low.x, other.low.x), least(low.y, other.low.y), least(low.z, other.low.z)},
            {most(high.x, other.high.x), most(high.y, other.high.y), most(high.z, other.high.z)}};
  }
  [[nodiscard]] TETFEM_INLINE bool meets(const Bounds& other) const {
    const float apart = most(most(most(low.x - other.high.x, other.low.x - high.x),
                                  most(low.y - other.high.y, other.low.y - high.y)),
                             most(low.z - other.high.z, other.low.z - high.z));
    return apart <= 0;
  }
  [[nodiscard]] TETFEM_INLINE Triple centre() const { return 0.5 * (widened(low) + widened(high)); }
  [[nodiscard]] TETFEM_INLINE double radius() const { return 0.5 * norm_of(widened(high) - widened(low)); }
};

/// Its children are consecutive, and their items rise. A leaf has no children, and one item.
struct Branch {
  static constexpr int most_depth = 24;

  Bounds bounds;
  std::int32_t first_child, end_child;
  std::int32_t last_item;

  [[nodiscard]] TETFEM_INLINE bool is_leaf() const { return first_child == end_child; }
};

TETFEM_INLINE Bounds bounds_of_children(const Branch* tree, const Branch& branch) {
  Bounds all = tree[branch.first_child].bounds;
  for (int child = branch.first_child + 1; child < branch.end_child; ++child) all = all.with(tree[child].bounds);
  return all;
}

/// Visits the items whose bounds meet the query's, in branches that `matter`.
template <class Matters, class Visit>
TETFEM_INLINE void for_each_meeting(const Branch* tree, int root, const Bounds& query, Matters matters, Visit visit) {
  int nexts[Branch::most_depth];
  int ends[Branch::most_depth];
  int depth = 0;
  int next = root;
  int end = root + 1;
  while (next < end || depth > 0) {
    if (next == end) {
      next = nexts[--depth];
      end = ends[depth];
      continue;
    }
    const Branch& branch = tree[next++];
    if (!branch.bounds.meets(query) || !matters(next - 1)) continue;
    if (branch.is_leaf()) {
      visit(branch.last_item);
      continue;
    }
    nexts[depth] = next;
    ends[depth++] = end;
    next = branch.first_child;
    end = branch.end_child;
  }
}

}  // namespace tetfem::detail
