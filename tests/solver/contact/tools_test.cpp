// Tools: against closed forms, and as an embedding program drives them.

#include <cmath>

#include "mesh/generators.hpp"
#include "mesh/surface.hpp"
#include "tests/support/bodies.hpp"

namespace tetfem::testing {
namespace {

class Tools : public OnEachDevice {};

Tool ball(double radius, const Vector& from, const Vector& to) {
  return {.name = "ball", .radius = radius, .path = {{from}, {to}}};
}

Setup block_under(const TetMesh& mesh, const Tool& tool, const Analysis& analysis = {}) {
  tetfem::Setup setup{.supports = {{"base", side_of(mesh, 2, 0)}}, .analysis = analysis};
  setup.tools = {tool};
  return setup;
}

constexpr Analysis settling{.type = AnalysisType::dynamics, .duration = 10, .damping = 60};

TEST_P(Tools, ASphereIndentsAsHertzSays) {
  const double radius = 0.1;
  const double contact = 0.004;
  const double depth = contact * contact / radius;
  const auto force_over_hertz = [&](int cells) {
    const TetMesh mesh = hertz_block(cells, contact);
    tetfem::Setup setup{.supports = rollers(mesh), .analysis = {.tolerance = 1e-3}};
    setup.supports.back() = {"base", side_of(mesh, 2, 50 * contact)};
    setup.tools = {ball(radius, {0, 0, -radius}, {0, 0, depth - radius})};
    Simulation simulation(Model::build(mesh, setup), in_double());
    EXPECT_EQ(simulation.run().status, Status::converged);
    return -4 * simulation.tool_wrenches()[0].force[2] / (4.0 / 3 * 3000 / (1 - 0.45 * 0.45) * contact * depth);
  };
  const double coarse = force_over_hertz(10);
  const double fine = force_over_hertz(14);
  EXPECT_NEAR(fine, 1, 0.12);
  EXPECT_NEAR((14 * 14 * fine - 10 * 10 * coarse) / (14 * 14 - 10 * 10), 1, 0.02);  // extrapolated, at second order
}

TEST_P(Tools, ATouchOfAnyLightnessConvergesInFloat) {
  const TetMesh mesh = detail::make_box({8, 8, 2}, {8 * cell, 8 * cell, 2 * cell});
  for (const double depth : {1e-9, 1e-7, 1e-6, 1e-5, 1e-4}) {
    const Vector pressed{cell, cell, 2 * cell + 0.1 - depth};
    const Model model = Model::build(mesh, block_under(mesh, ball(0.1, pressed, pressed)));
    const auto force_with = [&](const Options& options) {
      Simulation simulation(model, options);
      EXPECT_EQ(simulation.run().status, Status::converged) << depth;
      return simulation.tool_wrenches()[0].force[2];
    };
    const double exact = force_with(in_double());
    EXPECT_NEAR(force_with(in_float()), exact, exact * 3e-8 / depth + 1e-5) << depth;  // positions round to 1e-8 m
  }
}

TEST_P(Tools, ABlockSticksOnASlopeUpToTheFrictionAngle) {
  const TetMesh mesh = box_of(4, 4, 1);
  const double friction = 0.4;
  const auto speeds = [&](double slope) {
    tetfem::Setup setup{.materials = {neo_hookean(1e5, 0.3)},
                        .analysis = {.type = AnalysisType::dynamics, .duration = 9, .max_added_mass = 0}};
    setup.materials[0].prony = {{0.5, 3e-4}};
    setup.tools = {{.name = "floor", .shape = ToolShape::plane, .friction = friction}};
    setup.probes = {{"middle", {2 * cell, 2 * cell, cell / 2}}};
    Simulation simulation(Model::build(mesh, setup), in_float());
    for (int frame = 1; frame <= 100; ++frame) {
      simulation.set_gravity({std::clamp(frame / 50.0 - 1, 0.0, 1.0) * 10 * slope, 0, -std::min(frame / 5.0, 10.0)});
      simulation.advance(0.001);
    }
    std::array<double, 2> found{};
    for (double& speed : found) {
      const double before = simulation.measure().probes[0][0];
      simulation.advance(0.1);
      speed = (simulation.measure().probes[0][0] - before) / 0.1;
    }
    return found;
  };
  EXPECT_LT(std::abs(speeds(0.97 * friction)[1]), 1e-5);
  for (const double slope : {1.03 * friction, 1.5 * friction}) {
    const auto [earlier, later] = speeds(slope);
    EXPECT_NEAR((later - earlier) / 0.1, 10 * (slope - friction), 0.02);
  }
}

TEST_P(Tools, FrictionHoldsHoweverShortTheStep) {
  const TetMesh mesh = detail::make_box({5, 4, 2}, {0.04, 0.03, 0.02}, 0.2);
  const auto held_force = [&](double time_step) {
    const tetfem::Setup setup{.materials = {neo_hookean(6e4, 0.49)},
                              .supports = {{.name = "base", .nodes = side_of(mesh, 2, 0)}},
                              .analysis = {.type = AnalysisType::dynamics, .time_step = time_step, .damping = 400},
                              .tools = {{.radius = 0.008, .friction = 0.8, .path = {{{0.02, 0.015, 0.028}}}}}};
    Simulation simulation(Model::build(mesh, setup), in_double());
    for (const Vector& to : {Vector{0.02, 0.015, 0.025}, {0.023, 0.011, 0.025}}) {
      simulation.move_tool(0, {to});
      simulation.advance(0.02);
    }
    simulation.advance(0.06);
    const Vector force = simulation.measure().tools[0].force;
    return std::hypot(force[0], force[1]);
  };
  const double wanted = held_force(2e-5);
  EXPECT_NEAR(held_force(2e-6), wanted, 0.02 * wanted);
}

Tool cube_as_a_surface(double side) {
  TetMesh cube = detail::make_box({2, 2, 2}, {side, side, side});
  for (Vector& node : cube.nodes) node = {node[0] - side / 2, node[1] - side / 2, node[2] - side / 2};
  Tool tool{.shape = ToolShape::mesh};
  tool.surface = {cube.nodes, detail::boundary_triangles(cube, std::vector<bool>(cube.nodes.size(), true))};
  return tool;
}

TEST_P(Tools, EveryShapeIsBalancedByTheSupportAtRest) {
  const TetMesh mesh = box_of(5, 4, 2);
  const Vector pivot = Vector{2.5 * cell, 2 * cell, 0};
  const std::array<double, 4> tilt{1, 0.05, 0.1, 0.2};
  const std::vector<std::pair<Tool, Pose>> cases{
      {{.shape = ToolShape::plane}, {{0.02, 0.02, 0.023}, {0, 1, 0, 0.02}}},
      {{.shape = ToolShape::sphere, .radius = 0.012}, {{0.021, 0.017, 0.0325}}},
      {{.shape = ToolShape::capsule, .radius = 0.005, .length = 0.02}, {{0.024, 0.022, 0.027}, {1, 0.9, 0.3, 0}}},
      {{.shape = ToolShape::box, .size = {0.016, 0.016, 0.016}}, {{0.026, 0.018, 0.0305}, tilt}},
      {cube_as_a_surface(0.016), {{0.026, 0.018, 0.0305}, tilt}}};
  std::vector<Vector> forces;
  for (auto [tool, start] : cases) {
    for (const Analysis& analysis : {Analysis{}, settling}) {
      tool.friction = 0.3;
      tool.path = {start};
      Simulation simulation(Model::build(mesh, block_under(mesh, tool, analysis)), in_float());
      simulation.move_tool(
          0, {{start.position[0] + 0.001, start.position[1], start.position[2] - 0.005}, start.orientation});
      const bool dynamic = analysis.type == AnalysisType::dynamics;
      ASSERT_EQ(simulation.advance(0.2).status, dynamic ? Status::completed : Status::converged) << forces.size();
      if (dynamic) simulation.advance(0.5);
      const Wrench wrench = simulation.tool_wrenches()[0];
      const Reaction reaction = simulation.measure().reactions[0];
      EXPECT_GT(wrench.force[2], 0.01);
      EXPECT_LT(relative_error({reaction.force}, {wrench.force}), 1e-3) << forces.size();
      // The base's nodes are jittered, so its pivot is only near the middle.
      const double moved = wrench.torque[1] + (wrench.position[2] - pivot[2]) * wrench.force[0] -
                           (wrench.position[0] - pivot[0]) * wrench.force[2];
      EXPECT_NEAR(moved, reaction.torque[1], 0.03 * cell * wrench.force[2]) << forces.size();
      forces.push_back(wrench.force);
    }
  }
  // The box, and its surface. With friction, their static forces differ more.
  EXPECT_LT(relative_error({forces[9]}, {forces[7]}), 0.05);
  EXPECT_LT(relative_error({forces[8]}, {forces[6]}), 0.2);
}

TEST_P(Tools, ATipFarSmallerThanAnElementDoesNotSlipThrough) {
  const TetMesh mesh = detail::make_box({4, 4, 3}, {4 * cell, 4 * cell, 3 * cell});
  const double radius = cell / 20;
  const double x = 1.67 * cell;
  const double y = 1.33 * cell;  // the middle of a triangle
  for (const double length : {0.0, 3 * cell}) {
    const double height = 3 * cell + radius + length / 2;
    Tool tip = ball(radius, {x, y, height}, {x, y, height - cell});
    if (length > 0) tip.shape = ToolShape::capsule;
    tip.length = length;
    tip.friction = 1;
    tip.curve = {CurveShape::smooth, 0, 0.2};
    tetfem::Setup setup = block_under(mesh, tip, settling);
    setup.probes = {{"under the tip", {x, y, 3 * cell}}};
    Simulation simulation(Model::build(mesh, setup), in_float());
    ASSERT_EQ(simulation.advance(0.4).status, Status::completed);
    EXPECT_NEAR(simulation.measure().probes[0][2], -cell, 2 * radius);
  }
}

TEST_P(Tools, AnUndampedBodyBouncesWithoutGainingEnergy) {
  const TetMesh mesh = box_of(3, 3, 3);
  for (const double friction : {0.0, 0.8}) {
    tetfem::Setup setup{.materials = {neo_hookean(2e4, 0.4)},
                        .gravity = {0, 0, -9.81},
                        .analysis = {.type = AnalysisType::dynamics, .duration = 5, .energy_balance = true}};
    setup.tools = {{.shape = ToolShape::plane, .friction = friction, .path = {{{0, 0, -0.01}}}}};
    setup.probes = {{"middle", {1.5 * cell, 1.5 * cell, 1.5 * cell}}};
    Simulation simulation(Model::build(mesh, setup), in_float());
    const double fall = 0.027 * 9.81 * 0.01;  // J
    for (int sample = 1; sample <= 50; ++sample) {
      ASSERT_EQ(simulation.run_to(sample / 50.0).status, Status::completed);
      const Measurements found = simulation.measure();
      EXPECT_LT(found.energies.kinetic + found.energies.strain + fall * found.probes[0][2] / 0.01, 0.1 * fall);
      EXPECT_GT(found.probes[0][2], -0.015);
    }
  }
}

TEST_P(Tools, GraspLiftsTissueAndReleaseLetsItGo) {
  const TetMesh mesh = detail::make_box({4, 4, 2}, {4 * cell, 4 * cell, 2 * cell});
  const Vector top{2 * cell, 2 * cell, 2 * cell};
  for (const Analysis& analysis : {Analysis{}, settling}) {
    tetfem::Setup setup = block_under(mesh, {.radius = 0.004, .path = {{{top[0], top[1], top[2] + 0.005}}}}, analysis);
    setup.probes = {{"top", top}};
    const Model model = Model::build(mesh, setup);
    Simulation simulation(model, in_float());
    EXPECT_EQ(simulation.grasp(0, 0.0005), 0);
    EXPECT_EQ(simulation.grasp(0, 0.008), 7);  // the six faces at the nearest node
    simulation.move_tool(0, {{top[0], top[1], top[2] + 0.011}});
    simulation.advance(0.2);

    Simulation other(model, in_double());  // grasps and poses are part of the state
    other.restore_state(simulation.save_state());
    other.advance(0.5);
    const Measurements held = other.measure();
    EXPECT_NEAR(held.probes[0][2], 0.006, 1e-4);
    EXPECT_LT(held.tools[0].force[2], -0.05);
    EXPECT_LT(relative_error({held.reactions[0].force}, {held.tools[0].force}), 1e-3);

    other.release(0);
    other.advance(0.7);
    EXPECT_LT(largest(displacements_of(other, mesh)), 1e-6);
    EXPECT_EQ(other.tool_wrenches()[0].force, Vector{});
  }
}

TEST_P(Tools, PosesSetEachFrameMatchAPathOnEveryStrategy) {
  const TetMesh mesh = box_of(5, 4, 2);
  Tool tool{.shape = ToolShape::box, .size = {0.02, 0.01, 0.01}, .friction = 0.5};
  tool.path = {{{0.02, 0.02, 0.026}}, {{0.03, 0.02, 0.021}, {std::cos(0.5), 0, 0, std::sin(0.5)}}};
  tool.curve = {CurveShape::linear};
  const Model model = Model::build(
      mesh,
      block_under(mesh, tool, {.type = AnalysisType::dynamics, .duration = 0.1, .time_step = 5e-5, .damping = 50}));
  Simulation scripted(model, in_double());
  scripted.run();
  for (const Assembly assembly : {Assembly::atomic, Assembly::colored, Assembly::gather}) {
    for (const Layout layout : {Layout::flat, Layout::tiled}) {
      Simulation steered(model, {GetParam(), 0, assembly, layout, Precision::float64});
      for (int frame = 1; frame <= 20; ++frame) {
        const double t = frame / 20.0;
        steered.move_tool(
            0, {{0.02 + 0.01 * t, 0.02, 0.026 - 0.005 * t}, {2 * std::cos(0.5 * t), 0, 0, 2 * std::sin(0.5 * t)}});
        steered.advance(0.005);
      }
      EXPECT_LT(relative_error(displacements_of(steered, mesh), displacements_of(scripted, mesh)), 1e-6);
      EXPECT_LT(relative_error({steered.tool_wrenches()[0].torque}, {scripted.tool_wrenches()[0].torque}), 1e-6);
    }
  }
}

TEST_P(Tools, LoadsAndSupportsCanChangeBetweenCalls) {
  const TetMesh mesh = box_of(4, 2, 2);
  const std::vector<std::int32_t> top = side_of(mesh, 2, 2 * cell);
  tetfem::Setup fixed{.supports = stretch_test_supports(mesh),
                      .forces = {{top, {0, 0.01, 0}}},
                      .tractions = {{top, {20, 0, 0}}},
                      .pressures = {{top, 40}},
                      .gravity = {0, 0, -2}};
  fixed.supports[1].rotation = Rotation{{1, 0, 0}, {0, cell, cell}, 30};
  Simulation wanted(Model::build(mesh, fixed), in_float());
  wanted.run();
  for (const Analysis& analysis : {Analysis{}, settling}) {
    tetfem::Setup other = fixed;
    other.supports[1].rotation = Rotation{{1, 0, 0}, {0, cell, cell}, -10};
    other.forces[0].total = other.tractions[0].value = other.gravity = {};
    other.pressures[0].value = -15;
    other.analysis = analysis;
    Simulation simulation(Model::build(mesh, other), in_float());
    simulation.advance(0.3);
    simulation.move_support(1, {0.002, 0, 0}, 30);
    simulation.set_force(0, {0, 0.01, 0});
    simulation.set_traction(0, {20, 0, 0});
    simulation.set_pressure(0, 40);
    simulation.set_gravity({0, 0, -2});
    simulation.advance(0.3);
    simulation.advance(0.6);
    EXPECT_LT(relative_error(displacements_of(simulation, mesh), displacements_of(wanted, mesh)), 1e-3);
    EXPECT_THROW(simulation.move_support(0, {}, 5), InputError);
    EXPECT_THROW(simulation.set_force(1, {}), InputError);
    EXPECT_THROW(simulation.set_pressure(0, NAN), InputError);
    EXPECT_THROW(simulation.move_tool(0, {}), InputError);
  }
}

RUN_ON_EACH_DEVICE(Tools);

TEST(ToolSurfaces, MustBeClosedAndThickEnough) {
  const TetMesh mesh = box_of(1, 1, 1);
  const auto refusal = [&](const Tool& tool) {
    return message_of([&] { return Model::build(mesh, block_under(mesh, tool)); });
  };
  Tool open = cube_as_a_surface(1);
  open.surface.triangles.pop_back();
  EXPECT_NE(refusal(open).find("3 of its edges"), std::string::npos);
  Tool thin = cube_as_a_surface(1);
  for (Vector& vertex : thin.surface.vertices) vertex[2] /= 500;
  EXPECT_NE(refusal(thin).find("too thin"), std::string::npos);
  EXPECT_NE(refusal({.radius = 0}).find("radius"), std::string::npos);
  EXPECT_NE(refusal({.radius = 1, .path = {{{}, {0, 0, 0, 0}}}}).find("quaternion"), std::string::npos);
}

}  // namespace
}  // namespace tetfem::testing
