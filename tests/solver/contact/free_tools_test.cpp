// Tools with a mass, and supports on tools.

#include <gmock/gmock.h>

#include <cmath>
#include <thread>

#include "tests/support/bodies.hpp"
#include "tetfem/realtime.hpp"

namespace tetfem::testing {
namespace {

class FreeTools : public OnEachDevice {};

Setup weight_on(const TetMesh& mesh, const Analysis& analysis) {
  return {.materials = {neo_hookean(1e5, 0.3, 1)},
          .supports = {{"base", side_of(mesh, 2, 0)}},
          .gravity = {0, 0, -10},
          .analysis = analysis,
          .tools = {{.name = "weight",
                     .shape = ToolShape::box,
                     .size = {3 * cell, 3 * cell, cell},
                     .friction = 0.5,
                     .path = {{{cell, cell, 2.5 * cell}}},
                     .mass = 0.05}}};
}

TEST_P(FreeTools, RestOnTheSolidWithTheirWeight) {
  const TetMesh mesh = box_of(2, 2, 2);
  for (const Element element : {Element::t4, Element::anp, Element::t10}) {
    for (const Solver solver : {Solver::explicit_solver, Solver::implicit_solver}) {
      tetfem::Setup setup = weight_on(mesh, {.solver = solver});
      setup.element = element;
      Simulation simulation(Model::build(mesh, setup), in_float());
      ASSERT_EQ(simulation.run().status, Status::converged) << int(element) << int(solver);
      EXPECT_NEAR(simulation.tool_wrenches()[0].force[2], 0.5, 1e-4);
      const double shortening = 2.5 * cell - simulation.tool_pose(0).position[2];
      EXPECT_NEAR(shortening / (0.5 / (4 * cell * cell) / 1e5 * 2 * cell), 0.93, 0.1);  // its ends cannot spread
    }
  }
}

// With no Poisson effect, the bar is a spring, and a third of its mass moves with the tool.
TEST_P(FreeTools, SwingOnTheSupportThatIsAttachedToThem) {
  const TetMesh mesh = box_of(2, 2, 2);
  const double frequency = std::sqrt(1e5 * 2 * cell / (0.2 + 0.008 / 3));  // rad/s
  for (const Solver solver : {Solver::explicit_solver, Solver::implicit_solver}) {
    tetfem::Setup setup{
        .materials = {neo_hookean(1e5, 0)},
        .supports = {{"base", side_of(mesh, 2, 0)},
                     {.name = "top", .nodes = side_of(mesh, 2, 2 * cell), .tool = "bob"}},
        .analysis = {.type = AnalysisType::dynamics, .time_step = 2e-4, .max_added_mass = 0, .solver = solver},
        .tools = {{.name = "bob",
                   .radius = 0.005,
                   .path = {{{cell, cell, 3 * cell}}},
                   .mass = 0.2,
                   .velocity = {0, 0, 0.002}}}};
    Simulation simulation(Model::build(mesh, setup), in_float());
    const double amplitude = 0.002 * 0.2 / (0.2 + 0.008 / 3) / frequency;
    for (const double sign : {1, 0, -1, 0, 1}) {
      ASSERT_EQ(simulation.advance(M_PI / 2 / frequency).status, Status::completed);
      EXPECT_NEAR((simulation.tool_pose(0).position[2] - 3 * cell) / amplitude, sign, 0.05) << int(solver);
    }
    EXPECT_LT(relative_error({simulation.tool_wrenches()[0].force}, {{0, 0, -1e5 * 2 * cell * amplitude}}), 0.3);
  }
}

// A ball that slides on to a rough plane ends up rolling at five sevenths of its speed.
TEST_P(FreeTools, ABallStartsToRollOnAPlane) {
  const TetMesh mesh = placed(box_of(1, 1, 1), {0, 0.1, 0.1});
  const tetfem::Setup setup{
      .supports = {{"all", all_nodes(mesh)}},
      .gravity = {0, 0, -10},
      .analysis = {.type = AnalysisType::dynamics, .time_step = 2e-4},
      .tools = {{.radius = 0.01, .friction = 0.5, .path = {{{0, 0, 0.01}}}, .mass = 0.1, .velocity = {0.7, 0, 0}},
                {.shape = ToolShape::plane, .friction = 0.5}}};
  Simulation simulation(Model::build(mesh, setup), in_float());
  simulation.advance(0.1);
  const double before = simulation.tool_pose(0).position[0];
  simulation.advance(0.1);
  EXPECT_NEAR((simulation.tool_pose(0).position[0] - before) / 0.1, 0.5, 0.003);
  EXPECT_NEAR(simulation.tool_pose(0).position[2], 0.01, 2e-5);
}

TEST_P(FreeTools, PassTheirMomentumOnToTheSolid) {
  const TetMesh mesh = box_of(3, 3, 3);
  const tetfem::Setup setup{.materials = {neo_hookean(2e4, 0.4)},
                            .analysis = {.type = AnalysisType::dynamics, .max_added_mass = 0},
                            .tools = {{.radius = 0.008,
                                       .friction = 0.3,
                                       .path = {{{-0.009, 0.012, 0.017}}},
                                       .mass = 0.02,
                                       .velocity = {0.3, 0, 0}}}};
  Simulation simulation(Model::build(mesh, setup), in_double());
  simulation.advance(0.1);
  const double before = simulation.tool_pose(0).position[0];
  simulation.advance(0.01);
  const double speed = (simulation.tool_pose(0).position[0] - before) / 0.01;
  const std::vector<double> masses = lumped_masses(mesh, 1000);
  const Field velocities = velocities_of(simulation, mesh);
  double momentum = 0.02 * speed;
  for (std::size_t node = 0; node < masses.size(); ++node) momentum += masses[node] * velocities[node][0];
  EXPECT_NEAR(momentum, 0.02 * 0.3, 1e-7);
  EXPECT_LT(speed, 0.1);
  const Energies energies = simulation.measure().energies;
  EXPECT_LT(energies.kinetic + energies.strain + 0.01 * speed * speed, 0.01 * 0.3 * 0.3);
}

TEST_P(FreeTools, SettleInARealTimeLoop) {
  const TetMesh mesh = box_of(2, 2, 2);
  tetfem::Setup setup = weight_on(mesh, {.type = AnalysisType::dynamics, .damping = 400});
  setup.materials[0].density = 1000;
  setup.contact = Contact{};
  Simulation simulation(Model::build(mesh, setup), {.device = GetParam(), .threads = 1});
  RealTimeLoop loop(simulation);
  EXPECT_THAT(message_of([&] { return loop.post_pose(0, {}); }), ::testing::HasSubstr("moves freely"));
  while (loop.latest_force(0).time < 0.2 && loop.latest_force(0).freshness != Freshness::faulted)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  loop.stop();
  EXPECT_NEAR(loop.latest_force(0).wrench.force[2], 0.5, 1e-3);
  EXPECT_LT(loop.latest_snapshot().tools[0].position[2], 2.49 * cell);
}

RUN_ON_EACH_DEVICE(FreeTools);

TEST(FreeToolSettings, ThatContradictEachOtherAreRefused) {
  const TetMesh mesh = box_of(2, 2, 2);
  const auto expect = [&](const char* cause, const std::function<void(tetfem::Setup&)>& change) {
    tetfem::Setup setup = weight_on(mesh, {.type = AnalysisType::dynamics});
    change(setup);
    EXPECT_THAT(message_of([&] { return Model::build(mesh, setup); }), ::testing::HasSubstr(cause));
  };
  expect("no end", [](tetfem::Setup& it) { it.tools[0].shape = ToolShape::plane; });
  expect("moves freely", [](tetfem::Setup& it) { it.tools[0].path.emplace_back(); });
  expect("mass", [](tetfem::Setup& it) { it.tools[0].mass = -1; });
  expect("only a tool with a mass", [](tetfem::Setup& it) { it.tools[0] = {.radius = 1, .velocity = {1, 0, 0}}; });
  expect("no tool has that name", [](tetfem::Setup& it) { it.supports[0].tool = "wait"; });
  expect("takes no displacement", [](tetfem::Setup& it) {
    it.supports[0].tool = "weight";
    it.supports[0].normal = Vector{0, 0, 1};
  });
}

}  // namespace
}  // namespace tetfem::testing
