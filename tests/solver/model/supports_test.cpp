// Rollers, displacements for each node, and supports that let go, against closed forms.

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "mesh/generators.hpp"
#include "solver/common/vectors.hpp"
#include "tests/support/fixtures.hpp"

namespace tetfem::testing {
namespace {

using detail::array_of;
using detail::vec_of;
using ::testing::HasSubstr;

class Supports : public OnEachDevice {};

// Objectivity: the problem on axes, turned at random, has the turned answer.
TEST_P(Supports, RollersOnAnyPlanesActAsThoseOnTheAxes) {
  const TetMesh mesh = box_of(3, 2, 2);
  tetfem::Setup setup{
      .supports = rollers(mesh), .pressures = {{side_of(mesh, 2, 2 * cell), 400}}, .analysis = {.tolerance = 1e-10}};
  setup.supports[0].displacement[0] = 0.002;
  Simulation straight(Model::build(mesh, setup), in_double());
  ASSERT_EQ(straight.run().status, Status::converged);

  std::mt19937 random(3);
  std::normal_distribution<double> normal;
  for (int trial = 0; trial < 3; ++trial) {
    const detail::Vec axis = detail::unit_along({normal(random), normal(random), normal(random)});
    const auto turned = [&](Field field) {
      for (Vector& v : field) v = array_of(vec_of(v) + detail::turning_of(vec_of(v), axis, 1 + trial));
      return field;
    };
    const Field normals = turned({{1, 0, 0}, {0, -2, 0}, {0, 0, 0.5}});
    for (int i = 0; i < 3; ++i)
      setup.supports[i] = {.name = "", .nodes = setup.supports[i].nodes, .normal = normals[i]};
    const Vector push = turned({{0.002, 0.05, 0}})[0];  // only its normal part counts
    setup.supports[0].displacement = {push[0], push[1], push[2]};
    setup.analysis.tolerance = trial == 0 ? 1e-10 : 1e-5;
    Simulation tilted(Model::build({turned(mesh.nodes), mesh.tets}, setup), trial == 0 ? in_double() : in_float());
    ASSERT_EQ(tilted.run().status, Status::converged);
    const double within = trial == 0 ? 1e-7 : 1e-3;
    EXPECT_LT(relative_error(displacements_of(tilted, mesh), turned(displacements_of(straight, mesh))), within);
    EXPECT_LT(relative_error(reactions_of(tilted), turned(reactions_of(straight))), within);
  }
}

// In a V whose sides lean by 30 degrees, each bears W / (2 cos 30) along its own normal.
TEST_P(Supports, RollersThatAreNotSquareShareALoadByStatics) {
  const TetMesh mesh = box_of(2, 2, 2);
  const std::vector<std::int32_t> base = side_of(mesh, 2, 0);
  const double lean = std::tan(std::numbers::pi / 6);
  Simulation simulation(
      Model::build(mesh, {.supports = {{.name = "left", .nodes = base, .normal = Vector{lean, 0, 1}},
                                       {.name = "right", .nodes = base, .normal = Vector{-lean, 0, 1}},
                                       {"back", side_of(mesh, 1, 0), {std::nullopt, 0.0, std::nullopt}}},
                          .gravity = {0, 0, -1},
                          .analysis = {.tolerance = 1e-10}}),
      in_double());
  ASSERT_EQ(simulation.run().status, Status::converged);
  const double half = 1000 * std::pow(2 * cell, 3) / 2;
  EXPECT_LT(relative_error(reactions_of(simulation), {{lean * half, 0, half}, {-lean * half, 0, half}, {}}), 1e-7);
}

TEST_P(Supports, ABodyOnASlopeSlidesAtGSinTheta) {
  const TetMesh mesh = box_of(2, 2, 1);
  const Analysis analysis{.type = AnalysisType::dynamics, .duration = 0.1, .max_added_mass = 0, .energy_balance = true};
  Simulation simulation(
      Model::build(mesh, {.supports = {{.name = "", .nodes = all_nodes(mesh), .normal = Vector{3, 0, 4}}},
                          .gravity = {0, 0, -10},
                          .analysis = analysis}),
      in_double());
  simulation.run();
  const Vector speed{0.6 * 0.8, 0, -0.6 * 0.6};  // 6 m/s^2 down the slope
  EXPECT_LT(relative_error(velocities_of(simulation, mesh), Field(mesh.nodes.size(), speed)), 1e-9);
  const Measurements found = simulation.measure();
  const double mass = 1000 * 4 * std::pow(cell, 3);
  EXPECT_NEAR(found.reactions[0].force[2], 10 * mass * 0.8 * 0.8, 1e-10);
  EXPECT_NEAR(found.energies.balance->external_work, mass * 0.6 * 0.6 / 2, 1e-3 * mass);
  EXPECT_NEAR(found.energies.balance->error, 0, 1e-3 * mass);
}

TEST_P(Supports, ADisplacementForEachNodePassesThePatchTest) {
  const TetMesh mesh = box_of(3, 3, 3);
  const auto even = [&](double factor, double shift) {
    return field_of(mesh, [&](const Vector& x) {
      return Vector{shift + factor * (0.2 * x[0] + 0.1 * x[1]), factor * -0.1 * x[1], factor * 0.05 * x[0]};
    });
  };
  const auto outer = [](const Vector& x) { return std::ranges::min(x) == 0 || std::ranges::max(x) > 2.999 * cell; };
  Simulation simulation(
      Model::build(mesh, {.supports = {{.name = "", .nodes = nodes_where(mesh, outer), .displacements = even(1, 0)}},
                          .analysis = {.tolerance = 1e-10}}),
      in_double());
  ASSERT_EQ(simulation.run_to(0.5).status, Status::converged);
  EXPECT_LT(relative_error(displacements_of(simulation, mesh), even(0.5, 0)), 1e-8);
  simulation.move_support(0, {0.001, 0, 0});  // the nodes keep their own as they stand
  ASSERT_EQ(simulation.run().status, Status::converged);
  EXPECT_LT(relative_error(displacements_of(simulation, mesh), even(0.5, 0.001)), 1e-8);
}

tetfem::Setup thrown(const TetMesh& mesh, const Analysis& analysis) {
  return {.supports = {{.name = "hand",
                        .nodes = all_nodes(mesh),
                        .displacement = {0.0, 0.0, 1.0},
                        .curve = {CurveShape::linear, 0, 1.0},
                        .until = 0.0317}},
          .gravity = {0, 0, -10},
          .analysis = analysis};
}

TEST_P(Supports, ABodyThatIsLetGoFliesOnWithItsEnergy) {
  const TetMesh mesh = box_of(1, 1, 1);
  const Model model = Model::build(mesh, thrown(mesh, {.type = AnalysisType::dynamics,
                                                       .duration = 0.1,
                                                       .time_step = 1e-4,
                                                       .max_added_mass = 0,
                                                       .energy_balance = true}));
  Simulation simulation(model, in_double());
  simulation.run_to(0.3);
  EXPECT_NEAR(simulation.measure().reactions[0].force[2], 0.01, 1e-12);
  const State held = simulation.save_state();
  simulation.run_to(0.5);
  const State flying = simulation.save_state();
  simulation.run();
  const Field end = displacements_of(simulation, mesh);
  EXPECT_NEAR(end[0][2], 0.1 - 5 * std::pow(0.1 - 0.0317, 2), 1e-9);
  const Measurements found = simulation.measure();
  EXPECT_EQ(found.reactions[0].force, Vector{});
  EXPECT_NEAR(found.energies.balance->error, 0, 1e-3 * found.energies.kinetic);

  simulation.restore_state(held);
  simulation.run_to(0.5);
  simulation.run();
  EXPECT_EQ(displacements_of(simulation, mesh), end);
  Simulation other(model, in_double());
  other.restore_state(flying);
  other.run();
  EXPECT_EQ(displacements_of(other, mesh), end);
}

TEST_P(Supports, ARunOfStepsLetsGoWithinAStep) {
  const TetMesh mesh = box_of(1, 1, 1);
  Simulation simulation(
      Model::build(
          mesh, thrown(mesh, {.type = AnalysisType::dynamics, .steps = 1000, .time_step = 1e-4, .max_added_mass = 0})),
      in_double());
  EXPECT_EQ(simulation.run().steps, 1000);
  EXPECT_NEAR(velocities_of(simulation, mesh)[0][2], 1 - 10 * (0.1 - 0.0317), 10 * 1e-4);
}

TEST_P(Supports, InStaticsTheNextSupportTakesOver) {
  const TetMesh mesh = detail::make_box({2, 2, 4}, {0.02, 0.02, 0.04});
  const tetfem::Setup setup{
      .materials = {neo_hookean(1e4, 0.3)},
      .supports = {{.name = "first", .nodes = side_of(mesh, 2, 0), .until = 0.25},
                   {"second", side_of(mesh, 2, 0)},
                   {.name = "grip", .nodes = side_of(mesh, 2, 0.04), .displacement = {0.0, 0.0, 0.04}, .until = 0.75}}};
  Simulation simulation(Model::build(mesh, setup), in_float());
  ASSERT_EQ(simulation.run_to(0.2).status, Status::converged);
  Field forces = reactions_of(simulation);
  EXPECT_LT(relative_error(forces, {array_of(-vec_of(forces[2])), {}, forces[2]}), 1e-3);
  ASSERT_EQ(simulation.run_to(0.5).status, Status::converged);
  forces = reactions_of(simulation);
  EXPECT_GT(forces[2][2], 1);
  EXPECT_LT(relative_error(forces, {{}, array_of(-vec_of(forces[2])), forces[2]}), 1e-3);
  ASSERT_EQ(simulation.run().status, Status::converged);  // from a stretch of 1.75
  EXPECT_LT(largest(displacements_of(simulation, mesh)), 1e-7);
}

RUN_ON_EACH_DEVICE(Supports);

TEST(SupportFaults, AreRefusedWithTheirCause) {
  const TetMesh mesh = box_of(1, 1, 1);
  const auto refusal = [&](std::vector<Support> supports, const Vector& gravity = {}) {
    for (Support& support : supports) support.nodes = side_of(mesh, 2, 0);
    return message_of([&] { return Model::build(mesh, {.supports = supports, .gravity = gravity}); });
  };
  const Support slope{.name = "slope", .nodes = {}, .normal = Vector{1, 0, 1}};
  const auto changed = [&](const std::function<void(Support&)>& change) {
    Support support = slope;
    change(support);
    return support;
  };
  EXPECT_THAT(refusal({changed([](Support& s) { s.normal = Vector{}; })}), HasSubstr("is zero"));
  EXPECT_THAT(refusal({changed([](Support& s) { s.rotation = Rotation{}; })}), HasSubstr("cannot turn"));
  EXPECT_THAT(refusal({changed([](Support& s) { s.displacement[0].reset(); })}), HasSubstr("all three components"));
  EXPECT_THAT(refusal({changed([](Support& s) { s.displacement[1] = 0.1; })}), HasSubstr("lies in its plane"));
  EXPECT_THAT(refusal({changed([](Support& s) { s.displacements.resize(3); })}), HasSubstr("3 displacements for 8"));
  EXPECT_THAT(refusal({changed([](Support& s) { s.displacements.assign(8, {NAN, 0, 0}); })}), HasSubstr("not finite"));
  EXPECT_THAT(refusal({changed([](Support& s) { s.until = 0; })}), HasSubstr("until must be above 0"));
  EXPECT_THAT(refusal({changed([](Support& s) { s.stiffness = -1; })}), HasSubstr("stiffness must be above 0"));
  EXPECT_THAT(refusal({{"lift", {}, {0.0, 0.0, 1.0}}, slope}), HasSubstr(R"("lift" and "slope" move node)"));
  EXPECT_EQ(refusal({{"along", {}, {1.0, 0.0, -1.0}}, slope}), "no error");
  EXPECT_THAT(refusal({slope}, {0, 0, -1}), HasSubstr("along (0.707, 0, -0.707), nothing holds"));
  EXPECT_EQ(refusal({slope}, {-1, 0, -1}), "no error");
  EXPECT_THAT(refusal({{.name = "", .nodes = {}, .until = 0.5}}, {0, 0, -1}), HasSubstr("once a support has let go"));
}

}  // namespace
}  // namespace tetfem::testing
