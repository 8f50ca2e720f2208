#include "mesh/quality.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace tetfem::testing {
namespace {

TEST(Quality, RanksARegularTetrahedronACornerAndASliverAndSkipsAFlatOne) {
  const TetMesh mesh{{{0, 0, 0}, {1, 1, 0}, {1, 0, 1}, {0, 1, 1}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0.25, 0.25, 0.01}},
                     {{0, 4, 1, 5}, {0, 1, 2, 3}, {0, 4, 5, 7}, {0, 5, 4, 6}}};
  const detail::MeshQuality quality = detail::measure_quality(mesh);
  EXPECT_NEAR(quality.least_altitude, 0.01, 1e-15);
  EXPECT_NEAR(quality.median_altitude, 1 / std::sqrt(3), 1e-15);
  EXPECT_NEAR(quality.least_shape, 0.01 * std::sqrt(3) / 2, 1e-15);
  EXPECT_NEAR(quality.median_shape, 0.5, 1e-15);
  EXPECT_EQ(quality.slivers, 1);
  EXPECT_EQ(quality.worst_element, 2);
  EXPECT_NEAR(detail::measure_quality({mesh.nodes, {mesh.tets[1]}}).least_shape, 1, 1e-15);
}

}  // namespace
}  // namespace tetfem::testing
