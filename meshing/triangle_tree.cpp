#include "meshing/triangle_tree.hpp"

#include <bit>

#include "mesh/csr.hpp"

namespace tetfem::detail {
namespace {

double square_to_box(const Box& box, const Vector& point) {
  double square = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double gap = std::max(box.low[axis] - point[axis], point[axis] - box.high[axis]);
    square += gap * std::max(gap, 0.0);
  }
  return square;
}

}  // namespace

TriangleTree::TriangleTree(std::vector<Facet> facets)
    : facets_(std::move(facets)),
      sites_(facets_.size()),
      leaves_(static_cast<int>(std::bit_ceil(facets_.size() / 4 + 1))),
      boxes_(std::size_t{2} * leaves_, empty_box) {
  if (facets_.empty()) return;
  for (int i = 0; i < count_of(facets_); ++i) {
    const auto [x, y, z] = narrowed<float>(facets_[i].at({0, 1.0 / 3, 1.0 / 3}) - facets_[0].a);
    sites_[i] = {{x, y, z}, i};
  }
  bisect(sites_, leaves_);
  for (int leaf = 0; leaf < leaves_; ++leaf) {
    for (const PlacedItem& site : sites_of(leaf)) {
      const auto& [a, b, c] = facets_[site.id];
      for (const Vec& corner : {a, b, c}) extend(boxes_[leaves_ + leaf], {array_of(corner), array_of(corner)});
    }
  }
  for (int branch = 2 * leaves_ - 1; branch > 1; --branch) extend(boxes_[branch / 2], boxes_[branch]);
}

std::optional<TriangleTree::Nearest> TriangleTree::nearest(const Vec& point, double reach) const {
  const Vector at = array_of(point);
  Nearest best{{}, -1, reach * reach};
  std::array<std::pair<int, double>, 32> stack;  // a branch, and the square of its distance
  stack[0] = {1, square_to_box(boxes_[1], at)};
  for (int height = 1; height > 0;) {
    const auto [branch, square] = stack[--height];
    if (!(square < best.distance)) continue;
    if (branch < leaves_) {
      for (const int child : {2 * branch, 2 * branch + 1}) stack[height++] = {child, square_to_box(boxes_[child], at)};
      if (stack[height - 1].second > stack[height - 2].second) std::swap(stack[height - 1], stack[height - 2]);
      continue;
    }
    for (const PlacedItem& site : sites_of(branch - leaves_)) {
      const Facet& facet = facets_[site.id];
      const Vec foot = facet.at(facet.nearest_to(point));
      if (square_of(foot - point) < best.distance) best = {foot, site.id, square_of(foot - point)};
    }
  }
  if (best.facet < 0) return std::nullopt;
  best.distance = std::sqrt(best.distance);
  return best;
}

bool TriangleTree::is_on_ray(const Box& box, const Vector& origin, const Vector& rate, double end) {
  double start = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double low = (box.low[axis] - origin[axis]) * rate[axis];
    const double high = (box.high[axis] - origin[axis]) * rate[axis];
    start = std::max(start, std::min(low, high));
    end = std::min(end, std::max(low, high));
  }
  return start <= end * (1 + 1e-12) && box.low[0] != endless;
}

double TriangleTree::crossing_of(const Facet& facet, const Vec& from, const Vec& step) {
  const Vec a = facet.a - from;
  const Vec b = facet.b - from;
  const Vec c = facet.c - from;
  const Triple sides{dot(step, cross(b, c)), dot(step, cross(c, a)), dot(step, cross(a, b))};
  if (!Facet::are_inside(sides) && !Facet::are_inside(-sides)) return -1;
  return dot(a, cross(b, c)) / (sides.x + sides.y + sides.z);
}

}  // namespace tetfem::detail
