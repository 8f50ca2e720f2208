#include "mesh/merge.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "mesh/bisection.hpp"
#include "mesh/csr.hpp"
#include "mesh/disjoint_sets.hpp"
#include "mesh/parallel.hpp"

namespace tetfem::detail {
namespace {

// A k-d tree, walked against itself. Unlike a grid it has no cell numbers to overflow when the distance is tiny, and
// unlike `bisect` it keeps every digit. The root is branch 1, and branch k has the children 2k and 2k + 1.
class NodeClusters {
 public:
  NodeClusters(const std::vector<Vector>& nodes, const std::vector<bool>& chosen, double distance)
      : scale_(std::ldexp(1.0, -std::clamp(std::ilogb(distance), -1000, 1000))),
        scaled_distance_(distance * scale_),
        clusters_(nodes.size()) {
    sites_.reserve(std::count(chosen.begin(), chosen.end(), true));
    for (int node = 0; node < count_of(nodes); ++node) {
      if (chosen[node]) sites_.push_back({nodes[node], node});
    }
    if (sites_.empty()) return;
    leaves_ = static_cast<int>(std::bit_ceil(sites_.size() / leaf_size + 1));
    boxes_.resize(std::size_t{2} * leaves_);
    joined_.resize(boxes_.size());
    for (int level = 1; level <= leaves_; level *= 2) {
      const std::int64_t grain = 1 + std::int64_t{light_work} * level / count_of(sites_);
      parallel_for(level, grain, [&](int i) { split(level + i); });
    }
    join_within(1);
  }

  [[nodiscard]] std::vector<std::int32_t> lowest_nodes() && { return std::move(clusters_).roots(); }

 private:
  struct Site {
    Vector position;
    std::int32_t node;
  };
  static constexpr int leaf_size = 12;

  std::span<Site> sites_of(int branch) {
    const int level = static_cast<int>(std::bit_floor(static_cast<unsigned>(branch)));
    const auto start = [&](int i) { return sites_.begin() + leaf_start(count_of(sites_), level, i - level); };
    return {start(branch), start(branch + 1)};
  }

  [[nodiscard]] Vector extent_of(int branch) const {
    const auto& [low, high] = boxes_[branch];
    return {high[0] - low[0], high[1] - low[1], high[2] - low[2]};
  }

  void split(int branch) {
    const std::span<Site> sites = sites_of(branch);
    Box box{sites[0].position, sites[0].position};
    for (const Site& site : sites) {
      for (int axis = 0; axis < 3; ++axis) {
        box.low[axis] = std::min(box.low[axis], site.position[axis]);
        box.high[axis] = std::max(box.high[axis], site.position[axis]);
      }
    }
    boxes_[branch] = box;
    if (branch >= leaves_) return;
    const Vector extent = extent_of(branch);
    const auto axis = std::ranges::max_element(extent) - extent.begin();
    std::nth_element(sites.begin(), sites.begin() + count_of(sites_of(2 * branch)), sites.end(),
                     [axis](const Site& a, const Site& b) { return a.position[axis] < b.position[axis]; });
  }

  [[nodiscard]] bool near(const Box& a, const Box& b) const {
    double square = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double gap = scale_ * std::max(a.low[axis] - b.high[axis], b.low[axis] - a.high[axis]);
      if (gap >= scaled_distance_) return false;
      if (gap > 0) square += gap * gap;
    }
    return std::sqrt(square) < scaled_distance_;
  }

  void join(const Site& site, std::span<const Site> others) {
    for (const Site& other : others) {
      if (near({site.position, site.position}, {other.position, other.position})) clusters_.join(site.node, other.node);
    }
  }

  // Keeps many nodes at one place from being compared pair by pair.
  bool one_cluster(int a, int b) {
    return joined_[a] && joined_[b] && clusters_.root_of(sites_of(a)[0].node) == clusters_.root_of(sites_of(b)[0].node);
  }

  void join_between(int a, int b) {
    if (!near(boxes_[a], boxes_[b]) || one_cluster(a, b)) return;
    if (a >= leaves_ && b >= leaves_) {
      for (const Site& site : sites_of(a)) {
        if (near({site.position, site.position}, boxes_[b])) join(site, sites_of(b));
      }
      return;
    }
    const auto width = [&](int branch) { return branch < leaves_ ? std::ranges::max(extent_of(branch)) : -1; };
    if (width(a) < width(b)) std::swap(a, b);
    join_between(2 * a, b);
    join_between(2 * a + 1, b);
  }

  void join_within(int branch) {
    if (branch >= leaves_) {
      const std::span<const Site> sites = sites_of(branch);
      for (int i = 1; i < count_of(sites); ++i) join(sites[i], sites.first(i));
      const int root = clusters_.root_of(sites[0].node);
      joined_[branch] =
          std::ranges::all_of(sites, [&](const Site& site) { return clusters_.root_of(site.node) == root; });
      return;
    }
    join_within(2 * branch);
    join_within(2 * branch + 1);
    join_between(2 * branch, 2 * branch + 1);
    joined_[branch] = one_cluster(2 * branch, 2 * branch + 1);
  }

  double scale_;  // a power of two, so exact, that keeps squares near the distance's from underflowing
  double scaled_distance_;
  DisjointSets clusters_;  // of nodes
  std::vector<Site> sites_;
  int leaves_ = 0;
  std::vector<Box> boxes_;    // per branch
  std::vector<bool> joined_;  // per branch, whether its nodes are known to be in one cluster
};

}  // namespace

std::vector<std::int32_t> find_coincident_nodes(const std::vector<Vector>& nodes, const std::vector<bool>& chosen,
                                                double distance) {
  return NodeClusters(nodes, chosen, distance).lowest_nodes();
}

}  // namespace tetfem::detail
