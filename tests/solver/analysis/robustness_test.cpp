// Slivers, inversion and loads that no state can bear.

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "mesh/generators.hpp"
#include "tests/support/fixtures.hpp"

namespace tetfem::testing {
namespace {

class Robustness : public OnEachDevice {};

TEST_P(Robustness, MassScalingKeepsASliverFromSettingTheStep) {
  TetMesh mesh = box_of(6, 3, 3);
  tetfem::Setup setup{.materials = {neo_hookean(1e5, 0.4)},
                      .supports = {{"root", side_of(mesh, 0, 0)}},
                      .gravity = {0, 0, -9.81},
                      .analysis = {.type = AnalysisType::dynamics, .duration = 0.04, .max_added_mass = 0}};
  setup.probes = {{"tip", {6 * cell, 0, 0}}};
  const double sound_step = Model::build(mesh, setup).time_step_report().time_step;
  add_sliver(mesh, 150, 1.5e-3);
  Simulation unscaled(Model::build(mesh, setup), in_double());
  const StepReport slow = unscaled.run();

  setup.analysis.max_added_mass = 0.02;
  const Model model = Model::build(mesh, setup);
  const TimeStepReport& scaling = model.time_step_report();
  EXPECT_EQ(scaling.limiting_element, std::ssize(mesh.tets) - 4);
  EXPECT_NEAR(scaling.added_mass, 0.02, 1e-12);
  EXPECT_LT(scaling.unscaled_time_step, 0.2 * sound_step);
  Simulation scaled(model, in_double());
  EXPECT_GE(scaled.advance(0).time_step, scaling.time_step);
  EXPECT_LT(scaled.run().steps, slow.steps / 3);
  EXPECT_LT(relative_error(scaled.measure().probes, unscaled.measure().probes), 0.02);

  setup.analysis.time_step = 2 * scaling.unscaled_time_step;  // takes only the mass that it needs
  EXPECT_THAT(Model::build(mesh, setup).time_step_report().added_mass,
              ::testing::AllOf(::testing::Gt(0), ::testing::Lt(0.005)));
}

TEST_P(Robustness, AddedMassHasNoWeight) {
  TetMesh mesh = box_of(3, 3, 3);
  add_sliver(mesh, 80, 1e-2);
  const Model model = Model::build(
      mesh, {.materials = {neo_hookean(1e5, 0.3)},
             .supports = {{"base", side_of(mesh, 2, 0)}},
             .gravity = {0, 0, -10},
             .analysis = {.type = AnalysisType::dynamics, .duration = 0.1, .damping = 600, .max_added_mass = 0.3}});
  Simulation simulation(model, in_float());
  simulation.run();
  EXPECT_NEAR(reactions_of(simulation)[0][2], 0.27, 1e-4);
}

TEST_P(Robustness, AScrambledCubeRecoversWithTheStableMaterial) {
  const TetMesh mesh = box_of(4, 4, 4);
  for (const Element element : {Element::t4, Element::anp}) {
    for (const AnalysisType type : {AnalysisType::dynamics, AnalysisType::statics}) {
      // Nearer to incompressible, the plain element can settle in a knot.
      const double poisson = element == Element::t4 ? 0.3 : 0.45;
      const tetfem::Setup setup{.element = element,
                                .materials = {{"stable-neo-hookean", {{"young", {3000}}, {"poisson", {poisson}}}}},
                                .analysis = {.type = type, .duration = 3, .damping = 60}};
      std::mt19937 random(3);
      std::uniform_real_distribution<double> place(0, 4 * cell);
      Simulation simulation(Model::build(mesh, setup), in_float());
      simulation.set_state(field_of(mesh, [&](const Vector& x) {
        return Vector{place(random) - x[0], place(random) - x[1], place(random) - x[2]};
      }));
      const StepReport report = simulation.run();
      EXPECT_EQ(report.status, type == AnalysisType::statics ? Status::converged : Status::completed);
      EXPECT_GT(report.inversions, 150);
      EXPECT_EQ(report.inverted_elements, 0);
      double worst = 0;
      for (const ElementResult& result : elements_of(simulation, mesh)) {
        for (const double strain : result.strain) worst = std::max(worst, std::abs(strain));
      }
      EXPECT_LT(worst, 1e-3);
    }
  }
}

// A neo-Hookean balloon holds only so much pressure. The wall here is a sheet, of which the soft half is free.
TEST_P(Robustness, ALoadWithNoEquilibriumDivergesPromptlyAndNamesThePlace) {
  const TetMesh mesh = detail::make_box({8, 4, 1}, {8 * cell, 4 * cell, 0.3 * cell});
  Material soft = neo_hookean(1000, 0.45);
  for (int tet = 0; tet < std::ssize(mesh.tets); ++tet) {
    if (tet / 6 % 8 >= 4) soft.tets.push_back(tet);
  }
  const auto on_rim = [](const Vector& x) {
    return std::abs(x[0] - 6 * cell) > 1.9 * cell || std::abs(x[1] - 2 * cell) > 1.9 * cell;
  };
  tetfem::Setup setup{.materials = {neo_hookean(1e4, 0.3), soft},
                      .supports = {{"rim", nodes_where(mesh, on_rim)}},
                      .pressures = {{side_of(mesh, 2, 0), 2e4}},
                      .analysis = {.duration = 100, .solver = Solver::implicit_solver}};
  // Newton's method ends at the last load that it carried, which the rim then balances.
  Simulation by_newton(Model::build(mesh, setup), in_float());
  const StepReport carried = by_newton.run();
  EXPECT_EQ(carried.status, Status::diverged);
  EXPECT_LT(carried.force_evaluations, 40'000);
  EXPECT_THAT(carried.time, ::testing::AllOf(::testing::Gt(0), ::testing::Lt(10)));
  EXPECT_NEAR(reactions_of(by_newton)[0][2] / (-2e4 * carried.time / 100 * 32 * cell * cell), 1, 0.01);

  for (const AnalysisType type : {AnalysisType::dynamics, AnalysisType::statics}) {
    setup.analysis = {.type = type, .duration = 100, .solver = Solver::explicit_solver};
    Simulation simulation(Model::build(mesh, setup), in_float());
    const StepReport report = simulation.run();
    EXPECT_EQ(report.status, Status::diverged);
    EXPECT_THAT(soft.tets, ::testing::Contains(report.failing_element));
    EXPECT_LT(report.steps, 20'000);
    if (type == AnalysisType::statics) {
      EXPECT_EQ(report.inverted_elements, 0);
    }
    EXPECT_TRUE(std::isfinite(largest(displacements_of(simulation, mesh))));
    EXPECT_TRUE(std::isfinite(largest(reactions_of(simulation))));
  }
}

RUN_ON_EACH_DEVICE(Robustness);

}  // namespace
}  // namespace tetfem::testing
