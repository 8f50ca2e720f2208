#include "mesh/merge.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace tetfem::testing {
namespace {

using ClusterLabels = std::vector<std::int32_t>;

ClusterLabels cluster_pair_by_pair(const std::vector<Vector>& nodes, const std::vector<bool>& chosen, double distance) {
  ClusterLabels lowest(nodes.size());
  std::iota(lowest.begin(), lowest.end(), 0);
  for (std::size_t a = 0; a < nodes.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      if (!chosen[a] || !chosen[b] || lowest[a] == lowest[b]) continue;
      const auto gap = [&](int axis) { return nodes[a][axis] - nodes[b][axis]; };
      if (std::hypot(gap(0), gap(1), gap(2)) >= distance) continue;
      const auto [kept, dropped] = std::minmax({lowest[a], lowest[b]});
      std::ranges::replace(lowest, dropped, kept);
    }
  }
  return lowest;
}

ClusterLabels cluster_every_node(const std::vector<Vector>& nodes, double distance) {
  return detail::find_coincident_nodes(nodes, std::vector<bool>(nodes.size(), true), distance);
}

TEST(CoincidentNodes, AgreeWithBruteForceAtAnyScaleAndOffset) {
  std::mt19937 random(5);
  for (const auto& [scale, offset] : {std::pair{1.0, 0.0}, {1e-298, 0.0}, {1e-3, -1e9}, {1e200, 0.0}}) {
    std::vector<Vector> nodes(300);
    std::vector<bool> chosen;
    for (Vector& node : nodes) {
      for (double& x : node) x = offset + scale * static_cast<double>(random()) / std::mt19937::max();
      chosen.push_back(random() % 8 != 0);
    }
    for (const double distance : {0.05 * scale, 0.12 * scale, 0.3 * scale}) {
      EXPECT_EQ(detail::find_coincident_nodes(nodes, chosen, distance), cluster_pair_by_pair(nodes, chosen, distance));
    }
  }
}

TEST(CoincidentNodes, MustBeStrictlyNearerThanTheDistance) {
  const std::vector<Vector> nodes{{6, 8, 0}, {0, 0, 0}, {3, 4, 0}};
  EXPECT_EQ(cluster_every_node(nodes, 5), (ClusterLabels{0, 1, 2}));
  EXPECT_EQ(cluster_every_node(nodes, std::nextafter(5.0, 6.0)), (ClusterLabels{0, 0, 0}));
}

TEST(CoincidentNodes, TakeATinyDistanceInALargeMesh) {
  const std::vector<Vector> nodes{{1e12, 0, 0}, {0, 0, 0}, {1e12, 0, 5e-301}, {0, 2e-300, 0}, {0, 0, 0}};
  EXPECT_EQ(cluster_every_node(nodes, 1e-300), (ClusterLabels{0, 1, 0, 3, 1}));
}

TEST(CoincidentNodes, MayBeNone) {
  EXPECT_TRUE(cluster_every_node({}, 1).empty());
  EXPECT_EQ(detail::find_coincident_nodes({{}, {}}, {false, false}, 1), (ClusterLabels{0, 1}));
}

TEST(CoincidentNodes, MayCrowdAtTwoPlacesJustOutOfReach) {
  std::vector<Vector> nodes;
  ClusterLabels expected;
  for (int node = 0; node < 30'000; ++node) {
    nodes.push_back(node % 3 == 0 ? Vector{0, 0, 0} : Vector{0.8, 0.61, 1e-9 * node});
    expected.push_back(node % 3 == 0 ? 0 : 1);
  }
  EXPECT_EQ(cluster_every_node(nodes, 1), expected);
}

}  // namespace
}  // namespace tetfem::testing
