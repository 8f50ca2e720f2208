#include "mesh/bisection.hpp"

#include <algorithm>
#include <vector>

#include "mesh/csr.hpp"
#include "mesh/parallel.hpp"

namespace tetfem::detail {
namespace {

int longest_axis(std::span<const PlacedItem> sites) {
  Position low = sites.front().position;
  Position high = low;
  for (const PlacedItem& site : sites) {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], site.position[axis]);
      high[axis] = std::max(high[axis], site.position[axis]);
    }
  }
  const Position extent{high[0] - low[0], high[1] - low[1], high[2] - low[2]};
  return static_cast<int>(std::ranges::max_element(extent) - extent.begin());
}

// Moves the `left_count` lowest sites along the longest axis to the front.
void split(std::span<PlacedItem> sites, int left_count) {
  if (sites.empty()) return;
  const int axis = longest_axis(sites);
  std::nth_element(
      sites.begin(), sites.begin() + left_count, sites.end(), [axis](const PlacedItem& a, const PlacedItem& b) {
        // Ties are common in regular grids; ordering them keeps the cut smooth.
        return a.position[axis] != b.position[axis] ? a.position[axis] < b.position[axis] : a.position < b.position;
      });
}

}  // namespace

void bisect(std::span<PlacedItem> sites, int leaves) {
  const auto start = [&](int leaf) { return leaf_start(count_of(sites), leaves, leaf); };
  // One level of the tree at a time. A branch holds the leaves from one cut to the next.
  for (std::vector<int> cuts{0, leaves}; count_of(cuts) <= leaves;) {
    const int branches = count_of(cuts) - 1;
    const auto middle = [&](int branch) { return (cuts[branch] + cuts[branch + 1]) / 2; };
    const std::int64_t grain = 1 + std::int64_t{light_work} * branches / (count_of(sites) + 1);
    parallel_for(branches, grain, [&](int branch) {
      const int first = start(cuts[branch]);
      if (middle(branch) == cuts[branch]) return;
      split(sites.subspan(first, start(cuts[branch + 1]) - first), start(middle(branch)) - first);
    });
    std::vector<int> finer{0};
    for (int branch = 0; branch < branches; ++branch) {
      if (middle(branch) > cuts[branch]) finer.push_back(middle(branch));
      finer.push_back(cuts[branch + 1]);
    }
    cuts = std::move(finer);
  }
}

}  // namespace tetfem::detail
