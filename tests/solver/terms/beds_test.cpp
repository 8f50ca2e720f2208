// Beds of springs, against closed forms.

#include <cmath>
#include <numbers>

#include "tests/support/fixtures.hpp"

namespace tetfem::testing {
namespace {

class Beds : public OnEachDevice {};

// With Poisson's ratio 0 the bed and the block are springs in series, however uneven the faces are.
TEST_P(Beds, AreInSeriesWithTheBody) {
  const TetMesh mesh = box_of(3, 2, 2);
  Simulation simulation(Model::build(mesh, {.materials = {{"corotational", {{"young", {1e4}}, {"poisson", {0}}}}},
                                            .supports = {{.name = "",
                                                          .nodes = side_of(mesh, 2, 0),
                                                          .displacement = {0.001, 0.0, 0.0},
                                                          .stiffness = 1e5}},
                                            .tractions = {{side_of(mesh, 2, 2 * cell), {0, 0, 300}}},
                                            .analysis = {.tolerance = 1e-10}}),
                        in_double());
  ASSERT_EQ(simulation.run().status, Status::converged);
  const Field wanted = field_of(mesh, [](const Vector& x) { return Vector{0.001, 0, 300 / 1e5 + 300 * x[2] / 1e4}; });
  EXPECT_LT(relative_error(displacements_of(simulation, mesh), wanted), 1e-7);
  EXPECT_LT(relative_error(reactions_of(simulation), {{0, 0, -300 * 6 * cell * cell}}), 1e-7);
}

TEST_P(Beds, BearALoadOnTheirOwnNodes) {
  const TetMesh mesh = box_of(2, 2, 2);
  const std::vector<std::int32_t> base = side_of(mesh, 2, 0);
  Simulation simulation(Model::build(mesh, {.supports = {{.name = "", .nodes = base, .stiffness = 1e5}},
                                            .tractions = {{base, {20, 0, 0}}}}),
                        in_float());
  ASSERT_EQ(simulation.run().status, Status::converged);
  EXPECT_LT(relative_error(displacements_of(simulation, mesh), Field(mesh.nodes.size(), {2e-4, 0, 0})), 1e-3);
}

// The loads balance each other, so the residual hardly shows whether the block has settled on its bed.
TEST_P(Beds, FarSofterThanTheBodyStillPlaceIt) {
  const TetMesh mesh = box_of(4, 4, 4);
  const std::vector<std::int32_t> base = side_of(mesh, 2, 0);
  Simulation simulation(
      Model::build(mesh, {.materials = {{"corotational", {{"young", {1e5}}, {"poisson", {0}}}}},
                          .supports = {{.name = "", .nodes = base, .stiffness = 1}},
                          .tractions = {{base, {0, 0, -100}}, {side_of(mesh, 2, 4 * cell), {0, 0, 100}}}}),
      in_float());
  ASSERT_EQ(simulation.run().status, Status::converged);
  const Field wanted = field_of(mesh, [](const Vector& x) { return Vector{0, 0, 100 * x[2] / 1e5}; });
  EXPECT_LT(relative_error(displacements_of(simulation, mesh), wanted), 1e-2);
}

TEST_P(Beds, WithANormalOrFreeAxesPullOnlyAlongThose) {
  const TetMesh mesh = box_of(2, 2, 1);
  for (const Support& bed :
       {Support{.name = "", .nodes = side_of(mesh, 2, 0), .normal = Vector{0, 0, -3}, .stiffness = 1e4},
        Support{.name = "",
        .nodes = side_of(mesh, 2, 0),
        .displacement = {std::nullopt, std::nullopt, 0.0},
        .stiffness = 1e4}}) {
    Simulation simulation(Model::build(mesh, {.supports = {bed}, .analysis = {.type = AnalysisType::dynamics}}),
                          in_double());
    simulation.set_state(Field(mesh.nodes.size(), {0.003, 0.002, 0.001}));
    EXPECT_LT(relative_error(reactions_of(simulation), {{0, 0, -1e4 * 0.001 * 4 * cell * cell}}), 1e-12);
  }
}

// A stiff block swings with omega^2 = k / (density height), and flies on once the bed has let go.
TEST_P(Beds, SwingAtTheirFrequencyUntilTheyLetGo) {
  const TetMesh mesh = box_of(2, 2, 1);
  const double omega = std::sqrt(1e4 / (1000 * cell));
  const double quarter = std::numbers::pi / 2 / omega;
  Simulation simulation(
      Model::build(mesh, {.materials = {neo_hookean(1e6, 0)},
                          .supports = {{.name = "", .nodes = side_of(mesh, 2, 0), .stiffness = 1e4, .until = quarter}},
                          .analysis = {.type = AnalysisType::dynamics, .max_added_mass = 0, .energy_balance = true}}),
      in_double());
  simulation.set_state(Field(mesh.nodes.size(), {0, 0, -0.001}));
  simulation.advance(3 * quarter);
  EXPECT_NEAR(displacements_of(simulation, mesh)[0][2], 0.001 * omega * 2 * quarter, 3e-6);
  const Measurements found = simulation.measure();
  EXPECT_EQ(found.reactions[0].force, Vector{});
  EXPECT_NEAR(found.energies.balance->external_work / (1e4 * 4 * cell * cell * 1e-6 / 2), 1, 2e-3);
}

TEST_P(Beds, FarStifferThanTheBodyStayStable) {
  const TetMesh mesh = box_of(2, 2, 2);
  for (const Analysis& analysis :
       {Analysis{}, Analysis{.type = AnalysisType::dynamics, .duration = 0.3, .damping = 200}}) {
    Simulation simulation(
        Model::build(mesh, {.supports = {{.name = "", .nodes = side_of(mesh, 2, 0), .stiffness = 1e9}},
                            .gravity = {0, 0, -1},
                            .analysis = analysis}),
        in_float());
    EXPECT_EQ(simulation.run().status, analysis.duration > 0 ? Status::completed : Status::converged);
    EXPECT_NEAR(reactions_of(simulation)[0][2] / (1000 * std::pow(2 * cell, 3)), 1, 1e-3);
  }
}

RUN_ON_EACH_DEVICE(Beds);

}  // namespace
}  // namespace tetfem::testing
