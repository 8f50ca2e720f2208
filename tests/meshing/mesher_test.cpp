#include <gmock/gmock.h>

#include <map>
#include <random>

#include "mesh/repair.hpp"
#include "mesh/surface.hpp"
#include "mesh/team.hpp"
#include "meshing/delaunay.hpp"
#include "tests/support/dice.hpp"
#include "tests/support/shapes.hpp"
#include "tetfem/error.hpp"
#include "tetfem/model.hpp"

namespace tetfem::testing::meshing {
namespace {

using detail::cross;
using detail::dot;
using detail::minus;
using detail::norm;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

constexpr double ball_volume = 4 * std::numbers::pi / 3;

MeshFile mesh_of(const TriangleMesh& surface, double size, bool quadratic = false) {
  return mesh_surfaces({&surface, 1}, {size, quadratic});
}

std::map<std::int64_t, double> region_volumes(const MeshFile& file) {
  std::map<std::int64_t, double> volumes;
  for (const Group& region : file.regions) {
    for (const int tet : region.members)
      volumes[*region.tag] += detail::signed_volume(file.mesh.nodes, file.mesh.tets[tet]);
  }
  return volumes;
}

// Faces that do not conform count too.
double boundary_area(const TetMesh& mesh) {
  const TriangleMesh surface = detail::boundary_of(mesh).surface;
  double area = 0;
  for (const auto [a, b, c] : surface.triangles)
    area +=
        norm(cross(minus(surface.vertices[b], surface.vertices[a]), minus(surface.vertices[c], surface.vertices[a]))) /
        2;
  return area;
}

// The angle at an edge is that between the other two corners, seen along it.
void expect_good_angles(const TetMesh& mesh) {
  double least = 1;
  double most = -1;
  for (const Tet& tet : mesh.tets) {
    ASSERT_GT(detail::signed_volume(mesh.nodes, tet), 0);
    for (const auto [a, b, c, d] :
         {std::array{0, 1, 2, 3}, {0, 2, 1, 3}, {0, 3, 1, 2}, {1, 2, 0, 3}, {1, 3, 0, 2}, {2, 3, 0, 1}}) {
      const auto from_a = [&, origin = a](int corner) {
        return minus(mesh.nodes[tet[corner]], mesh.nodes[tet[origin]]);
      };
      const Vector one = cross(from_a(b), from_a(c));
      const Vector other = cross(from_a(b), from_a(d));
      const double cosine = dot(one, other) / (norm(one) * norm(other));
      least = std::min(least, cosine);
      most = std::max(most, cosine);
    }
  }
  EXPECT_LT(most, std::cos(15 * std::numbers::pi / 180));
  EXPECT_GT(least, std::cos(160 * std::numbers::pi / 180));
}

auto is_refused_with(const char* words) { return ThrowsMessage<InputError>(HasSubstr(words)); }

TEST(Delaunay, NoSphereHoldsAPointEvenOnAGrid) {
  std::mt19937 random(1);
  std::vector<detail::Vec> points;
  points.reserve(150);
  const auto any = [&](int cells) { return static_cast<double>(random() % (cells + 1)) / cells; };
  for (int i = 0; i < 150; ++i)
    points.push_back(i % 2 == 0 ? detail::Vec{any(4), any(4), any(4)} : detail::Vec{any(1024), any(1024), any(4)});
  detail::Delaunay delaunay(1);
  delaunay.insert(std::span(points).first(100));
  delaunay.insert(std::span(points).subspan(100));
  double volume = 0;
  for (const Tet& tet : delaunay.tets()) {
    const auto edge = [&](int corner) { return points[tet[corner]] - points[tet[0]]; };
    const double six = dot(edge(1), cross(edge(2), edge(3)));
    ASSERT_GT(six, 0);
    volume += six / 6;
    detail::Vec centre{};
    for (int i = 1; i < 4; ++i)
      centre = centre + (dot(edge(i), edge(i)) / (2 * six)) * cross(edge(i % 3 + 1), edge((i + 1) % 3 + 1));
    for (const detail::Vec& point : points)
      ASSERT_GT(length_of(point - points[tet[0]] - centre), length_of(centre) - 1e-9);
  }
  EXPECT_NEAR(volume, 0.93, 0.07);
}

TEST(MeshingSurfaces, ABallHasItsVolumeAndTheSameMeshOnAnyThreads) {
  const TriangleMesh ball = ball_surface(1, {3, -2, 5});
  const MeshFile file = mesh_of(ball, 0.3);
  expect_good_angles(file.mesh);
  EXPECT_NEAR(region_volumes(file)[1] / enclosed_volume(ball), 1, 0.003);  // chords would lose 3%
  EXPECT_NEAR(file.mesh.tets.size() * 0.027 / ball_volume, 8.5, 1.5);
  EXPECT_THAT(file.warnings, IsEmpty());
  const detail::TeamSize one(1);
  EXPECT_EQ(mesh_of(ball, 0.3).mesh.nodes, file.mesh.nodes);
}

TEST(MeshingSurfaces, QuadraticNodesLieOnTheSurface) {
  const MeshFile file = mesh_of(ball_surface(1, {}, 32), 0.5, true);
  for (const Vector& node : detail::boundary_of(file.mesh).surface.vertices) EXPECT_NEAR(norm(node), 1, 1.5e-3);
  EXPECT_NEAR(Model::build(file.mesh, {.element = Element::t10}).report().volume / ball_volume, 1, 0.003);
}

TEST(MeshingSurfaces, TheRimsOfACylinderAreSharpAndRound) {
  const TriangleMesh cylinder = mapped_cube(24, [](const Vector& at) {
    const double factor = std::max(std::abs(at[0]), std::abs(at[1])) / std::max(std::hypot(at[0], at[1]), 1e-9);
    return Vector{factor * at[0], factor * at[1], 0.5 * at[2]};
  });
  const MeshFile curved = mesh_of(cylinder, 0.4, true);
  EXPECT_NEAR(Model::build(curved.mesh, {.element = Element::t10}).report().volume / enclosed_volume(cylinder), 1,
              0.002);
  const MeshFile flat = mesh_of(cylinder, 0.4);
  EXPECT_NEAR(region_volumes(flat)[1] / enclosed_volume(cylinder), 1, 0.003);
  for (const Vector& node : flat.mesh.nodes) EXPECT_LT(std::abs(node[2]), 0.5 + 1e-6);
}

TEST(MeshingSurfaces, AnyBoxIsFilledExactly) {
  Dice dice(7);
  for (int trial = 0; trial < 6; ++trial) {
    const Vector half{dice.between(0.4, 3), dice.between(1, 3), dice.between(1, 3)};
    const double turn = dice.between(0, 6);
    const double shear = dice.between(-0.7, 0.7);
    const TriangleMesh box = mapped_cube(1 + trial % 2, [&](const Vector& at) {
      const double x = half[0] * at[0] + shear * half[2] * at[2];
      const double y = half[1] * at[1];
      return Vector{x * std::cos(turn) - y * std::sin(turn), x * std::sin(turn) + y * std::cos(turn), half[2] * at[2]};
    });
    const MeshFile file = mesh_of(box, 1);
    expect_good_angles(file.mesh);
    const auto [a, b, c] = half;
    EXPECT_NEAR(region_volumes(file)[1] / (8 * a * b * c), 1, 1e-9) << trial;
    EXPECT_NEAR(boundary_area(file.mesh) / (8 * (a * b + a * c + b * c * std::hypot(1, shear))), 1, 1e-9) << trial;
  }
}

TEST(MeshingSurfaces, AnInnerShellIsACavityIfItFacesInwardsAndElseARegion) {
  const TriangleMesh outer = box_surface({-2, -2, -2}, {2, 2, 2});
  const TriangleMesh inner = ball_surface(1, {0.2, 0, 0}, 8);
  const double core = enclosed_volume(inner);
  const MeshFile hollow = mesh_of(together(outer, inner, true), 0.7);
  EXPECT_EQ(hollow.regions.size(), 1U);
  EXPECT_NEAR(region_volumes(hollow)[1], 64 - core, 0.02 * core);
  const std::array both{inner, outer};
  for (const auto& [file, tag] :
       {std::pair{mesh_of(together(inner, outer), 0.7), 2}, {mesh_surfaces(both, {0.7}), 1}}) {
    EXPECT_NEAR(region_volumes(file)[tag], core, 0.02 * core);
    EXPECT_NEAR(boundary_area(file.mesh), 96, 1e-9);
  }
}

TEST(MeshingSurfaces, BodiesThatShareAFaceOrOverlapAreJoined) {
  const TriangleMesh left = box_surface({0, 0, 0}, {3, 3, 3});
  const std::array touching{left, box_surface({3, 0, 0}, {5, 3, 3})};
  const MeshFile file = mesh_surfaces(touching, {1});
  EXPECT_NEAR(region_volumes(file)[2], 18, 1e-9);
  EXPECT_NEAR(boundary_area(file.mesh), 78, 1e-9);
  EXPECT_NEAR(boundary_area(mesh_of(together(left, touching[1]), 1).mesh), 78, 1e-9);
  const std::array overlapping{left, ball_surface(1, {3, 1.5, 1.5}, 8)};
  std::map volumes = region_volumes(mesh_surfaces(overlapping, {0.5}));
  EXPECT_NEAR(volumes[2], enclosed_volume(overlapping[1]), 0.1);
  EXPECT_NEAR(volumes[1], 27 - enclosed_volume(overlapping[1]) / 2, 0.1);
}

TEST(MeshingSurfaces, ANarrowGapStaysOpen) {
  const MeshFile file =
      mesh_of(together(box_surface({0, 0, 0}, {2, 4, 4}), box_surface({2.08, 0.3, 0.4}, {4, 4.6, 3.7})), 1);
  EXPECT_EQ(Model::build(file.mesh, {}).report().bodies, 2);
  EXPECT_NEAR(region_volumes(file)[1], 32, 0.05);
}

TEST(MeshingSurfaces, NoGapBetweenTwoBodiesIsBridged) {
  Dice dice(2);
  for (int trial = 0; trial < 14; ++trial) {
    const double gap = dice.on_log_scale(0.02, 0.6);
    const double y = dice.between(-1, 1);
    const TriangleMesh other = trial % 2 == 0 ? box_surface({2 + gap, y, trial % 4 * 0.2}, {4, y + 3, 3})
                                              : ball_surface(1.5, {3.5 + gap, 1.5 + y, 1.5}, 6);
    const MeshFile file = mesh_of(together(box_surface({0, 0, 0}, {2, 3, 3}), other), 1);
    EXPECT_EQ(Model::build(file.mesh, {}).report().bodies, 2) << trial << ' ' << gap;
  }
}

TEST(MeshingSurfaces, ASpoiledSurfaceIsRepaired) {
  TriangleMesh ball = ball_surface(1);
  const double volume = enclosed_volume(ball);
  ball.triangles.erase(ball.triangles.begin() + 200, ball.triangles.begin() + 206);
  for (int i = 0; i < 3000; i += 9) std::swap(ball.triangles[i][0], ball.triangles[i][1]);
  for (int i = 0; i < 3000; i += 50) ball.triangles.push_back(ball.triangles[i]);
  ball.triangles.push_back({5, 5, 6});
  const MeshFile file = mesh_of(ball, 0.4);
  EXPECT_NEAR(region_volumes(file)[1] / volume, 1, 0.005);
  EXPECT_THAT(file.notes, Contains("filled: 1 hole"));
  EXPECT_THAT(file.warnings, IsEmpty());
}

TEST(MeshingSurfaces, FacesThatShareNoVerticesMakeOneSolid) {
  TriangleMesh box = mapped_cube(2, [](const Vector& at) { return at; });
  box.triangles.resize(box.triangles.size() - 8);
  TriangleMesh last_face = mapped_cube(3, [](const Vector& at) { return at; });
  last_face.triangles.erase(last_face.triangles.begin(), last_face.triangles.end() - 18);
  EXPECT_NEAR(region_volumes(mesh_of(together(box, last_face, true), 0.5))[1], 8, 1e-6);
}

TEST(MeshingSurfaces, AThinFeatureGetsAWarningAndStillGoodAngles) {
  const MeshFile file = mesh_of(box_surface({0, 0, 0}, {5, 4, 0.15}), 0.9);
  EXPECT_THAT(file.warnings, Contains(HasSubstr("A typical one has 0.15 m")));
  expect_good_angles(file.mesh);
  const std::array with_a_speck{box_surface({0, 0, 0}, {3, 3, 3}), ball_surface(0.02, {1, 1, 1}, 2)};
  EXPECT_THAT(mesh_surfaces(with_a_speck, {1}).warnings, Contains(HasSubstr("have no elements")));
}

TEST(MeshingSurfaces, WhatHasNoInsideOrAnAbsurdSizeIsRefused) {
  TriangleMesh bowl = ball_surface(1, {}, 4);
  EXPECT_THAT([&] { return mesh_of(bowl, 1e-4); }, is_refused_with("the limit is"));
  EXPECT_THAT([&] { return mesh_of(bowl, 4); }, is_refused_with("as large as the whole body"));
  EXPECT_THAT([&] { return mesh_of(bowl, NAN); }, is_refused_with("above 0"));
  bowl.triangles.resize(bowl.triangles.size() / 2);
  EXPECT_THAT([&] { return mesh_of(bowl, 0.3); }, is_refused_with("open"));
  bowl.triangles[0][0] = -1;
  EXPECT_THAT([&] { return mesh_of(bowl, 0.3); }, is_refused_with("vertex"));
  EXPECT_THAT([&] { return mesh_of({}, 0.3); }, is_refused_with("no triangles"));
}

const LabelImage slanted{{30, 24, 15}, {}, {1.45, -1.4, -1.4}, {Vector{-0.1, 0, 0}, {0, 0.12, 0.01}, {0, -0.01, 0.19}}};

TEST(MeshingLabels, NestedBallsAreSmoothAndInTheirPlaces) {
  const Vector centre{0.3, 0, 0.1};
  const MeshFile file = mesh_labels(
      image_of(slanted,
               [&](const Vector& at) { return norm(minus(at, centre)) < 0.55 ? 300 : (norm(at) < 1.15 ? 4 : 0); }),
      {0.3});
  expect_good_angles(file.mesh);
  std::map volumes = region_volumes(file);
  EXPECT_NEAR(volumes[300] / (ball_volume * std::pow(0.55, 3)), 1, 0.025);  // the voxels' own count is 1% off
  EXPECT_NEAR((volumes[4] + volumes[300]) / (ball_volume * std::pow(1.15, 3)), 1, 0.01);
  for (const Vector& node : detail::boundary_of(file.mesh).surface.vertices) EXPECT_NEAR(norm(node), 1.15, 0.06);
  for (const int tet : file.regions[1].members) {
    for (const int node : file.mesh.tets[tet]) EXPECT_LT(norm(minus(file.mesh.nodes[node], centre)), 0.63);
  }
}

const LabelImage block_frame{{40, 20, 20}, {}, {}, {Vector{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

bool is_within(const Vector& at, const Vector& centre, double reach) {
  return std::ranges::all_of(minus(at, centre), [&](double apart) { return std::abs(apart) <= reach; });
}

int block_with_a_lump(const Vector& at) { return is_within(at, {9, 9, 9}, 4) ? 2 : (at[0] < 30 ? 1 : 0); }

TEST(MeshingLabels, SpecksHolesAndIslandsLeaveTheMeshOfTheCleanImage) {
  const auto dirty = [](const Vector& at) {
    if (is_within(at, {20, 5, 5}, 0)) return 0;                         // a hole within a speck
    if (is_within(at, {20, 5, 5}, 1)) return 2;                         // 26 voxels
    if (is_within(at, {35.5, 9.5, 9.5}, 2)) return 1;                   // an island, larger than a cube of the size
    return is_within(at, {30, 15, 15}, 0) ? 2 : block_with_a_lump(at);  // a speck on the surface
  };
  const MeshFile file = mesh_labels(image_of(block_frame, dirty), {3.5});
  const MeshFile clean = mesh_labels(image_of(block_frame, block_with_a_lump), {3.5});
  EXPECT_EQ(file.mesh.nodes, clean.mesh.nodes);
  EXPECT_EQ(region_volumes(file), region_volumes(clean));
  EXPECT_THAT(
      file.notes,
      Contains(HasSubstr("label 1: 1 speck, of 64 m^3 in all. The largest has 64 voxels, at (35.5, 9.5, 9.5)")));
  EXPECT_THAT(file.notes, Contains(HasSubstr("filled: 1 tiny hole")));
  EXPECT_THAT(file.warnings, Contains(HasSubstr("label 2: 2 specks")));
  EXPECT_THAT(clean.warnings, IsEmpty());
}

TEST(MeshingLabels, ASecondLumpStaysAndOneThatIsTooSmallGetsAWarning) {
  for (const int label : {2, 3}) {
    const auto lumps = [&](const Vector& at) { return is_within(at, {22, 9, 9}, 2) ? label : block_with_a_lump(at); };
    const MeshFile file = mesh_labels(image_of(block_frame, lumps), {4});
    EXPECT_THAT(
        label == 2 ? file.notes : file.warnings,
        Contains(HasSubstr(label == 2 ? "label 2 is in 2 pieces" : "may be far off: 3. They need about 2.5 m")));
  }
}

TEST(MeshingLabels, ALayerThatRunsOutGetsAWarningAndStillGoodAngles) {
  const auto coated = [](const Vector& at) { return norm(at) > 1.15 ? 0 : (norm(at) > 1.07 ? 2 : 1); };
  const MeshFile file = mesh_labels(image_of(slanted, coated), {0.45});
  expect_good_angles(file.mesh);
  EXPECT_THAT(file.warnings, Contains(HasSubstr("too thin")));
}

TEST(MeshingLabels, ABodyThatFillsItsImageHasFlatFacesAndAConformingInterface) {
  const LabelImage frame{{12, 8, 8}, {}, {0.5, 0.5, 0.5}, {Vector{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  const MeshFile file = mesh_labels(image_of(frame, [](const Vector& at) { return at[0] < 5 ? 1 : 2; }), {2});
  EXPECT_NEAR(region_volumes(file)[1], 5 * 64, 1e-6);
  EXPECT_NEAR(boundary_area(file.mesh), 2 * 64 + 4 * 96, 1e-6);
}

TEST(MeshingLabels, WhatIsNoSegmentationIsRefused) {
  std::mt19937 random(3);
  const auto meshing = [](const LabelImage& image) { return [=] { return mesh_labels(image); }; };
  EXPECT_THAT(
      meshing(image_of(slanted, [&](const Vector& at) { return static_cast<int>(30 * norm(at) + random() % 5); })),
      is_refused_with("grey-level"));
  LabelImage image = image_of(slanted, [](const Vector& /*at*/) { return 0; });
  EXPECT_THAT(meshing(image), is_refused_with("empty"));
  image.labels.push_back(1);
  EXPECT_THAT(meshing(image), is_refused_with("cannot have"));
  image.steps[2] = image.steps[1];
  EXPECT_THAT(meshing(image), is_refused_with("orientation"));
}

}  // namespace
}  // namespace tetfem::testing::meshing
