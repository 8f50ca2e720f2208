// Newton's method beside relaxation and closed forms, and the stability of what either finds.

#include <gmock/gmock.h>

#include <numbers>

#include "mesh/generators.hpp"
#include "solver/api/access.hpp"
#include "tests/support/fixtures.hpp"

namespace tetfem::testing {
namespace {

class ImplicitStatics : public OnEachDevice {
 protected:
  static Simulation solved(const TetMesh& mesh, tetfem::Setup setup, Solver solver, bool allow_direct = true) {
    setup.analysis.solver = solver;
    Simulation simulation =
        detail::Access::simulation(Model::build(mesh, setup), in_double(), {.allow_direct = allow_direct});
    const StepReport report = simulation.run();
    EXPECT_EQ(report.status, Status::converged);
    EXPECT_EQ(report.solver, solver);
    return simulation;
  }

  static void expect_as_relaxed(const TetMesh& mesh, const tetfem::Setup& setup, double tolerance) {
    Simulation relaxed = solved(mesh, setup, Solver::explicit_solver);
    for (const bool direct : {true, false}) {
      Simulation newton = solved(mesh, setup, Solver::implicit_solver, direct);
      EXPECT_LT(relative_error(displacements_of(newton, mesh), displacements_of(relaxed, mesh)), tolerance) << direct;
      EXPECT_LT(relative_error(reactions_of(newton), reactions_of(relaxed)), tolerance) << direct;
    }
  }
};

TEST_P(ImplicitStatics, AgreesWithRelaxationUnderEveryKindOfLoad) {
  const TetMesh mesh = box_of(4, 2, 2);
  for (const Element element : {Element::t4, Element::anp, Element::t10}) {
    tetfem::Setup setup{
        .element = element,
        .materials = {neo_hookean(1e4, 0.45), neo_hookean(5e4, 0.3)},
        .supports = {{.name = "root", .nodes = side_of(mesh, 0, 0), .rotation = Rotation{{1, 0, 0}, {}, 10}},
                     {.name = "bed", .nodes = side_of(mesh, 2, 0), .stiffness = 1e5},
                     {.name = "roller", .nodes = {detail::count_of(mesh.nodes) - 1}, .normal = Vector{1, 2, 0}}},
        .forces = {{.nodes = side_of(mesh, 0, 4 * cell), .torque = Vector{2e-3, 0, 0}}},
        .tractions = {{side_of(mesh, 1, 0), {100, 0, 0}}},
        .pressures = {{side_of(mesh, 2, 2 * cell), 400}},
        .gravity = {0, 0, -9.81}};
    for (int tet = 0; tet < 30; ++tet) setup.materials[1].tets.push_back(tet);
    expect_as_relaxed(mesh, setup, 5e-4);
  }
}

TEST_P(ImplicitStatics, AgreesWithRelaxationUnderABallThatRubs) {
  const TetMesh mesh = box_of(6, 6, 3);
  for (const double friction : {0.0, 0.4}) {
    const tetfem::Setup setup{.supports = {{"floor", side_of(mesh, 2, 0)}},
                              .tools = {{.radius = 2 * cell,
                                         .friction = friction,
                                         .path = {{{3 * cell, 3 * cell, 5.1 * cell}},
                                                  {{3 * cell, 3 * cell, 4.5 * cell}},
                                                  {{3.6 * cell, 3 * cell, 4.5 * cell}}}}}};
    expect_as_relaxed(mesh, setup, friction > 0 ? 0.05 : 3e-3);
  }
}

// P L^2 / (E I) = 1 moves the elastica's tip by 0.3017 L across, and 0.0564 L back.
TEST_P(ImplicitStatics, ASlenderRodBendsAsTheElastica) {
  const double side = 0.1 * cell;
  const TetMesh mesh = detail::make_box({30, 1, 1}, {5 * cell, side, side});
  const double force = 1e6 * std::pow(side, 4) / 12 / std::pow(5 * cell, 2);
  const Model model = Model::build(mesh, {.element = Element::t10,
                                          .materials = {neo_hookean(1e6, 0.3)},
                                          .supports = {{"root", side_of(mesh, 0, 0)}},
                                          .tractions = {{side_of(mesh, 0, 5 * cell), {0, 0, force / (side * side)}}},
                                          .probes = {{"tip", {5 * cell, side / 2, side / 2}}}});
  for (const bool direct : {true, false}) {
    Simulation simulation = detail::Access::simulation(model, in_float(), {.allow_direct = direct});
    const StepReport report = simulation.run();
    EXPECT_EQ(report.solver, Solver::implicit_solver);
    EXPECT_LT(report.force_evaluations, direct ? 300 : 3000);
    EXPECT_LT(relative_error(simulation.measure().probes, {{-0.0564 * 5 * cell, 0, 0.3017 * 5 * cell}}), 0.015);
  }
}

// Clamped at both ends, it bears 4 pi^2 E I / L^2, however much further it is shortened.
TEST_P(ImplicitStatics, AColumnBucklesWithEitherSolver) {
  const TetMesh mesh = detail::make_box({14, 1, 1}, {14 * cell, 1.5 * cell, cell});
  const double euler = 4 * std::pow(std::numbers::pi / (14 * cell), 2) * 1e5 * 1.5 * std::pow(cell, 4) / 12;
  for (const Solver solver : {Solver::implicit_solver, Solver::explicit_solver}) {
    for (const double shortening : {0.01, 0.04}) {
      Simulation simulation =
          solved(mesh,
                 {.element = Element::t10,
                  .materials = {neo_hookean(1e5, 0)},
                  .supports = {{"root", side_of(mesh, 0, 0)},
                               {"end", side_of(mesh, 0, 14 * cell), {-shortening * 14 * cell, 0.0, 0.0}}}},
                 solver);
      const double straight = 1e5 * 1.5 * cell * cell * shortening;
      EXPECT_NEAR(reactions_of(simulation)[0][0] / std::min(straight, euler), 1, 0.06);
    }
  }
}

// A neo-Hookean sphere of radius R and thickness t bears at most 1.24 mu t / R.
TEST_P(ImplicitStatics, ABalloonCarriesItsLimitPressureAndNoMore) {
  TetMesh mesh = detail::make_box({3, 3, 1}, {1, 1, 1});
  const std::vector<std::int32_t> inside = side_of(mesh, 2, 0);
  std::vector<Support> cuts;
  for (int i = 0; i < 4; ++i) {
    Vector normal{0, 0, i < 2 ? 0.0 : -0.3};
    normal[i % 2] = 1;
    cuts.push_back({.name = std::to_string(i), .nodes = side_of(mesh, i % 2, i < 2 ? 0 : 1), .normal = normal});
  }
  for (Vector& x : mesh.nodes) {  // a patch of the shell, between four planes through its centre
    const double scale = (0.99 + 0.02 * x[2]) / std::hypot(0.3 * x[0], 0.3 * x[1], 1);
    x = {0.3 * x[0] * scale, 0.3 * x[1] * scale, scale};
  }
  const double limit = 1.24 * 1e5 * 0.02;
  Simulation simulation(Model::build(mesh, {.element = Element::t10,
                                            .materials = {neo_hookean(3e5, 0.499)},
                                            .supports = cuts,
                                            .pressures = {{inside, 2 * limit}},
                                            .analysis = {.solver = Solver::implicit_solver}}),
                        in_double());
  const StepReport report = simulation.run();
  EXPECT_EQ(report.status, Status::diverged);
  EXPECT_NEAR(report.time, 0.5, 0.02);
  EXPECT_LT(report.force_evaluations, 10'000);
}

TEST_P(ImplicitStatics, MultigridIterationsBarelyGrowWithTheMesh) {
  const auto evaluations = [](int cells) {
    const TetMesh mesh = box_of(cells, cells, cells);
    tetfem::Setup setup{.supports = stretch_test_supports(mesh), .analysis = {.solver = Solver::implicit_solver}};
    return detail::Access::simulation(Model::build(mesh, setup), in_double(), {.allow_direct = false})
        .run()
        .force_evaluations;
  };
  EXPECT_LT(evaluations(13), 2 * evaluations(6));
}

TEST_P(ImplicitStatics, MultigridIterationsBarelyGrowWithPoissonsRatio) {
  const TetMesh mesh = box_of(4, 4, 4);
  const auto evaluations = [&](double poisson) {
    return solved(mesh,
                  {.element = Element::t10,
                   .materials = {neo_hookean(1e4, poisson)},
                   .supports = stretch_test_supports(mesh)},
                  Solver::implicit_solver, /*allow_direct=*/false)
        .run()
        .force_evaluations;
  };
  EXPECT_LT(evaluations(0.49999), 2 * evaluations(0.49));
}

// The plate drags the block's top further than friction can hold it.
TEST_P(ImplicitStatics, APlateThatSlidesFeelsCoulombsForce) {
  const TetMesh mesh = box_of(4, 4, 3);
  const Tool plate{.shape = ToolShape::plane,
                   .friction = 0.2,
                   .path = {{{0, 0, 3 * cell}, {0, 1, 0, 0}}, {{0.4 * cell, 0, 2.9 * cell}, {0, 1, 0, 0}}}};
  for (const bool direct : {true, false}) {
    Simulation simulation =
        solved(mesh, {.supports = {{"floor", side_of(mesh, 2, 0)}}, .tools = {plate}}, Solver::implicit_solver, direct);
    const Vector force = simulation.measure().tools[0].force;
    EXPECT_NEAR(force[0] / force[2], -0.2, 0.004);
    EXPECT_LT(simulation.run().force_evaluations, 3000);
  }
}

// It starts with no contact at all, and the slope is half of what friction can hold.
TEST_P(ImplicitStatics, ABodyRestsOnASlopeWithoutSliding) {
  const TetMesh mesh = box_of(4, 4, 2);
  for (const double young : {1e5, 1e8}) {
    Simulation simulation = solved(mesh,
                                   {.materials = {neo_hookean(young, 0.3)},
                                    .gravity = {2, 0, -10},
                                    .probes = {{"sole", {2 * cell, 2 * cell, 0}}},
                                    .tools = {{.shape = ToolShape::plane, .friction = 0.4, .path = {{}}}}},
                                   Solver::implicit_solver);
    const double mass = 1000 * 32 * cell * cell * cell;
    const Measurements measured = simulation.measure();
    EXPECT_LT(relative_error({measured.tools[0].force}, {{2 * mass, 0, -10 * mass}}), 1e-4);
    EXPECT_LT(std::abs(measured.probes[0][0]), std::abs(measured.probes[0][2]));
  }
}

TEST_P(ImplicitStatics, AStateRestoresItsBits) {
  const TetMesh mesh = box_of(5, 2, 2);
  const Model model = Model::build(mesh, {.element = Element::t10,
                                          .supports = {{"root", side_of(mesh, 0, 0)},
                                                       {.name = "bed", .nodes = side_of(mesh, 2, 0), .stiffness = 1e3}},
                                          .gravity = {0, 0, -3},
                                          .analysis = {.solver = Solver::implicit_solver}});
  for (const bool direct : {true, false}) {
    Simulation first = detail::Access::simulation(model, in_float(), {.allow_direct = direct});
    first.run_to(0.9);
    Simulation second = detail::Access::simulation(model, in_float(), {.allow_direct = direct});
    second.restore_state(first.save_state());
    EXPECT_EQ(first.run().force_evaluations, second.run().force_evaluations);
    EXPECT_EQ(displacements_of(first, mesh), displacements_of(second, mesh));
  }
}

RUN_ON_EACH_DEVICE(ImplicitStatics);

}  // namespace
}  // namespace tetfem::testing
