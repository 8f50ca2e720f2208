// Loads, curves and what is measured, against closed forms.

#include <cmath>
#include <numbers>

#include "tests/support/fixtures.hpp"

namespace tetfem::testing {
namespace {

using std::numbers::pi;

class Loads : public OnEachDevice {};

// Under an even pressure, K (J - 1) = -p exactly, but only if the load follows the shrinking surface.
TEST_P(Loads, PressureFollowsTheSurface) {
  const TetMesh mesh = box_of(3, 3, 2);
  const double bulk = 3000 / (3 - 6 * 0.3);
  Simulation simulation(Model::build(mesh, {.materials = {neo_hookean(3000, 0.3)},
                                            .supports = rollers(mesh),
                                            .pressures = {{all_nodes(mesh), 0.2 * bulk}},
                                            .analysis = {.tolerance = 1e-10}}),
                        in_double());
  ASSERT_EQ(simulation.run().status, Status::converged);
  for (const ElementResult& element : elements_of(simulation, mesh)) {
    EXPECT_NEAR(element.volume_ratio, 0.8, 1e-8);
    EXPECT_NEAR(element.pressure, 0.2 * bulk, 1e-5);
    EXPECT_NEAR(element.von_mises, 0, 1e-5);
    EXPECT_NEAR(element.strain[1], (std::pow(0.8, 2.0 / 3) - 1) / 2, 1e-8);
  }
}

// With Poisson's ratio 0, St Venant-Kirchhoff's nominal stress is E s (s^2 - 1) / 2 at a stretch s.
TEST_P(Loads, ATractionIsPerAreaAtRest) {
  const TetMesh mesh = box_of(3, 2, 2);
  const double nominal = 1000 * 1.5 * (1.5 * 1.5 - 1) / 2;
  Simulation simulation(
      Model::build(mesh, {.materials = {{"st-venant-kirchhoff", {{"young", {1000}}, {"poisson", {0}}}}},
                          .supports = rollers(mesh),
                          .tractions = {{side_of(mesh, 0, 3 * cell), {nominal, 0, 0}}},
                          .probes = {{"inside", {0.017, 0.004, 0.011}}},
                          .analysis = {.tolerance = 1e-10}}),
      in_double());
  ASSERT_EQ(simulation.run().status, Status::converged);
  const Measurements found = simulation.measure();
  EXPECT_LT(relative_error(found.probes, {{0.5 * 0.017, 0, 0}}), 1e-8);
  EXPECT_NEAR(found.reactions[0].force[0], -nominal * 4 * cell * cell, 1e-9);
  EXPECT_NEAR(elements_of(simulation, mesh)[5].von_mises, nominal, 1e-5);
}

TEST_P(Loads, ARootCarriesTheMomentOfAForce) {
  const TetMesh mesh = box_of(6, 2, 2);
  const int tip = static_cast<int>(mesh.nodes.size()) - 1;
  Simulation simulation(Model::build(mesh, {.materials = {neo_hookean(1e5, 0.3)},
                                            .supports = {{"root", side_of(mesh, 0, 0)}},
                                            .forces = {{{tip}, {0, 0, -0.3}}},
                                            .analysis = {.tolerance = 1e-10}}),
                        in_double());
  ASSERT_EQ(simulation.run().status, Status::converged);
  const Vector u = displacements_of(simulation, mesh)[tip];
  const Vector root_middle = [&] {
    Vector sum{};
    for (const int node : side_of(mesh, 0, 0)) sum[1] += mesh.nodes[node][1] / 9;
    return sum;
  }();
  const Vector wanted{0.3 * (2 * cell + u[1] - root_middle[1]), -0.3 * (6 * cell + u[0]), 0};
  EXPECT_LT(relative_error({simulation.measure().reactions[0].torque}, {wanted}), 1e-8);
}

TEST_P(Loads, CurvesHaveTheirShapes) {
  const TetMesh mesh = box_of(1, 1, 1);
  const auto factor_at = [&](const Curve& curve, double time) {
    const tetfem::Setup setup{.supports = {{"all", all_nodes(mesh), {1.0, 0.0, 0.0}, {}, curve}},
                              .analysis = {.type = AnalysisType::dynamics, .duration = 4, .time_step = 0.125}};
    Simulation simulation(Model::build(mesh, setup), in_double());
    simulation.advance(time);
    return displacements_of(simulation, mesh)[3][0];
  };
  const Curve table{.shape = CurveShape::table, .points = {{1, 0.5}, {2, -1}, {3, 2}}};
  const std::vector<std::tuple<Curve, double, double>> cases{{{}, 1, 0.103515625},
                                                             {{CurveShape::step, 1}, 0.5, 0},
                                                             {{CurveShape::step, 1}, 1.5, 1},
                                                             {{CurveShape::linear}, 1, 0.25},
                                                             {{CurveShape::linear, 1, 2}, 1.75, 0.75},
                                                             {{CurveShape::smooth, 1, 2}, 1.5, 0.5},
                                                             {{CurveShape::smooth, 1, 2}, 3, 1},
                                                             {{CurveShape::sine, 1, {}, 0.25}, 1.5, std::sqrt(0.5)},
                                                             {table, 0.5, 0.5},
                                                             {table, 2.5, 0.5},
                                                             {table, 5, 2}};
  for (const auto& [curve, time, wanted] : cases) EXPECT_NEAR(factor_at(curve, time), wanted, 1e-12) << time;
}

// The body is all but rigid, and nothing holds it: u = v0 t + F (w t - sin w t) / (m w^2).
TEST_P(Loads, ASineForceAndAnInitialVelocityMoveAFreeBody) {
  const TetMesh mesh = box_of(1, 1, 1);
  const double mass = 1000 * cell * cell * cell;
  const double rate = 2 * pi * 3;
  const tetfem::Setup setup{
      .materials = {neo_hookean(1e6, 0.3)},
      .tractions = {{all_nodes(mesh), {0, 5, 0}, {.shape = CurveShape::sine, .frequency = 3}}},
      .initial_velocities = Field(8, {0.2, 0, 0}),
      .probes = {{"middle", {cell / 2, cell / 2, cell / 2}}},
      .analysis = {.type = AnalysisType::dynamics, .duration = 0.2, .max_added_mass = 0, .energy_balance = true}};
  Simulation simulation(Model::build(mesh, setup), in_double());
  simulation.run();
  const Measurements found = simulation.measure();
  const double push = 5 * 6 * cell * cell / (mass * rate);
  EXPECT_LT(relative_error(found.probes, {{0.04, push * (0.2 - std::sin(0.2 * rate) / rate), 0}}), 1e-5);
  const double work = mass / 2 * std::pow(push * (1 - std::cos(0.2 * rate)), 2);
  EXPECT_NEAR(found.energies.balance.value_or(EnergyBalance{}).external_work / work, 1, 1e-4);
  EXPECT_NEAR(found.energies.kinetic / (work + mass / 2 * 0.04), 1, 1e-4);
}

TEST_P(Loads, CurvesQuickerThanTheStableStepAreNotLost) {
  const TetMesh mesh = box_of(1, 1, 1);
  const auto speed_after = [&](const Curve& curve) {
    const tetfem::Setup setup{.gravity = {1, 0, 0},
                              .gravity_curve = curve,
                              .analysis = {.type = AnalysisType::dynamics, .duration = 0.01025, .max_added_mass = 0}};
    Simulation simulation(Model::build(mesh, setup), in_double());
    simulation.run();
    return velocities_of(simulation, mesh)[0][0];
  };
  EXPECT_NEAR(speed_after({.shape = CurveShape::table, .points = {{1e-3, 0}, {1.01e-3, 1}, {1.02e-3, 0}}}), 1e-5,
              1e-14);
  EXPECT_NEAR(speed_after({.shape = CurveShape::sine, .frequency = 2000}) * pi * 2000, 1, 0.01);
}

TEST_P(Loads, LightDampingIsNotRoundedAwayInFloat) {
  const TetMesh mesh = box_of(1, 1, 1);
  tetfem::Setup setup{
      .analysis = {.type = AnalysisType::dynamics, .duration = 0.02, .time_step = 5e-7, .damping = 0.05}};
  setup.initial_velocities = Field(8, {1, 0, 0});
  Simulation simulation(Model::build(mesh, setup), in_float());
  simulation.run();
  EXPECT_NEAR(velocities_of(simulation, mesh)[0][0], std::exp(-0.001), 4e-5);
}

TEST_P(Loads, SpinningABodyTakesTorqueAndCentripetalForce) {
  const TetMesh mesh = box_of(2, 1, 1);
  const tetfem::Setup setup{
      .supports = {{.name = "all", .nodes = all_nodes(mesh), .rotation = Rotation{{0, 0, 2}, {-0.1, 0, 0}, 270}}},
      .analysis = {.type = AnalysisType::dynamics, .duration = 2, .time_step = 0.01}};
  Simulation simulation(Model::build(mesh, setup), in_double());
  simulation.run_to(0.25);
  const double full = 1.5 * pi;
  const double angle = full * 0.103515625;
  const double speed = full * 1.0546875 / 2;
  const double gain = full * 5.625 / 4;
  const std::vector<double> masses = Oracle(mesh, setup).masses();
  Vector force{};
  double inertia = 0;
  for (std::size_t node = 0; node < masses.size(); ++node) {
    const double x = (mesh.nodes[node][0] + 0.1) * std::cos(angle) - mesh.nodes[node][1] * std::sin(angle);
    const double y = (mesh.nodes[node][0] + 0.1) * std::sin(angle) + mesh.nodes[node][1] * std::cos(angle);
    force[0] -= masses[node] * (speed * speed * x + gain * y);
    force[1] -= masses[node] * (speed * speed * y - gain * x);
    inertia += masses[node] * (x * x + y * y);
  }
  const Measurements found = simulation.measure();
  EXPECT_LT(relative_error({found.reactions[0].force}, {force}), 1e-9);
  EXPECT_NEAR(found.reactions[0].torque[2] / (inertia * gain), 1, 1e-9);
  EXPECT_NEAR(found.energies.kinetic / (inertia * speed * speed / 2), 1, 1e-9);
}

TEST_P(Loads, SupportsDoWorkAndDampingTakesIt) {
  const TetMesh mesh = box_of(6, 2, 2);
  for (const double damping : {0, 30}) {
    tetfem::Setup setup{
        .supports = stretch_test_supports(mesh),
        .analysis = {.type = AnalysisType::dynamics, .duration = 0.1, .damping = damping, .energy_balance = true}};
    setup.supports.back().rotation = Rotation{{1, 0, 0}, {0, cell, cell}, 40};
    Simulation simulation(Model::build(mesh, setup), in_float());
    for (const double fraction : {0.4, 1.0}) {
      simulation.run_to(fraction);
      const Energies found = simulation.measure().energies;
      const EnergyBalance balance = found.balance.value_or(EnergyBalance{});
      EXPECT_NEAR((found.kinetic + found.strain + balance.damping_loss) / balance.external_work, 1, 2e-3);
      EXPECT_NEAR(balance.error, found.kinetic + found.strain + balance.damping_loss - balance.external_work, 1e-12);
      EXPECT_EQ(balance.damping_loss > 0.01 * balance.external_work, damping > 0);
    }
  }
}

TEST_P(Loads, StaticsFollowsACurveThereAndBack) {
  const TetMesh mesh = box_of(5, 2, 2);
  const Curve there_and_back{.shape = CurveShape::table, .points = {{0, 0}, {0.5, 1}, {1, 0}}};
  Simulation simulation(Model::build(mesh, {.supports = {{"root", side_of(mesh, 0, 0)}},
                                            .forces = {{side_of(mesh, 0, 5 * cell), {0.2, 0, 0}, there_and_back}}}),
                        in_float());
  for (const auto& [time, force] : {std::pair{0.25, 0.1}, {0.5, 0.2}, {0.75, 0.1}, {1.0, 0.0}}) {
    const StepReport report = simulation.advance(0.25);
    EXPECT_EQ(report.status, Status::converged);
    EXPECT_EQ(report.time, time);
    EXPECT_NEAR(reactions_of(simulation)[0][0], -force, 2e-5);
  }
  EXPECT_LT(largest(displacements_of(simulation, mesh)), 1e-6);
}

RUN_ON_EACH_DEVICE(Loads);

}  // namespace
}  // namespace tetfem::testing
