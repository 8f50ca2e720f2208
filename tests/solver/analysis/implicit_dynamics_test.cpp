#include <gmock/gmock.h>

#include "tests/support/fixtures.hpp"

namespace tetfem::testing {
namespace {

class ImplicitSteps : public OnEachDevice {
 protected:
  static Analysis implicit(double duration, double time_step) {
    return {.type = AnalysisType::dynamics,
            .duration = duration,
            .time_step = time_step,
            .energy_balance = true,
            .tolerance = 1e-7,
            .solver = Solver::implicit_solver};
  }
};

TEST_P(ImplicitSteps, ConvergeAtSecondOrderToExplicitOnesWithDampingAndPronyTerms) {
  const TetMesh mesh = box_of(3, 1, 1);
  const Curve sine{.shape = CurveShape::sine, .frequency = 3};
  tetfem::Setup setup{.materials = {neo_hookean(1e4, 0.4)},
                      .supports = {{"root", side_of(mesh, 0, 0), {0.0, 0.3 * cell, 0.0}}},
                      .gravity = {0, 0, -20},
                      .gravity_curve = sine};
  setup.materials[0].prony = {{0.4, 0.03}};
  const auto shape_by = [&](const Analysis& analysis) {
    setup.analysis = analysis;
    setup.analysis.damping = 10;
    Simulation simulation(Model::build(mesh, setup), in_double());
    EXPECT_EQ(simulation.run().status, Status::completed);
    const EnergyBalance balance = simulation.measure().energies.balance.value_or(EnergyBalance{});
    EXPECT_LT(std::abs(balance.error), 0.02 * balance.external_work);
    return displacements_of(simulation, mesh);
  };
  const Field wanted = shape_by({.type = AnalysisType::dynamics,
                                 .duration = 0.2,
                                 .time_step = 2e-5,
                                 .max_added_mass = 0,
                                 .energy_balance = true});
  const double coarse = relative_error(shape_by(implicit(0.2, 4e-3)), wanted);
  const double fine = relative_error(shape_by(implicit(0.2, 2e-3)), wanted);
  EXPECT_LT(fine, 2e-3);
  EXPECT_NEAR(std::log2(coarse / fine), 2, 0.3);
}

TEST_P(ImplicitSteps, KeepAStiffBodysSpinAndItsFall) {
  const TetMesh mesh = box_of(3, 2, 1);
  tetfem::Setup setup{.materials = {neo_hookean(1e9, 0.3)}, .gravity = {0, 0, -10}, .analysis = implicit(0.1, 1e-3)};
  setup.initial_velocities = field_of(mesh, [](const Vector& x) { return Vector{-60 * x[1], 60 * x[0], 0}; });
  Simulation simulation(Model::build(mesh, setup), in_float());
  const double start = simulation.measure().energies.kinetic;
  for (int frame = 0; frame < 10; ++frame) EXPECT_EQ(simulation.advance(0.01).steps, 10 * (frame + 1));
  const double of_the_fall = 1000 * 6 * std::pow(cell, 3) / 2;
  EXPECT_NEAR((simulation.measure().energies.kinetic - of_the_fall) / start, 1, 1e-3);
}

TEST_P(ImplicitSteps, KeepAPulseThatIsShorterThanAStep) {
  const TetMesh mesh = box_of(1, 1, 1);
  const tetfem::Setup setup{
      .gravity = {100, 0, 0},
      .gravity_curve = {.shape = CurveShape::table, .points = {{0.012, 0}, {0.013, 1}, {0.014, 0}}},
      .analysis = implicit(0.1, 0.05)};
  Simulation simulation(Model::build(mesh, setup), in_float());
  EXPECT_EQ(simulation.run().steps, 2);
  EXPECT_NEAR(velocities_of(simulation, mesh)[0][0], 0.1, 1e-6);
}

TEST_P(ImplicitSteps, AStateRestoresItsBits) {
  const TetMesh mesh = box_of(4, 2, 2);
  const Model model = Model::build(
      mesh, {.supports = {{"root", side_of(mesh, 0, 0)}}, .gravity = {0, 0, -3}, .analysis = implicit(0.1, 0.01)});
  Simulation first(model, in_float());
  first.run_to(0.5);
  Simulation second(model, in_float());
  second.restore_state(first.save_state());
  first.run();
  second.run();
  EXPECT_EQ(displacements_of(first, mesh), displacements_of(second, mesh));
}

TEST_P(ImplicitSteps, NeedALength) {
  EXPECT_THAT(message_of([] { return Model::build(box_of(1, 1, 1), {.analysis = implicit(1, 0)}); }),
              ::testing::HasSubstr("needs a time_step"));
}

RUN_ON_EACH_DEVICE(ImplicitSteps);

}  // namespace
}  // namespace tetfem::testing
