#include "mesh/quality.hpp"

#include <algorithm>
#include <cmath>

#include "mesh/csr.hpp"
#include "mesh/geometry.hpp"
#include "mesh/parallel.hpp"
#include "mesh/repair.hpp"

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

MeshQuality measure_quality(const TetMesh& mesh) {
  const std::vector<double> volumes = solid_volumes(mesh);
  std::vector<std::int32_t> solid;
  for (int tet = 0; tet < count_of(volumes); ++tet) {
    if (volumes[tet] != 0) solid.push_back(tet);
  }
  std::vector<double> altitudes(solid.size());
  std::vector<double> shapes(solid.size());
  parallel_for(count_of(solid), light_work, [&](int i) {
    const Tet& tet = mesh.tets[solid[i]];
    altitudes[i] = 3 * std::abs(volumes[solid[i]]) / largest_face_area(mesh.nodes, tet);
    shapes[i] = std::sqrt(1.5) * altitudes[i] / longest_edge(mesh.nodes, tet);
  });

  const auto worst = std::ranges::min_element(shapes);
  MeshQuality quality{.least_shape = *worst,
                      .least_altitude = std::ranges::min(altitudes),
                      .slivers = std::ranges::count_if(shapes, [](double shape) { return shape < sliver_shape; }),
                      .worst_element = solid[worst - shapes.begin()]};
  quality.median_shape = median(shapes);
  quality.median_altitude = median(altitudes);
  return quality;
}

}  // namespace tetfem::detail
