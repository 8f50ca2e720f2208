// Cuts that the real-time loop makes on a second thread. Tests never depend on how soon that gets to them.

#include <thread>

#include "tests/support/cutting.hpp"
#include "tetfem/cut_skin.hpp"
#include "tetfem/realtime.hpp"

namespace tetfem::testing {
namespace {

class BackgroundCuts : public OnEachDevice {};

// Returns the force of the frame that took it.
Vector post_and_wait(RealTimeLoop& loop, int tool, const Pose& pose) {
  const auto before = loop.latest_force(tool).pose;
  loop.post_pose(tool, pose);
  while (loop.latest_force(tool).pose == before && loop.fault().empty())
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  return loop.latest_force(tool).wrench.force;
}

TEST_P(BackgroundCuts, PartTheSolidWhereTheBladeWent) {
  const TetMesh mesh = box_of(6, 3, 4);
  tetfem::Setup setup = cuttable(200);
  setup.materials = {neo_hookean(1e5, 0.4)};
  setup.gravity = {0, 0, -10};
  setup.gravity_curve = {CurveShape::step};
  setup.supports = {{"base", side_of(mesh, 2, 0)}, {"top", side_of(mesh, 2, 4 * cell)}};
  setup.tools = {blade_from(-cell / 2, 1.7 * cell, 2)};
  const Model model = Model::build(mesh, setup);
  CutSkin skin(model);
  Simulation simulation(model, in_float());
  RealTimeLoop loop(simulation, {.snapshot_period = 0});
  double drag = 0;
  for (int pose = 1; pose <= 140; ++pose) {
    drag = std::max(drag, -post_and_wait(loop, 0, blade_at(cell * (pose / 20.0 - 0.5), 1.7 * cell))[0]);
    const Snapshot& snapshot = loop.latest_snapshot();
    skin.update(snapshot.displacements, snapshot.cuts);
  }
  loop.stop();
  ASSERT_EQ(loop.fault(), "");
  EXPECT_NEAR(drag, 2 * 3 * cell, 0.2 * 2 * 3 * cell);
  EXPECT_EQ(simulation.count_pieces(), 2);
  EXPECT_LT(skin.first_cut_triangle(), std::ssize(skin.triangles()));

  // The device has what the host has, so a copy that is built from the host's record carries the same weight.
  Simulation copy(model, in_float());
  copy.restore_state(simulation.save_state());
  const double weight = 1000 * 10 * 6 * 3 * 1.7 * cell * cell * cell;
  for (Simulation* const it : {&simulation, &copy}) {
    it->advance(0.2);
    EXPECT_NEAR(reactions_of(*it)[0][2], weight, 0.02 * weight);
  }
  EXPECT_NEAR(reactions_of(copy)[0][2], reactions_of(simulation)[0][2], 1e-4 * weight);
}

// Its changes are more than one list of patches holds.
TEST_P(BackgroundCuts, MayBeOfAnySize) {
  const TetMesh mesh = box_of(12, 10, 3);
  tetfem::Setup setup = cuttable(200);
  setup.supports = {{"base", side_of(mesh, 2, 0)}, {"top", side_of(mesh, 2, 3 * cell)}};
  setup.tools = {blade_from(-cell, 1.4 * cell)};
  setup.tools[0].length = 40 * cell;
  const Model model = Model::build(mesh, setup);
  Simulation simulation(model, in_float());
  RealTimeLoop loop(simulation);
  post_and_wait(loop, 0, blade_at(13 * cell, 1.4 * cell));
  while (loop.latest_snapshot().cuts.events.empty() && loop.fault().empty()) std::this_thread::yield();
  loop.stop();
  ASSERT_EQ(loop.fault(), "");
  EXPECT_EQ(simulation.count_pieces(), 2);
  simulation.move_support(1, {0, 0, cell});
  simulation.advance(0.1);
  simulation.advance(0.2);
  EXPECT_LT(std::abs(reactions_of(simulation)[0][2]), 1e-3 * 1e4 * 120 * cell * cell);
}

RUN_ON_EACH_DEVICE(BackgroundCuts);

}  // namespace
}  // namespace tetfem::testing
