#pragma once

#include <optional>
#include <vector>

#include "mesh/bisection.hpp"
#include "mesh/box_tree.hpp"
#include "meshing/arithmetic.hpp"

namespace tetfem::detail {

/// A tree of boxes round triangles, for nearest points and for rays.
class TriangleTree {
 public:
  explicit TriangleTree(std::vector<Facet> facets);

  [[nodiscard]] const std::vector<Facet>& facets() const { return facets_; }

  struct Nearest {
    Vec point;
    int facet;
    double distance;
  };
  /// Nothing if no triangle is within `reach`.
  [[nodiscard]] std::optional<Nearest> nearest(const Vec& point, double reach) const;

  /// Calls `visit(facet, t)` for each triangle through `from + t step`, with t between 0 and `end`, in no order.
  template <class Visit>
  void for_each_crossing(const Vec& from, const Vec& step, double end, Visit visit) const {
    const Vector origin = array_of(from);
    const Vector rate{1 / step.x, 1 / step.y, 1 / step.z};
    std::array<int, 32> stack{1};
    for (int height = 1; height > 0;) {
      const int branch = stack[--height];
      if (!is_on_ray(boxes_[branch], origin, rate, end)) continue;
      if (branch < leaves_) {
        stack[height++] = 2 * branch;
        stack[height++] = 2 * branch + 1;
        continue;
      }
      for (const PlacedItem& site : sites_of(branch - leaves_)) {
        const double t = crossing_of(facets_[site.id], from, step);
        if (t > 0 && t < end) visit(site.id, t);
      }
    }
  }

 private:
  [[nodiscard]] static bool is_on_ray(const Box& box, const Vector& origin, const Vector& rate, double end);
  /// Negative for a miss.
  [[nodiscard]] static double crossing_of(const Facet& facet, const Vec& from, const Vec& step);
  [[nodiscard]] std::span<const PlacedItem> sites_of(int leaf) const {
    const auto start = [&](int i) { return sites_.data() + leaf_start(std::ssize(sites_), leaves_, i); };
    return {start(leaf), start(leaf + 1)};
  }

  std::vector<Facet> facets_;
  std::vector<PlacedItem> sites_;
  int leaves_;              // a power of two
  std::vector<Box> boxes_;  // the root is 1, and k has the children 2k and 2k + 1
};

}  // namespace tetfem::detail
