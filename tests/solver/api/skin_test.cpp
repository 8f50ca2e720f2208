#include "tetfem/skin.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "mesh/generators.hpp"
#include "solver/common/locator.hpp"
#include "tests/support/fixtures.hpp"

namespace tetfem::testing {
namespace {

struct Drawn {
  Field positions;
  Field normals;
};

Drawn drawn(const Skin& skin, const Field& displacements) {
  std::vector<FloatVector> positions(skin.rest().vertices.size());
  std::vector<FloatVector> normals(positions.size(), {NAN, NAN, NAN});
  skin.deform(displacements, positions, normals);
  Drawn wide;
  for (const auto& [x, y, z] : positions) wide.positions.push_back({x, y, z});
  for (const auto& [x, y, z] : normals) wide.normals.push_back({x, y, z});
  return wide;
}

// A quarter turn about z, a stretch along it, and a shift.
Vector mapped(const Vector& x) { return {0.1 - x[1], x[0], 2 * x[2]}; }

Field mapping(const TetMesh& mesh) {
  return field_of(mesh, [](const Vector& x) { return Vector{mapped(x)[0] - x[0], mapped(x)[1] - x[1], x[2]}; });
}

TEST(Skins, TheBoundaryEnclosesTheBodyAndFacesOutwards) {
  const TetMesh mesh = shuffled_mesh(6 * 4 * 4 * 4);
  const Skin skin(Model::build(mesh, {}));
  ASSERT_EQ(skin.rest().triangles.size(), 6 * 4 * 4 * 2);
  ASSERT_EQ(skin.nodes().size(), 5 * 5 * 5 - 3 * 3 * 3);
  const Drawn now = drawn(skin, mapping(mesh));

  double volume = 0;
  for (const auto& [a, b, c] : skin.rest().triangles) {
    using detail::vec_of;
    volume += dot(vec_of(now.positions[a]), cross(vec_of(now.positions[b]), vec_of(now.positions[c]))) / 6;
  }
  EXPECT_NEAR(volume / std::pow(4 * cell, 3), 2, 1e-5);
  int on_one_side = 0;
  for (std::size_t vertex = 0; vertex < now.positions.size(); ++vertex) {
    const Vector& rest = mesh.nodes[skin.nodes()[vertex]];
    EXPECT_LT(relative_error({now.positions[vertex]}, {mapped(rest)}), 1e-6);
    if (rest[0] > 0 || std::min(rest[1], rest[2]) < cell / 2 || std::max(rest[1], rest[2]) > 3.5 * cell) continue;
    EXPECT_LT(relative_error({now.normals[vertex]}, {{0, -1, 0}}), 1e-5);
    ++on_one_side;
  }
  EXPECT_EQ(on_one_side, 9);
}

TriangleMesh scattered(int count, double low, double high) {
  std::mt19937 random(count);
  std::uniform_real_distribution coordinate(low, high);
  TriangleMesh cloud{Field(count), {{0, 1, 2}}};
  for (Vector& vertex : cloud.vertices) vertex = {coordinate(random), coordinate(random), coordinate(random)};
  return cloud;
}

TEST(Skins, AVisualMeshFollowsAnAffineMotionExactlyInsideAndOutside) {
  const TetMesh mesh = box_of(5, 5, 5);
  const TriangleMesh visual = scattered(300, -0.5 * cell, 5.5 * cell);
  const Skin skin(Model::build(mesh, {}), visual);
  Field wanted = visual.vertices;
  for (Vector& x : wanted) x = mapped(x);
  const Drawn now = drawn(skin, mapping(mesh));
  EXPECT_LT(relative_error(now.positions, wanted), 1e-6);
  EXPECT_NEAR(largest({now.normals[0]}), 1, 1e-6);
  EXPECT_EQ(now.normals[3], Vector{});  // in no triangle
  EXPECT_TRUE(skin.nodes().empty());
}

TEST(Skins, EachVertexFollowsItsOwnPartOfTheBody) {
  const TetMesh mesh = box_of(8, 8, 8);
  const auto bulge = [](const Vector& x) { return Vector{0, 0, x[0] * x[0] / (8 * cell)}; };
  const TriangleMesh visual = scattered(300, 0, 8 * cell);
  const Drawn now = drawn(Skin(Model::build(mesh, {}), visual), field_of(mesh, bulge));
  for (std::size_t vertex = 0; vertex < now.positions.size(); ++vertex) {
    const Vector& rest = visual.vertices[vertex];
    // Linear interpolation over a width h is off by at most h^2 / 8 times the second derivative.
    EXPECT_NEAR(now.positions[vertex][2], rest[2] + bulge(rest)[2], std::pow(1.3 * cell, 2) / (32 * cell));
  }
}

TEST(Skins, TheNearestElementIsAsNearAsTheBody) {
  const TetMesh mesh = detail::make_box({5, 5, 5}, {1, 1, 1}, 0.15);
  const detail::Locator locator(mesh);
  for (const Vector& x : scattered(200, -0.6, 1.6).vertices) {
    const auto beyond = [&](int axis) { return x[axis] - std::clamp(x[axis], 0.0, 1.0); };
    EXPECT_NEAR(locator.nearest(detail::vec_of(x)).distance, std::hypot(beyond(0), beyond(1), beyond(2)), 1e-9);
  }
}

TEST(Skins, BadInputIsRefused) {
  using ::testing::HasSubstr;
  const Model model = Model::build(box_of(2, 2, 2), {});
  const auto refusal = [&](const TriangleMesh& visual) { return message_of([&] { return Skin(model, visual); }); };
  EXPECT_THAT(refusal(scattered(3, 1, 20)), HasSubstr("are both in metres?"));
  EXPECT_THAT(refusal(scattered(2, 0, cell)), HasSubstr("refers to vertex 2"));
  EXPECT_THAT(refusal({{{0, NAN, 0}}, {}}), HasSubstr("not finite"));
  std::vector<FloatVector> positions(26);
  EXPECT_THAT(message_of([&] { Skin(model).deform(Field(26), positions); }), HasSubstr("27 nodes"));
  EXPECT_THAT(message_of([&] { Skin(model).deform(Field(27), std::span(positions).first(3)); }),
              HasSubstr("26 vertices"));
}

}  // namespace
}  // namespace tetfem::testing
