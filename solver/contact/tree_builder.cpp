#include "solver/contact/tree_builder.hpp"

#include "mesh/bisection.hpp"
#include "mesh/csr.hpp"
#include "solver/common/assert.hpp"

namespace tetfem::detail {
namespace {

// What a branch covers.
struct TreeRange {
  int first_body, end_body;  // among the placed bodies
  int first_item, end_item;
};

// As few as leave each child a full subtree.
int children_for(int count) {
  int each = 1;
  while (each * Branch::most_children < count) each *= Branch::most_children;
  return (count + each - 1) / each;
}

PlacedItem placed_at(const Triple& centre, int id) {
  const Vec3<float> at = narrowed<float>(centre);
  return {{at.x, at.y, at.z}, id};
}

class TreeBuilder {
 public:
  TreeBuilder(std::span<const Triple> centres, std::span<const std::int32_t> bodies)
      : centres_(centres), items_(centres.size()) {
    const std::vector<std::int32_t> one(bodies.empty() ? centres.size() : 0);
    of_body_ = bodies.empty() ? group_by_key(one, 1) : group_by_key(bodies, std::ranges::max(bodies) + 1);
    for (int body = 0; body < of_body_.rows(); ++body) {
      Triple sum{};
      for (const int item : of_body_[body]) sum = sum + centres[item];
      if (!of_body_[body].empty()) bodies_.push_back(placed_at((1.0 / count_of(of_body_[body])) * sum, body));
    }
  }

  TreeShape build() && {
    TreeShape shape;
    add_bodies(0, count_of(bodies_), 0);
    for (int branch = 0, level_end = 0; branch < count_of(ranges_); ++branch) {
      if (branch == level_end) {
        shape.level_starts.push_back(branch);
        level_end = count_of(ranges_);
      }
      const int first_child = count_of(ranges_);
      split(TreeRange{ranges_[branch]});
      shape.branches.push_back({{}, first_child, count_of(ranges_), ranges_[branch].end_item - 1});
    }
    assert_that(count_of(shape.level_starts) < Branch::most_depth, "a tree's depth fits the stack of a query");
    shape.level_starts.push_back(count_of(ranges_));
    for (const PlacedItem& item : items_) shape.order.push_back(item.id);
    return shape;
  }

 private:
  // Returns the end of its items.
  int add_bodies(int first, int end, int first_item) {
    int end_item = first_item;
    for (int body = first; body < end; ++body) {
      for (const int item : of_body_[bodies_[body].id]) items_[end_item++] = placed_at(centres_[item], item);
    }
    ranges_.push_back({first, end, first_item, end_item});
    return end_item;
  }

  void split(const TreeRange& range) {
    const bool by_bodies = range.end_body - range.first_body > 1;
    const int first = by_bodies ? range.first_body : range.first_item;
    const int count = (by_bodies ? range.end_body : range.end_item) - first;
    if (count == 1) return;
    const int children = children_for(count);
    bisect(std::span(by_bodies ? bodies_ : items_).subspan(first, count), children);
    for (int child = 0, item = range.first_item; child < children; ++child) {
      const int from = first + leaf_start(count, children, child);
      const int to = first + leaf_start(count, children, child + 1);
      if (by_bodies) {
        item = add_bodies(from, to, item);
      } else {
        ranges_.push_back({range.first_body, range.end_body, from, to});
      }
    }
  }

  std::span<const Triple> centres_;
  Csr of_body_;
  std::vector<PlacedItem> bodies_, items_;
  std::vector<TreeRange> ranges_;  // per branch
};

}  // namespace

TreeShape build_tree(std::span<const Triple> centres, std::span<const std::int32_t> bodies) {
  return centres.empty() ? TreeShape{{}, {0}, {}} : TreeBuilder(centres, bodies).build();
}

}  // namespace tetfem::detail
