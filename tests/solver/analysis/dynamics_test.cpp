#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "tests/support/fixtures.hpp"

namespace tetfem::testing {
namespace {

class Dynamics : public OnEachDevice {};

Setup timed_setup(Element element) {
  return {.element = element, .analysis = {.type = AnalysisType::dynamics, .duration = 2, .max_added_mass = 0}};
}

struct Momenta {
  Vector linear{};
  Vector angular{};
};

Momenta momenta_of(Simulation& simulation, const TetMesh& mesh, const std::vector<double>& masses) {
  const Field u = displacements_of(simulation, mesh);
  const Field v = velocities_of(simulation, mesh);
  Momenta total;
  for (std::size_t node = 0; node < u.size(); ++node) {
    const auto x = [&](int axis) { return mesh.nodes[node][axis % 3] + u[node][axis % 3]; };
    for (int i = 0; i < 3; ++i) {
      total.linear[i] += masses[node] * v[node][i];
      total.angular[i] += masses[node] * (x(i + 1) * v[node][(i + 2) % 3] - x(i + 2) * v[node][(i + 1) % 3]);
    }
  }
  return total;
}

TEST_P(Dynamics, RigidRotationGivesNoForce) {
  const TetMesh mesh = box_of(4, 3, 3);
  for (const Element element : {Element::t4, Element::anp}) {
    Simulation simulation(Model::build(mesh, dynamic_setup(1, element)), in_double());
    // A third of a turn about (1, 1, 1), then two radians about z, and a shift.
    simulation.set_state(field_of(mesh, [c = std::cos(2), s = std::sin(2)](const Vector& x) {
      return Vector{c * x[2] - s * x[0] - x[0] + 0.1, s * x[2] + c * x[0] - x[1], x[1] - x[2]};
    }));
    EXPECT_LT(largest(forces_of(simulation, mesh)), 1e-12 * 3000 * cell * cell);
  }
}

TEST_P(Dynamics, ForcesAreTheGradientOfTheEnergy) {
  const TetMesh mesh = box_of(2, 2, 1);
  for (const Element element : {Element::t4, Element::anp}) {
    Simulation simulation(Model::build(mesh, dynamic_setup(1, element)), in_double());
    const Field u = wavy_field(mesh, 0.3);
    Field slopes = u;
    for (std::size_t i = 0; i < 3 * u.size(); ++i) {
      const auto energy_at = [&](double shift) {
        Field shifted = u;
        shifted[i / 3][i % 3] += shift;
        simulation.set_state(shifted);
        return simulation.measure().energies.strain;
      };
      slopes[i / 3][i % 3] = (energy_at(1e-7) - energy_at(-1e-7)) / 2e-7;
    }
    simulation.set_state(u);
    EXPECT_LT(relative_error(forces_of(simulation, mesh), slopes), 1e-7);
  }
}

TEST_P(Dynamics, AFreeBodyKeepsItsMomentaAndEnergy) {
  const TetMesh mesh = box_of(6, 4, 3);
  for (const Element element : {Element::t4, Element::anp}) {
    const tetfem::Setup setup = timed_setup(element);
    const std::vector<double> masses = Oracle(mesh, setup).masses();
    Simulation simulation(Model::build(mesh, setup), in_double());
    simulation.set_state({}, field_of(mesh, [](const Vector& x) {
                           return Vector{0.1 - 8 * x[1] + 4 * x[0], 8 * x[0], 100 * x[0] * x[0]};
                         }));
    const Momenta start = momenta_of(simulation, mesh, masses);
    const double energy = simulation.measure().energies.kinetic;
    double most_strain = 0;
    for (int frame = 0; frame < 20; ++frame) {
      simulation.advance(0.05);
      const Energies now = simulation.measure().energies;
      most_strain = std::max(most_strain, now.strain);
      EXPECT_NEAR((now.kinetic + now.strain) / energy, 1, 3e-3);
    }
    EXPECT_GT(most_strain, 0.01 * energy);
    const Momenta end = momenta_of(simulation, mesh, masses);
    EXPECT_LT(relative_error({end.linear}, {start.linear}), 1e-11);
    EXPECT_LT(relative_error({end.angular}, {start.angular}), 1e-11);
  }
}

TEST_P(Dynamics, DampedFallMatchesTheClosedForm) {
  const TetMesh mesh = box_of(2, 2, 2);
  const double damping = 3;
  const double duration = 0.5;
  const tetfem::Setup setup{
      .gravity = {0, 0, -9.81},
      .analysis = {.type = AnalysisType::dynamics, .duration = duration, .damping = damping, .max_added_mass = 0}};
  Simulation simulation(Model::build(mesh, setup), in_double());
  EXPECT_EQ(simulation.run().time, duration);
  const double terminal = -9.81 / damping;
  const double share = 1 - std::exp(-damping * duration);
  EXPECT_NEAR(velocities_of(simulation, mesh)[5][2], terminal * share, 1e-5);
  EXPECT_NEAR(displacements_of(simulation, mesh)[5][2], terminal * (duration - share / damping), 1e-5);
}

// With Poisson's ratio 0, a bar held at one end has the period 4 L / sqrt(E / density).
TEST_P(Dynamics, ABarRingsAtItsNaturalFrequency) {
  const TetMesh mesh = box_of(40, 1, 1);
  const double length = 40 * cell;
  tetfem::Setup setup = timed_setup(Element::t4);
  setup.materials = {neo_hookean(4000, 0)};
  setup.supports = {{"root", nodes_where(mesh, [](const Vector& x) { return x[0] == 0; })},
                    {"guide", all_nodes(mesh), {std::nullopt, 0.0, 0.0}}};
  const auto mode = [&](double size) {
    return field_of(mesh,
                    [&](const Vector& x) { return Vector{size * std::sin(std::numbers::pi * x[0] / length / 2)}; });
  };
  Simulation simulation(Model::build(mesh, setup), in_float());
  simulation.set_state(mode(1e-5));
  simulation.advance(4 * length / 2 / 6);  // a sixth of the period
  EXPECT_LT(relative_error(displacements_of(simulation, mesh), mode(0.5e-5)), 2e-3);
}

TEST_P(Dynamics, ReactionsAccountForTheChangeOfMomentum) {
  const TetMesh mesh = box_of(5, 2, 2);
  tetfem::Setup setup{
      .supports = {{"grip", nodes_where(mesh, [](const Vector& x) { return x[0] == 0; }), {0.01, 0.0, 0.004}}},
      .gravity = {0, -2, 0},
      .analysis = {.type = AnalysisType::dynamics, .duration = 0.1, .max_added_mass = 0}};
  const Model model = Model::build(mesh, setup);
  Simulation simulation(model, in_double());
  const double dt = 5e-5;
  const int steps = 700;
  Vector impulse{0, -2 * setup.materials[0].density * model.report().volume * steps * dt, 0};
  for (int step = 0; step <= steps; ++step) {
    if (step > 0) simulation.advance(dt);
    const Vector reaction = simulation.measure().reactions[0].force;
    for (int axis = 0; axis < 3; ++axis) impulse[axis] += (step == 0 || step == steps ? dt / 2 : dt) * reaction[axis];
  }
  EXPECT_LT(relative_error({momenta_of(simulation, mesh, Oracle(mesh, setup).masses()).linear}, {impulse}), 1e-5);
}

TEST_P(Dynamics, TheTimeStepShrinksAsTheBodyStiffens) {
  const TetMesh mesh = box_of(6, 3, 3);
  tetfem::Setup setup = dynamic_setup(3000);
  setup.supports = stretch_test_supports(mesh);
  setup.supports.back().displacement[0] = 3 * 6 * cell;
  Simulation simulation(Model::build(mesh, setup), in_float());
  const double first_step = Simulation(Model::build(mesh, dynamic_setup(1)), in_float()).run().time_step;
  const StepReport report = simulation.run();
  EXPECT_EQ(report.status, Status::completed);
  EXPECT_EQ(report.steps, 3000);
  EXPECT_EQ(report.inversions, 0);
  EXPECT_LT(report.time_step, 0.6 * first_step);
  EXPECT_NEAR(largest(displacements_of(simulation, mesh)), 3 * 6 * cell, 1e-6);
}

// The stiffness rises and falls many times over with each swing.
TEST_P(Dynamics, AWhippingBeamStaysStable) {
  const TetMesh mesh = box_of(10, 3, 3);
  for (const Element element : {Element::t4, Element::anp}) {
    tetfem::Setup setup = timed_setup(element);
    setup.supports = {{"root", nodes_where(mesh, [](const Vector& x) { return x[0] == 0; })}};
    setup.gravity = {0, 0, -70};
    Simulation simulation(Model::build(mesh, setup), in_float());
    ASSERT_EQ(simulation.run().status, Status::completed);
    const Field u = displacements_of(simulation, mesh);
    const std::vector<double> masses = Oracle(mesh, setup).masses();
    double work = 0;
    for (std::size_t node = 0; node < u.size(); ++node) work -= 70 * masses[node] * u[node][2];
    const Energies energies = simulation.measure().energies;
    // The motion is chaotic, at up to seven times the length, and over 4 J change hands in a swing.
    EXPECT_NEAR(energies.kinetic + energies.strain, work, 0.2);
  }
}

TEST_P(Dynamics, AnUnstableFixedStepIsRefusedOrShortened) {
  const TetMesh mesh = box_of(6, 3, 3);
  tetfem::Setup setup = dynamic_setup(3000, Element::t4);
  const double automatic = Simulation(Model::build(mesh, setup), in_float()).run().time_step;
  setup.analysis.time_step = 3 * automatic;
  EXPECT_THAT(message_of([&] { return Simulation(Model::build(mesh, setup), in_float()); }),
              ::testing::HasSubstr("unstable"));

  setup.analysis.time_step = automatic;  // stable at rest, but not at twenty times the length
  setup.supports = stretch_test_supports(mesh);
  setup.supports.back().displacement[0] = 20 * 6 * cell;
  Simulation simulation(Model::build(mesh, setup), in_float());
  const StepReport report = simulation.run();
  EXPECT_EQ(report.status, Status::completed);
  EXPECT_LT(report.time_step, 0.5 * automatic);
  EXPECT_NEAR(displacements_of(simulation, mesh).back()[0], 20 * 6 * cell, 1e-5);
}

RUN_ON_EACH_DEVICE(Dynamics);

}  // namespace
}  // namespace tetfem::testing
