#include "mesh/quality.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "mesh/csr.hpp"
#include "mesh/geometry.hpp"
#include "mesh/parallel.hpp"
#include "mesh/repair.hpp"
#include "mesh/surface.hpp"

namespace tetfem::detail {
namespace {

double largest_face_area(const std::vector<Vector>& nodes, const Tet& tet) {
  double largest = 0;
  for (int face = 0; face < 4; ++face) {
    const auto edge = [&](int to, int axis) { return nodes[tet[(face + to) % 4]][axis] - nodes[tet[face]][axis]; };
    const auto normal = [&](int i, int j) { return edge(1, i) * edge(2, j) - edge(1, j) * edge(2, i); };
    largest = std::max(largest, std::hypot(normal(1, 2), normal(2, 0), normal(0, 1)) / 2);
  }
  return largest;
}

double median(std::vector<double>& values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

}  // namespace

std::array<double, 2> dihedral_range(const std::array<Vector, 4>& corners) {
  std::array<Vector, 4> normals;
  for (int face = 0; face < 4; ++face) {
    const auto [a, b, c] = face_corners[face];
    const Vector area = cross(minus(corners[b], corners[a]), minus(corners[c], corners[a]));
    normals[face] = along({}, 1 / norm(area), area);
  }
  double least = 1;
  double most = -1;
  for (int face = 1; face < 4; ++face) {
    for (int other = 0; other < face; ++other) {
      least = std::min(least, -dot(normals[face], normals[other]));
      most = std::max(most, -dot(normals[face], normals[other]));
    }
  }
  const auto degrees = [](double cosine) { return std::acos(std::clamp(cosine, -1.0, 1.0)) * 180 / std::numbers::pi; };
  return {degrees(most), degrees(least)};
}

MeshQuality measure_quality(const TetMesh& mesh) {
  const std::vector<double> volumes = solid_volumes(mesh);
  std::vector<std::int32_t> solid;
  for (int tet = 0; tet < count_of(volumes); ++tet) {
    if (volumes[tet] != 0) solid.push_back(tet);
  }
  std::vector<double> altitudes(solid.size());
  std::vector<double> shapes(solid.size());
  std::vector<std::array<double, 2>> angles(solid.size());
  parallel_for(count_of(solid), light_work, [&](int i) {
    const Tet& tet = mesh.tets[solid[i]];
    altitudes[i] = 3 * std::abs(volumes[solid[i]]) / largest_face_area(mesh.nodes, tet);
    shapes[i] = std::sqrt(1.5) * altitudes[i] / longest_edge(mesh.nodes, tet);
    angles[i] = dihedral_range({mesh.nodes[tet[0]], mesh.nodes[tet[1]], mesh.nodes[tet[2]], mesh.nodes[tet[3]]});
  });

  const auto worst = std::ranges::min_element(shapes);
  MeshQuality quality{.least_shape = *worst,
                      .least_altitude = std::ranges::min(altitudes),
                      .slivers = std::ranges::count_if(shapes, [](double shape) { return shape < sliver_shape; }),
                      .worst_element = solid[worst - shapes.begin()],
                      .least_dihedral = std::ranges::min(angles)[0],
                      .greatest_dihedral = std::ranges::max(angles, {}, [](const auto& range) { return range[1]; })[1]};
  quality.median_shape = median(shapes);
  quality.median_altitude = median(altitudes);
  return quality;
}

}  // namespace tetfem::detail
