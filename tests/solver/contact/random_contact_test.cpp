// Seeded drops and pokes. Whether anything has passed through is judged from the positions alone.

#include <gmock/gmock.h>

#include <cmath>

#include "mesh/generators.hpp"
#include "tests/support/bodies.hpp"
#include "tests/support/dice.hpp"

namespace tetfem::testing {
namespace {

class RandomContact : public OnEachDevice {
 protected:
  /// It starts the random numbers too.
  tetfem::Setup on_a_base(const TetMesh& mesh, int seed) {
    dice = Dice(seed);
    return {.element = std::array{Element::anp, Element::t4, Element::t10}[seed % 3],
            .materials = {neo_hookean(dice.on_log_scale(5e3, 5e4), dice.between(0.2, 0.47))},
            .supports = {{"base", side_of(mesh, 2, 0)}},
            .analysis = {.type = AnalysisType::dynamics, .damping = dice.between(0, 20)}};
  }

  Dice dice;
};

constexpr int seeds = 12;

TEST_P(RandomContact, NoDroppedBodyGetsIntoAnother) {
  const TetMesh lower = box_of(4, 4, 2);
  for (int seed = 0; seed < seeds; ++seed) {
    tetfem::Setup setup = on_a_base(lower, seed);
    const Vector size{dice.between(0.5, 2) * cell, dice.between(0.5, 2) * cell, dice.between(0.5, 2) * cell};
    const Vector above{dice.between(1.5, 2.5) * cell, dice.between(1.5, 2.5) * cell, 2.1 * cell};
    const TwoBodies bodies(
        lower, placed(detail::make_box({2, 2, 2}, size, 0.1, seed), above, dice.between(0, 1.5), dice.between(0, 6)));
    setup.gravity = {0, 0, -9.81};
    setup.initial_velocities =
        bodies.by_body({}, {dice.between(-0.2, 0.2), dice.between(-0.2, 0.2), -dice.between(0.1, 1)});
    setup.contact = Contact{seed % 2 * dice.between(0, 1)};
    setup.analysis.duration = 0.05;
    Simulation simulation(Model::build(bodies.mesh, setup), in_float());
    for (int sample = 1; sample <= 10; ++sample) {
      const StepReport report = simulation.run_to(sample / 10.0);
      ASSERT_EQ(report.status, Status::completed) << seed;
      ASSERT_FALSE(report.passed_through) << seed;
      // The corners of quadratic elements say little of their faces.
      ASSERT_LT(bodies.deepest_node(displacements_of(simulation, bodies.mesh)),
                setup.element == Element::t10 ? 0.2 : 0.05)
          << seed;
    }
    const Penetration penetration = simulation.measure().contact.value_or(Penetration{1, 1, true});
    EXPECT_FALSE(penetration.is_large) << seed;
    EXPECT_GT(penetration.peak, 0) << seed;  // they have met
  }
}

TEST_P(RandomContact, NoTipGetsThroughTheSurface) {
  const TetMesh mesh = box_of(4, 4, 3);
  for (int seed = 0; seed < 16 * seeds; ++seed) {
    tetfem::Setup setup = on_a_base(mesh, seed);
    if (setup.element == Element::t10) setup.element = Element::anp;
    const double radius = dice.on_log_scale(0.03, 1.5) * cell;
    const Vector from{dice.between(1.3, 2.7) * cell, dice.between(1.3, 2.7) * cell, 3.01 * cell + radius};
    const Vector to{from[0] + dice.between(-0.5, 0.5) * cell, from[1] + dice.between(-0.5, 0.5) * cell,
                    from[2] - dice.between(0.3, 1) * cell};
    setup.tools = {{.radius = radius,
                    .friction = seed % 2 * dice.between(0, 1),
                    .path = {{from}, {to}},
                    .curve = {CurveShape::linear}}};
    setup.analysis.duration = dice.on_log_scale(0.005, 0.2);
    Simulation simulation(Model::build(mesh, setup), in_float());
    for (int sample = 1; sample <= 10; ++sample) {
      ASSERT_EQ(simulation.run_to(sample / 10.0).status, Status::completed) << seed;
      const double distance =
          distance_to_solid(mesh, displacements_of(simulation, mesh), simulation.tool_pose(0).position);
      ASSERT_GT(distance, radius - 0.05 * cell) << seed;
    }
    EXPECT_FALSE(simulation.measure().tool_penetrations[0].is_large) << seed;
  }
}

// Whether a ball of this radius stays clear of the solid at rest on its way.
bool passes_by(const TetMesh& mesh, const Vector& from, const Vector& to, double radius) {
  const std::vector<Vector> at_rest(mesh.nodes.size());
  const double length = std::hypot(to[0] - from[0], to[1] - from[1], to[2] - from[2]);
  for (double share = 0; share < 1;) {
    Vector point{};
    for (int axis = 0; axis < 3; ++axis) point[axis] = std::lerp(from[axis], to[axis], share);
    const double room = distance_to_solid(mesh, at_rest, point) - radius;
    if (room < 0.1 * cell) return false;
    share += (room - 0.05 * cell) / length;
  }
  return true;
}

TEST_P(RandomContact, AFastToolThatMissesTheSolidLeavesItAtRest) {
  const TetMesh mesh = box_of(4, 4, 2);
  for (int seed = 0; seed < 6 * seeds; ++seed) {
    tetfem::Setup setup = on_a_base(mesh, seed);
    const double radius = dice.on_log_scale(0.1, 1.5) * cell;
    const double travel = dice.on_log_scale(3, 100) * cell;
    Vector from{};
    Vector to{};
    do {
      for (int axis = 0; axis < 3; ++axis) {
        from[axis] = dice.between(-2, 6) * cell;
        to[axis] = from[axis] + dice.between(-1, 1) * travel;
      }
    } while (!passes_by(mesh, from, to, radius));
    setup.tools = {std::array<Tool, 3>{{{.radius = radius},
                                        {.shape = ToolShape::capsule, .radius = radius / 3, .length = radius},
                                        {.shape = ToolShape::box, .size = {radius, radius, radius}}}}[seed / 3 % 3]};
    setup.tools[0].path = {{from}};
    const Model model = Model::build(mesh, setup);
    const double step = model.time_step_report().time_step / 2;
    Simulation simulation(model, in_float());
    for (const Vector& position : {from, to, from, from}) {
      simulation.move_tool(0, {position, {1, position == to ? 0.2 : 0, 0, 0}});
      ASSERT_EQ(simulation.advance(step).status, Status::completed) << seed;
    }
    EXPECT_THAT(displacements_of(simulation, mesh), ::testing::Each(Vector{})) << seed;
  }
}

TEST_P(RandomContact, AFastBallThatHitsTheSolidDentsItInTheSameStep) {
  const TetMesh mesh = box_of(4, 4, 3);
  for (int seed = 0; seed < 4 * seeds; ++seed) {
    tetfem::Setup setup = on_a_base(mesh, seed);
    if (setup.element == Element::t10) setup.element = Element::anp;
    const double radius = dice.on_log_scale(0.3, 1.5) * cell;
    const double depth = dice.between(0.1, 0.2) * cell;
    const Vector to{dice.between(1, 3) * cell, dice.between(1, 3) * cell, 3 * cell - depth + radius};
    const double height = dice.on_log_scale(0.5, 20) * cell;
    setup.tools = {{.radius = radius, .path = {{{to[0], to[1], to[2] + height}}}}};
    const Model model = Model::build(mesh, setup);
    Simulation simulation(model, in_float());
    simulation.move_tool(0, {to});
    ASSERT_EQ(simulation.advance(model.time_step_report().time_step / 2).status, Status::completed) << seed;
    EXPECT_GT(distance_to_solid(mesh, displacements_of(simulation, mesh), to), radius - depth / 2) << seed;
  }
}

TEST_P(RandomContact, AnAdvanceOfNoTimePlacesAToolBeyondTheSolid) {
  const TetMesh mesh = box_of(4, 4, 2);
  tetfem::Setup setup = on_a_base(mesh, 0);
  setup.tools = {{.radius = cell, .path = {{{-1.2 * cell, 2 * cell, cell}}}}};
  Simulation simulation(Model::build(mesh, setup), in_float());
  const Vector beyond{5.2 * cell, 2 * cell, cell};
  ASSERT_EQ(simulation.advance(1e-3).status, Status::completed);
  simulation.move_tool(0, {beyond});
  ASSERT_EQ(simulation.advance(0).status, Status::completed);
  ASSERT_EQ(simulation.advance(1e-3).status, Status::completed);
  EXPECT_NEAR(simulation.tool_pose(0).position[0], beyond[0], 1e-6 * cell);
  EXPECT_THAT(displacements_of(simulation, mesh), ::testing::Each(Vector{}));
}

RUN_ON_EACH_DEVICE(RandomContact);

}  // namespace
}  // namespace tetfem::testing
