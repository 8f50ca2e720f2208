#include "solver/contact/tool_surface.hpp"

#include <set>

#include "mesh/csr.hpp"

namespace tetfem::detail {
namespace {

// Between the normals of two triangles, in radians.
constexpr double least_bend = 0.01;
constexpr double sharp_bend = 0.5;

struct SurfaceSample {
  double sharpness;
  Vec point, outward;
};

double angle_between(const Vec& a, const Vec& b) { return std::atan2(length_of(cross(a, b)), dot(a, b)); }

// The sharpest in each cube of that size.
void add_thinned(std::vector<SurfaceSample> samples, double spacing, std::vector<ToolFeature>& features) {
  std::ranges::sort(samples, {}, [](const SurfaceSample& it) { return std::pair(-it.sharpness, array_of(it.point)); });
  std::set<Vector> taken;
  for (const auto& [sharpness, point, outward] : samples) {
    const Vec at = (1 / spacing) * point;
    if (taken.insert({std::round(at.x), std::round(at.y), std::round(at.z)}).second)
      features.push_back({point, point, outward, 0, 0});
  }
}

}  // namespace

ToolSurface::ToolSurface(const TriangleMesh& surface, const DistanceGrid& distances) {
  std::vector<Vector> welded = surface.vertices;
  make_rising(welded);
  std::ranges::transform(welded, std::back_inserter(vertices_), vec_of);
  std::map<std::pair<int, int>, int> turns;  // per edge: its uses one way, less those the other way
  double volume = 0;
  for (Corners triangle : surface.triangles) {
    for (std::int32_t& corner : triangle)
      corner = static_cast<int>(std::ranges::lower_bound(welded, surface.vertices[corner]) - welded.begin());
    const auto [a, b, c] = triangle;
    for (const auto& [from, to] : {std::pair(a, b), std::pair(b, c), std::pair(c, a)})
      turns[std::minmax(from, to)] += from < to ? 1 : from > to ? -1 : 0;
    const Vec area = cross(vertices_[b] - vertices_[a], vertices_[c] - vertices_[a]);
    volume += dot(vertices_[a] - vertices_[0], area);
    if (length_of(area) > 0) triangles_.push_back(triangle);
  }
  const bool are_alike = std::ranges::all_of(turns, [](const auto& edge) { return edge.second == 0; });
  for (Corners& triangle : triangles_) {
    const Vec centre = (1.0 / 3) * (vertices_[triangle[0]] + vertices_[triangle[1]] + vertices_[triangle[2]]);
    if ((are_alike ? volume : dot(distance_in_grid(distances, centre).normal, normal_of(triangle))) < 0)
      std::swap(triangle[1], triangle[2]);
    std::rotate(triangle.begin(), std::ranges::min_element(triangle), triangle.end());
  }
  std::ranges::sort(triangles_);
}

Vec ToolSurface::normal_of(const Corners& triangle) const {
  return unit_along(
      cross(vertices_[triangle[1]] - vertices_[triangle[0]], vertices_[triangle[2]] - vertices_[triangle[0]]));
}

std::vector<ToolFeature> ToolSurface::features(double spacing, double rounding) const {
  std::map<std::pair<int, int>, Vec> left_of;  // the normal beside each directed edge
  std::vector<Vec> outward(vertices_.size());
  for (const Corners& triangle : triangles_) {
    for (int k = 0; k < 3; ++k) {
      const Vec& at = vertices_[triangle[k]];
      left_of[{triangle[k], triangle[(k + 1) % 3]}] = normal_of(triangle);
      outward[triangle[k]] = outward[triangle[k]] + angle_between(vertices_[triangle[(k + 1) % 3]] - at,
                                                                  vertices_[triangle[(k + 2) % 3]] - at) *
                                                        normal_of(triangle);
    }
  }
  std::vector<double> sharpness(vertices_.size());
  for (const auto& [edge, normal] : left_of)
    sharpness[edge.first] = std::max(sharpness[edge.first], angle_between(normal, outward[edge.first]));
  const auto sunk = [&](const Vec& point, const Vec& normal, double lean) {
    return point - (rounding / std::max(std::cos(lean), 0.5)) * unit(normal);
  };

  std::vector<ToolFeature> found;
  std::vector<SurfaceSample> samples;
  for (const auto& [edge, normal] : left_of) {
    const auto [a, b] = edge;
    const auto other = left_of.find({b, a});
    if (a > b || other == left_of.end()) continue;
    const Vec along = vertices_[b] - vertices_[a];
    const double bend = angle_between(normal, other->second);
    if (bend < least_bend || dot(cross(normal, other->second), along) < 0) continue;
    for (const int end : {a, b})
      samples.push_back({sharpness[end], sunk(vertices_[end], outward[end], sharpness[end]), unit(outward[end])});
    const Vec mean = normal + other->second;
    if (bend > sharp_bend && length_of(along) > spacing) {
      const Vec from = sunk(vertices_[a], mean, bend / 2);
      found.push_back({from + rounding * unit(along), from + along - rounding * unit(along), unit(mean), 0, 1});
      continue;
    }
    const int pieces = static_cast<int>(std::ceil(length_of(along) / spacing));
    for (int i = 1; i < pieces; ++i)
      samples.push_back({bend / 2, sunk(vertices_[a] + (1.0 * i / pieces) * along, mean, bend / 2), unit(mean)});
  }
  add_thinned(std::move(samples), spacing, found);
  return found;
}

// Summed over the tetrahedra from one vertex to each triangle.
ToolSurface::Moments ToolSurface::moments() const {
  double volume = 0;
  Vec first{};
  Matrix second{};
  for (const Corners& triangle : triangles_) {
    const Matrix corners{vertices_[triangle[0]] - vertices_[0], vertices_[triangle[1]] - vertices_[0],
                         vertices_[triangle[2]] - vertices_[0]};
    const double own = determinant(corners) / 6;
    const Vec sum = corners.x + corners.y + corners.z;
    volume += own;
    first = first + (own / 4) * sum;
    second = second + (own / 20) * add_outer(product_of(transposed(corners), corners), sum, sum);
  }
  const Vec centre = (1 / volume) * first;
  return {vertices_[0] + centre, add_outer((1 / volume) * second, -centre, centre)};
}

}  // namespace tetfem::detail
