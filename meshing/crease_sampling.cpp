#include "meshing/crease_sampling.hpp"

#include "mesh/parallel.hpp"
#include "meshing/creases.hpp"

namespace tetfem::detail {
namespace {

// In units of the mesh size.
constexpr double least_corner_gap = 0.3;
constexpr double least_crease_gap = 0.22;

bool is_loop(const Polyline& line) { return square_of(line.front() - line.back()) == 0; }

// Not the short ones, nor those among many corners, which are a scan's noise or the steps of its voxels.
std::vector<const Polyline*> creases_to_keep(const Domain& domain) {
  PointSet corners;
  for (const Polyline& crease : domain.creases()) {
    for (const Vec& end : {crease.front(), crease.back()}) {
      if (!corners.has_near(end, 1e-6)) corners.add(end);
    }
  }
  std::vector<const Polyline*> kept;
  for (const Polyline& crease : domain.creases()) {
    const double length = length_of_line(crease);
    if (crease.size() > 1 && length < (is_loop(crease) ? 1.5 : 0.5)) continue;
    int near = 0;
    corners.for_each_near(point_along(crease, length / 2), 1.2, [&](int /*corner*/) { ++near; });
    if (near <= 10) kept.push_back(&crease);
  }
  return kept;
}

// The outer faces that meet at a crease, as probes all round it find them.
std::vector<SurfacePoint> sides_of_crease(const Domain& domain, const Vec& point) {
  constexpr double radius = 0.01;
  constexpr int probes = 24;
  std::vector<SurfacePoint> sides;
  for (int probe = 0; probe < probes; ++probe) {
    const double height = (2.0 * probe + 1) / probes - 1;
    const double ring = std::sqrt(1 - height * height);
    const Vec from = point + radius * Vec{ring * std::cos(2.4 * probe), ring * std::sin(2.4 * probe), height};
    const auto foot = domain.surface().nearest(from, radius);
    if (!foot) continue;
    const Vec normal = domain.normal_of(foot->facet);
    const bool is_in_face = std::abs(dot(normal, from - foot->point)) > 0.99 * foot->distance;
    const auto is_known = [&](const SurfacePoint& side) { return std::abs(dot(side.normal, normal)) > 0.9; };
    if (!is_in_face || std::ranges::any_of(sides, is_known)) continue;
    if (const auto side = domain.surface_point(foot->point, foot->facet); side && side->regions[0] == 0)
      sides.push_back(*side);
  }
  return sides;
}

}  // namespace

std::vector<SurfacePoint> convex_sides_at(const Domain& domain, const Vec& point) {
  std::vector<SurfacePoint> sides = sides_of_crease(domain, point);
  for (const SurfacePoint& side : sides) {
    const auto is_concave = [&](const SurfacePoint& other) {
      return dot(side.normal - other.normal, side.position - other.position) > 0;
    };
    if (std::ranges::any_of(sides, is_concave)) return {};
  }
  return sides;
}

bool face_each_other(std::span<const SurfacePoint> some, std::span<const SurfacePoint> others) {
  return std::ranges::any_of(some, [&](const SurfacePoint& one) {
    return std::ranges::any_of(others, [&](const SurfacePoint& other) { return one.faces(other); });
  });
}

CreasePoints::CreasePoints(const Domain& domain, PointSet points)
    : points_(std::move(points)), sides_(points_.points().size()) {
  parallel_for(count_of(sides_), 64,
               [&](int index) { sides_[index] = convex_sides_at(domain, points_.points()[index]); });
}

bool CreasePoints::surely_crowd(const Vec& position, double reach) const {
  bool crowds = false;
  points_.for_each_near(position, reach, [&](int index) { crowds |= sides_[index].empty(); });
  return crowds;
}

std::vector<Vec> CreasePoints::beside(const SurfacePoint& sample, double reach) const {
  std::vector<Vec> near;
  points_.for_each_near(sample.position, reach, [&](int index) {
    if (!face_each_other(sides_[index], {&sample, 1})) near.push_back(points()[index]);
  });
  return near;
}

// The longer crease wins where two are too near each other, unless a slit lies between them.
PointSet sample_creases(const Domain& domain, std::map<NodePair, Vec>& middles) {
  const auto rival_of = [&](const Vec& point, const PointSet& others, double reach) {
    const int nearest = others.index_near(point, reach);
    if (nearest < 0) return -1;
    return face_each_other(convex_sides_at(domain, point), convex_sides_at(domain, others.points()[nearest])) ? -1
                                                                                                              : nearest;
  };
  const std::vector<const Polyline*> creases = creases_to_keep(domain);
  PointSet nodes;
  const auto corner_at = [&](const Vec& point) {
    const int rival = rival_of(point, nodes, least_corner_gap);
    return rival < 0 ? nodes.add(point) : rival;
  };
  std::vector<NodePair> ends;
  ends.reserve(creases.size());
  for (const Polyline* crease : creases) ends.push_back({corner_at(crease->front()), corner_at(crease->back())});
  PointSet traces;  // close together, along the creases so far
  for (int index = 0; index < count_of(creases); ++index) {
    const Polyline& crease = *creases[index];
    const double length = length_of_line(crease);
    const int parts = std::max(static_cast<int>(std::lround(length)),
                               is_loop(crease) ? std::min(6, static_cast<int>(length / 0.5)) : 1);
    for (int part = 1, last = ends[index][0]; part <= parts; ++part) {
      const Vec point = point_along(crease, length * part / parts);
      const bool is_clear =
          rival_of(point, nodes, least_corner_gap) < 0 && rival_of(point, traces, least_crease_gap) < 0;
      const int node = part == parts ? ends[index][1] : (is_clear ? nodes.add(point) : -1);
      if (std::min(last, node) >= 0 && last != node)
        middles[{std::min(last, node), std::max(last, node)}] = point_along(crease, length * (part - 0.5) / parts);
      last = node;
    }
    for (int step = 0; step < 16 * parts; ++step) traces.add(point_along(crease, length * step / (16 * parts)));
  }
  return nodes;
}

}  // namespace tetfem::detail
