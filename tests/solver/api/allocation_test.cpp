// A program of its own, since it replaces the global allocator.

#include <atomic>
#include <cstdlib>
#include <new>
#include <thread>

#include "tests/support/actuated.hpp"
#include "tests/support/cutting.hpp"
#include "tests/support/poking.hpp"
#include "tetfem/cut_skin.hpp"
#include "tetfem/realtime.hpp"
#include "tetfem/skin.hpp"

namespace {

std::atomic<std::int64_t> allocations = 0;

}  // namespace

// Inlined, the compiler would see memory from `new` go to `free`.
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

namespace tetfem::testing {
namespace {

class Stepping : public OnEachDevice {};

TEST_P(Stepping, AllocatesNothing) {
  const TetMesh mesh = box_of(6, 5, 3);
  tetfem::Setup setup{.supports = {{"base", side_of(mesh, 2, 0)}},
                      .analysis = {.type = AnalysisType::dynamics, .duration = 1, .energy_balance = true}};
  setup.materials[0].prony = {{0.3, 0.1}};
  setup.pressures = {{side_of(mesh, 0, 0), 0}};
  setup.tools = {{.radius = 0.01, .friction = 0.3, .path = {{{0.03, 0.025, 0.04}}}}};
  Simulation simulation(Model::build(mesh, setup), in_float());
  Field displacements(mesh.nodes.size());
  simulation.advance(0.001);

  const std::int64_t before = allocations;
  EXPECT_GT(before, 0);
  for (int frame = 1; frame <= 100; ++frame) {
    simulation.move_tool(0, {{0.03, 0.025, 0.04 - 5e-5 * frame}});
    simulation.move_support(0, {1e-5 * frame, 0, 0});
    simulation.set_pressure(0, frame);
    simulation.advance(0.001);
    simulation.read_displacements(displacements);
    if (frame == 50) simulation.grasp(0, 0.002);
    if (frame == 70) simulation.release(0);
  }
  const double force = simulation.tool_wrenches()[0].force[2];
  EXPECT_EQ(allocations, before);
  EXPECT_GT(force, 0);
}

TEST_P(Stepping, NorDoActuatorsThatAreSteeredInTheLoop) {
  const HollowBlock block(Element::anp);
  Simulation simulation(
      Model::build(block.mesh, block.with_everything({.type = AnalysisType::dynamics, .damping = 50})), in_float());
  RealTimeLoop loop(simulation, {.snapshot_period = 0});
  const std::int64_t before = allocations;
  for (double share = 0; share < 1 && loop.fault().empty(); std::this_thread::yield()) {
    share = std::min(static_cast<double>(loop.statistics().frames) / 100, 1.0);
    loop.post_load("cable[0].pull", std::array{0.001 * share});
    loop.post_load("pressure[0].volume_change", std::array{-1e-7 * share});
    loop.post_load("spring[0].rest_length", std::array{0.02});
    loop.post_load("membrane[0].young", std::array{1e5 * (1 + share)});
    loop.post_load("material[0].active.stress", std::array{100 * share});
  }
  while (loop.statistics().frames < 300 && loop.fault().empty()) std::this_thread::yield();
  EXPECT_EQ(allocations, before);
  loop.stop();
  EXPECT_NEAR(simulation.measure().pressures[0].volume_change, -1e-7, 2e-9);
}

TEST_P(Stepping, NorDoTheLoopAndItsReaders) {
  const TetMesh mesh = box_of(4, 4, 2);
  const Model model = Model::build(mesh, poked_setup(mesh));
  const Skin skin(model);
  std::vector<FloatVector> positions(skin.nodes().size());
  std::vector<FloatVector> normals(positions.size());
  Simulation simulation(model, in_float());
  RealTimeLoop loop(simulation, {.snapshot_period = 0});

  const std::int64_t before = allocations;
  ForceSample sample;
  const auto read_until = [&](const auto& is_done) {
    for (; !is_done() && sample.freshness != Freshness::faulted; std::this_thread::yield()) {
      loop.post_pose(0, ball_at(0.002));
      skin.deform(loop.latest_snapshot().displacements, positions, normals);
      sample = loop.latest_force(0);
    }
  };
  read_until([&] { return sample.pose > 0; });
  loop.post_grasp(0, cell);
  read_until([&] { return sample.grasped_nodes > 0; });
  loop.post_release(0);
  read_until([&] { return sample.grasped_nodes == 0 && sample.frame >= 50; });
  const LoopStatistics statistics = loop.statistics();
  EXPECT_EQ(allocations, before);
  EXPECT_GE(statistics.steps, 50);
  EXPECT_EQ(loop.fault(), "");
}

TEST_P(Stepping, NorDoesCutting) {
  const TetMesh mesh = box_of(5, 3, 4);
  tetfem::Setup setup = cuttable(50);
  setup.materials[0].prony = {{0.3, 0.1}};
  setup.materials[0].tear_stretch = 3;
  setup.supports = {{"base", side_of(mesh, 2, 0)}};
  setup.pressures = {{side_of(mesh, 0, 0), 10}};
  setup.tools = {blade_from(-cell / 2, 2.4 * cell, 1), {.radius = cell, .path = {{{cell, cell, 5 * cell}}}}};
  const Model model = Model::build(mesh, setup);
  CutSkin skin(model, Skin(model).rest());
  const std::vector<Vector> square = square_at({2.5 * cell, 0, 0}, {1, 0, 0});
  std::vector<std::uint8_t> mask(mesh.tets.size());
  mask[7] = 1;
  Simulation simulation(model, in_float());
  simulation.grasp(1, cell);
  int frame = 0;
  RealTimeLoop loop(simulation, {.snapshot_period = 0, .before_frame = [&](Simulation& it) {
                                   it.move_tool(0, blade_at(cell * (++frame / 40.0 - 0.5), 2.4 * cell));
                                   if (frame == 100) it.cut(square);
                                   if (frame == 120) it.remove(mask);
                                 }});
  const std::int64_t before = allocations;
  for (; loop.statistics().frames < 300 && loop.fault().empty(); std::this_thread::yield()) {
    const Snapshot& snapshot = loop.latest_snapshot();
    skin.update(snapshot.displacements, snapshot.cuts);
  }
  EXPECT_EQ(allocations, before);
  loop.stop();
  EXPECT_EQ(loop.fault(), "");
  EXPECT_GE(simulation.count_pieces(), 4);
  EXPECT_LT(skin.first_cut_triangle(), std::ssize(skin.triangles()));
}

TEST_P(Stepping, NorDoesCuttingBesideTheLoop) {
  const TetMesh mesh = box_of(5, 3, 4);
  tetfem::Setup setup = cuttable(50);
  setup.supports = {{"base", side_of(mesh, 2, 0)}};
  setup.tools = {blade_from(-cell / 2, 2.4 * cell, 1)};
  Simulation simulation(Model::build(mesh, setup), in_float());
  RealTimeLoop loop(simulation, {.snapshot_period = 0});
  const std::int64_t before = allocations;
  for (std::int64_t pose = 1; pose <= 120 && loop.fault().empty(); ++pose) {
    loop.post_pose(0, blade_at(cell * (static_cast<double>(pose) / 20 - 0.5), 2.4 * cell));
    while (loop.latest_force(0).pose < pose && loop.fault().empty()) std::this_thread::yield();
  }
  loop.stop();
  EXPECT_EQ(allocations, before);
  EXPECT_EQ(simulation.count_pieces(), 2);
}

RUN_ON_EACH_DEVICE(Stepping);

}  // namespace
}  // namespace tetfem::testing
