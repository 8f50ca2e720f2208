// Tractions and pressures on given faces.

#include <gmock/gmock.h>

#include "mesh/generators.hpp"
#include "mesh/surface.hpp"
#include "tests/support/fixtures.hpp"

namespace tetfem::testing {
namespace {

using ::testing::HasSubstr;

// Of all tetrahedra, so an inner face comes twice.
std::vector<FaceNodes> faces_at_heights(const TetMesh& mesh, std::initializer_list<double> heights) {
  std::vector<FaceNodes> faces;
  for (const Tet& tet : mesh.tets) {
    for (const auto& [a, b, c] : detail::face_corners) {
      for (const double z : heights) {
        const auto is_there = [&](int corner) { return std::abs(mesh.nodes[tet[corner]][2] - z) < 1e-12; };
        if (is_there(a) && is_there(b) && is_there(c)) faces.push_back({tet[a], tet[c], tet[b]});
      }
    }
  }
  return faces;
}

class SurfaceLoads : public OnEachDevice {};

// Its nodes alone would also press its rim, and it would then shrink on all sides.
TEST_P(SurfaceLoads, ASheetPressedOnBothSidesSpreads) {
  const TetMesh mesh = box_of(3, 3, 1);
  Simulation simulation(
      Model::build(mesh, {.materials = {neo_hookean(1e6, 0.3)},
                          .supports = rollers(mesh),
                          .pressures = {{.nodes = {}, .value = 10, .faces = faces_at_heights(mesh, {0, cell})}},
                          .analysis = {.tolerance = 1e-9}}),
      in_double());
  ASSERT_EQ(simulation.run().status, Status::converged);
  const Field wanted = field_of(mesh, [](const Vector& x) { return Vector{3e-6 * x[0], 3e-6 * x[1], -1e-5 * x[2]}; });
  EXPECT_LT(relative_error(displacements_of(simulation, mesh), wanted), 1e-4);
}

TEST_P(SurfaceLoads, ATotalIsSpreadByAreaAlsoOnInnerFaces) {
  const TetMesh mesh = detail::make_box({3, 2, 2}, {0.03, 0.02, 0.02});
  Simulation simulation(
      Model::build(mesh,
                   {.element = Element::t4,
                    .materials = {{"corotational", {{"young", {1e4}}, {"poisson", {0}}}}},
                    .supports = {{"", side_of(mesh, 2, 0)}},
                    .tractions = {{.nodes = {}, .faces = faces_at_heights(mesh, {0.01}), .total = Vector{0, 0, 0.06}}},
                    .analysis = {.tolerance = 1e-10}}),
      in_double());
  ASSERT_EQ(simulation.run().status, Status::converged);
  const Field wanted = field_of(mesh, [](const Vector& x) { return Vector{0, 0, 0.01 * std::min(x[2], 0.01)}; });
  EXPECT_LT(relative_error(displacements_of(simulation, mesh), wanted), 1e-7);

  EXPECT_THAT(message_of([&] { simulation.set_traction(0, {0, 0, 0.1}); }), HasSubstr("traction[0].total"));
  simulation.set_load("traction[0].total", Vector{0, 0, 0.1});
  ASSERT_EQ(simulation.run().status, Status::converged);
  EXPECT_NEAR(simulation.measure().reactions[0].force[2], -0.1, 1e-8);
}

RUN_ON_EACH_DEVICE(SurfaceLoads);

TEST(SurfaceLoadFaults, AreRefusedOrWarnedOf) {
  const TetMesh mesh = detail::make_box({1, 1, 2}, {0.01, 0.01, 0.02});
  const auto build = [&](const Pressure& pressure) {
    return Model::build(mesh, {.supports = {{"", side_of(mesh, 2, 0)}}, .pressures = {pressure}});
  };
  const auto refusal = [&](std::vector<std::int32_t> nodes, std::vector<FaceNodes> faces) {
    return message_of([&] { return build({.nodes = nodes, .value = 1, .faces = faces}); });
  };
  EXPECT_THAT(refusal({}, {{0, 1, 11}}), HasSubstr("0, 1, 11, which are no face"));
  EXPECT_THAT(refusal({}, {{0, 1, 12}}), HasSubstr("node 12"));
  EXPECT_THAT(refusal({0}, faces_at_heights(mesh, {0.02})), HasSubstr("not among its nodes"));
  EXPECT_THAT(refusal({}, faces_at_heights(mesh, {0.01})), HasSubstr("inside the solid"));
  EXPECT_THAT(build({.nodes = {}, .value = 1, .faces = faces_at_heights(mesh, {0.01, 0.02})}).warnings(),
              ::testing::ElementsAre(HasSubstr("leaves out 2 faces inside")));
  const Traction both{.nodes = all_nodes(mesh), .value = {1, 0, 0}, .total = Vector{1, 0, 0}};
  EXPECT_THAT(message_of([&] { return Model::build(mesh, {.tractions = {both}}); }), HasSubstr("keep one"));
}

}  // namespace
}  // namespace tetfem::testing
