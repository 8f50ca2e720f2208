#include "mesh/cavity.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <span>

#include "mesh/generators.hpp"
#include "mesh/geometry.hpp"

namespace tetfem::testing {
namespace {

using detail::PointPlace;
using CavityVoxel = std::array<int, 3>;

CavityVoxel cavity_voxel(int side, int cell) { return {cell % side, cell / side % side, cell / side / side}; }

// The unit voxels of a cube for which `solid` is true.
template <class Solid>
TetMesh cavity_voxels(int side, Solid solid) {
  const TetMesh box = detail::make_box({side, side, side}, {1.0 * side, 1.0 * side, 1.0 * side});
  TetMesh mesh{box.nodes, {}};
  for (int tet = 0; tet < std::ssize(box.tets); ++tet) {
    if (solid(cavity_voxel(side, tet / 6))) mesh.tets.push_back(box.tets[tet]);
  }
  return mesh;
}

// 0 for the middle voxel of a cube, 1 for the layer round it, and so on.
int cavity_layer(int side, const CavityVoxel& at) {
  return std::max({std::abs(at[0] - side / 2), std::abs(at[1] - side / 2), std::abs(at[2] - side / 2)});
}

// A wall of voxel faces has two triangles to a unit of area.
void expect_cavity(const TetMesh& mesh, const Vector& point, int area, double volume) {
  SCOPED_TRACE(::testing::PrintToString(point));
  const detail::CavityWall wall = detail::find_cavity(mesh, point);
  ASSERT_EQ(wall.place, PointPlace::cavity);
  EXPECT_EQ(std::ssize(wall.faces), 2 * area);
  double enclosed = 0;
  for (const auto& [a, b, c] : wall.faces) enclosed += detail::signed_volume(mesh.nodes, {a, b, c, 0});
  EXPECT_NEAR(enclosed, volume, 1e-6);
}

void expect_no_cavity(const TetMesh& mesh, const Vector& point, PointPlace place) {
  const detail::CavityWall wall = detail::find_cavity(mesh, point);
  EXPECT_EQ(wall.place, place) << ::testing::PrintToString(point);
  EXPECT_TRUE(wall.faces.empty());
}

TEST(FindCavity, TakesIslandsButNotWhatIsNestedInThem) {
  const TetMesh mesh = cavity_voxels(9, [](const CavityVoxel& at) { return cavity_layer(9, at) % 2 == 0; });
  expect_cavity(mesh, {1.5, 2, 2}, 6 * (49 + 25), 343 - 125);
  expect_cavity(mesh, {3.5, 4, 4}, 6 * (9 + 1), 27 - 1);
  expect_no_cavity(mesh, {4.5, 4.5, 4.5}, PointPlace::solid);
  expect_no_cavity(mesh, {0.5, 1, 1}, PointPlace::solid);
  expect_no_cavity(mesh, {-1, 1, 1}, PointPlace::outside);
}

TEST(FindCavity, CountsAPointOnTheWallAsInsideEvenFarFromTheOrigin) {
  for (const double shift : {0.0, 1e6 / 3}) {
    TetMesh mesh = cavity_voxels(5, [](const CavityVoxel& at) { return cavity_layer(5, at) != 1; });
    for (Vector& node : mesh.nodes) node[1] += shift;
    for (const auto& [x, y, z] : {Vector{1, 1, 1}, {1, 1, 1.5}, {1, 1.2, 1.7}, {2, 2, 2}, {2.5, 3, 2.5}}) {
      expect_cavity(mesh, {x, y + shift, z}, 60, 26);
    }
    expect_no_cavity(mesh, {0, 1 + shift, 1}, PointPlace::outside);
  }
}

TEST(FindCavity, FollowsATorusUnlessItIsOpen) {
  const auto solid = [](const CavityVoxel& at) { return at[2] != 2 || cavity_layer(5, at) != 1; };
  const TetMesh closed = cavity_voxels(5, solid);
  expect_cavity(closed, {1.5, 2, 2.5}, 32, 8);
  expect_no_cavity(closed, {2.5, 2.5, 2.5}, PointPlace::solid);
  const TetMesh open = cavity_voxels(5, [&](const CavityVoxel& at) { return solid(at) && at != CavityVoxel{4, 2, 2}; });
  expect_no_cavity(open, {1.5, 2, 2.5}, PointPlace::outside);
}

TEST(FindCavity, PartsVoidsThatMeetAlongAnEdgeOrAtANode) {
  const std::vector<CavityVoxel> voids{{1, 1, 1}, {2, 2, 1}, {2, 2, 2}, {0, 0, 1}, {3, 3, 3}};
  const TetMesh mesh = cavity_voxels(5, [&](const CavityVoxel& at) { return std::ranges::count(voids, at) == 0; });
  expect_cavity(mesh, {1.5, 1.5, 1.5}, 6, 1);
  expect_cavity(mesh, {2.5, 2.5, 2}, 10, 2);
  expect_cavity(mesh, {3.5, 3.5, 3.5}, 6, 1);
  expect_cavity(mesh, {1, 1, 1.5}, 6, 1);
  expect_cavity(mesh, {2, 2, 1.5}, 6, 1);
  expect_no_cavity(mesh, {0.5, 0.5, 1.5}, PointPlace::outside);
}

TEST(FindCavity, TakesAnIslandThatRestsOnTheWall) {
  TetMesh mesh = cavity_voxels(5, [](const CavityVoxel& at) { return cavity_layer(5, at) == 2; });
  const TetMesh island = detail::make_box({1, 1, 1}, {1, 1, 1});
  const int first = static_cast<int>(mesh.nodes.size());
  for (const auto& [x, y, z] : island.nodes) mesh.nodes.push_back({x + 1, y + 1, z + 1});
  for (const auto& [a, b, c, d] : island.tets) mesh.tets.push_back({a + first, b + first, c + first, d + first});
  expect_cavity(mesh, {3, 3, 3}, 60, 26);
}

TEST(FindCavity, IgnoresASlitBetweenCrossedDiagonals) {
  TetMesh mesh = cavity_voxels(3, [](const CavityVoxel& at) { return cavity_layer(3, at) == 1; });
  // Mirror the cell at (1, 0, 0), which shares an edge with the cavity.
  for (Tet& tet : std::span(mesh.tets).subspan(6, 6)) {
    for (std::int32_t& node : tet) node += node % 4 == 1 ? 1 : -1;
    std::swap(tet[2], tet[3]);
  }
  expect_cavity(mesh, {1.5, 1.5, 1.5}, 6, 1);
  expect_cavity(mesh, {1.5, 1, 1}, 6, 1);
  expect_no_cavity(mesh, {1.5, 1, 0.5}, PointPlace::solid);
}

struct FloodedVoid {
  int area = 0;
  int volume = 0;
  bool open = false;
};

FloodedVoid flood_void(int side, const std::vector<bool>& solid, int start, std::vector<bool>& seen) {
  FloodedVoid flood;
  seen[start] = true;
  for (std::vector<int> front{start}; !front.empty(); ++flood.volume) {
    const CavityVoxel from = cavity_voxel(side, front.back());
    front.pop_back();
    for (int way = 0; way < 6; ++way) {
      CavityVoxel to = from;
      to[way / 2] += way % 2 == 0 ? 1 : -1;
      const int cell = to[0] + side * (to[1] + side * to[2]);
      if (to[way / 2] < 0 || to[way / 2] == side) {
        flood.open = true;
      } else if (solid[cell]) {
        ++flood.area;
      } else if (!seen[cell]) {
        seen[cell] = true;
        front.push_back(cell);
      }
    }
  }
  return flood;
}

TEST(FindCavity, AgreesWithAFloodFillOfRandomVoxels) {
  constexpr int side = 7;
  std::mt19937 random(3);
  int cavities = 0;
  for (const unsigned percent : {10, 20, 35, 50, 65}) {
    std::vector<bool> solid(side * side * side);
    for (int cell = 0; cell < std::ssize(solid); ++cell) {
      const bool skin = cavity_layer(side, cavity_voxel(side, cell)) == side / 2;
      solid[cell] = random() % 100 < (skin ? 140 - percent : percent);
    }
    TetMesh mesh =
        cavity_voxels(side, [&](const CavityVoxel& at) { return solid[at[0] + side * (at[1] + side * at[2])]; });
    const auto shear = [](const Vector& at) { return Vector{at[0] + 0.7 * at[1], at[1] - 1.3 * at[2], at[2]}; };
    for (Vector& node : mesh.nodes) node = shear(node);
    std::vector<bool> seen = solid;
    for (int cell = 0; cell < std::ssize(solid); ++cell) {
      if (seen[cell]) continue;
      const FloodedVoid flood = flood_void(side, solid, cell, seen);
      const auto [i, j, k] = cavity_voxel(side, cell);
      const Vector point = shear({i + 0.5, j + 0.5, k + 0.5});
      if (!flood.open) {
        expect_cavity(mesh, point, flood.area, flood.volume);
        ++cavities;
      } else if (flood.volume > 1) {
        expect_no_cavity(mesh, point, PointPlace::outside);
      }
    }
  }
  EXPECT_GT(cavities, 10);
}

}  // namespace
}  // namespace tetfem::testing
