// The real-time loop. Tests wait for events, and never depend on how soon they come.

#include "tetfem/realtime.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <latch>
#include <mutex>
#include <thread>

#include "solver/realtime/latencies.hpp"
#include "solver/realtime/triple_buffer.hpp"
#include "tests/support/poking.hpp"

namespace tetfem::testing {
namespace {

using namespace std::chrono_literals;

void wait_until(const std::function<bool()>& done) {
  while (!done()) std::this_thread::sleep_for(100us);
}

TEST(TripleBuffers, AReaderSeesWholeValuesInOrderAndTheLast) {
  constexpr int last = 20'000;
  detail::TripleBuffer<std::vector<int>> buffer([] { return std::vector<int>(32); });
  const std::jthread writer([&] {
    for (int count = 1; count <= last; ++count) {
      std::ranges::fill(buffer.draft(), count);
      buffer.publish();
    }
  });
  for (int seen = 0; seen < last; seen = buffer.current().front()) {
    const bool changed = buffer.update();
    ASSERT_EQ(std::ranges::count(buffer.current(), buffer.current().front()), 32);
    ASSERT_TRUE(changed ? buffer.current().front() > seen : buffer.current().front() == seen);
  }
  EXPECT_FALSE(buffer.update());
}

TEST(Latencies, PercentilesAreRoundedUpByUnderOnePerCent) {
  detail::Latencies latencies;
  EXPECT_EQ(latencies.percentile(0.5), 0);
  for (int i = 1000; i > 0; --i) latencies.add(i * 1e-5);
  for (const double share : {0.25, 0.5, 0.875}) {
    EXPECT_THAT(latencies.percentile(share) / (share * 1e-2), ::testing::AllOf(::testing::Ge(1), ::testing::Lt(1.01)));
  }
  latencies.add(0);
  latencies.add(500);
  EXPECT_EQ(latencies.percentile(1), 500);
}

class Loops : public OnEachDevice {
 protected:
  [[nodiscard]] static Simulation simulation_of(const TetMesh& mesh, const tetfem::Setup& setup) {
    return Simulation(Model::build(mesh, setup), {.device = GetParam(), .threads = 1});
  }

  TetMesh mesh = box_of(4, 4, 2);
};

// The hand posts when it likes. What the loop made of that is then played again, by plain calls.
TEST_P(Loops, ForcesAndSnapshotsAreThoseOfPlainFrames) {
  const auto depth_of = [](std::int64_t pose) { return 0.003 * (1 - std::exp(-0.02 * static_cast<double>(pose))); };
  Simulation simulation = simulation_of(mesh, poked_setup(mesh));
  std::vector<Pose> poses;  // after each frame
  RealTimeLoop loop(simulation, {.snapshot_period = 0,
                                 .before_frame = [&](Simulation& running) { poses.push_back(running.tool_pose(0)); }});
  std::map<std::int64_t, ForceSample> samples;
  std::map<std::int64_t, Snapshot> snapshots;
  std::jthread renderer([&](const std::stop_token& stop) {
    wait_until([&] {
      const Snapshot& snapshot = loop.latest_snapshot();
      snapshots.emplace(snapshot.frame, snapshot);
      return loop.statistics().frames > 0 && stop.stop_requested();
    });
  });
  std::int64_t posted = 0;
  wait_until([&] {
    EXPECT_EQ(loop.post_pose(0, ball_at(depth_of(posted + 1))), posted + 1);
    ++posted;
    const ForceSample sample = loop.latest_force(0);
    samples[sample.frame] = sample;
    return sample.frame >= 40 && sample.pose >= 100;
  });
  loop.stop();
  renderer = {};
  poses.push_back(simulation.tool_pose(0));
  const LoopStatistics statistics = loop.statistics();
  ASSERT_EQ(statistics.frames + 1, std::ssize(poses));
  EXPECT_EQ(statistics.steps, simulation.progress().steps);
  EXPECT_TRUE(0 < statistics.median && statistics.median <= statistics.p99 && statistics.p99 <= statistics.worst);
  snapshots[statistics.frames] = loop.latest_snapshot();

  Simulation plain = simulation_of(mesh, poked_setup(mesh));
  for (std::int64_t frame = 1; frame <= statistics.frames; ++frame) {
    plain.move_tool(0, poses[frame]);
    plain.advance(0.001);
    if (const auto sample = samples.find(frame); sample != samples.end()) {
      EXPECT_NEAR(poses[frame].position[2], ball_at(depth_of(sample->second.pose)).position[2], 1e-12);
      EXPECT_NEAR(sample->second.wrench.force[2], plain.tool_wrenches()[0].force[2], 1e-5);
      EXPECT_EQ(sample->second.time, plain.time());
    }
    if (const auto snapshot = snapshots.find(frame); snapshot != snapshots.end()) {
      EXPECT_THAT(snapshot->second.displacements[37],
                  ::testing::Pointwise(::testing::DoubleNear(1e-8), displacements_of(plain, mesh)[37]));
      EXPECT_EQ(snapshot->second.tools[0].position, poses[frame].position);
    }
  }
  EXPECT_LT(relative_error(loop.latest_snapshot().displacements, displacements_of(plain, mesh)), 1e-5);
  EXPECT_GT(loop.latest_force(0).wrench.force[2], 0.01);
}

TEST_P(Loops, AStalledLoopIsStaleAndMissesItsDeadline) {
  Simulation simulation = simulation_of(mesh, poked_setup(mesh));
  std::latch go_on(1);
  RealTimeLoop loop(simulation, {.before_frame = [&](Simulation& running) {
                      if (running.time() > 0.0015) go_on.wait();
                    }});
  wait_until([&] { return loop.statistics().frames == 2; });
  const std::int64_t missed = loop.statistics().missed_deadlines;
  wait_until([&] { return loop.latest_force(0).freshness == Freshness::stale; });
  EXPECT_GT(loop.latest_force(0).age, 0.004);
  wait_until([&] { return loop.latest_snapshot().freshness == Freshness::stale; });
  go_on.count_down();
  wait_until([&] { return loop.statistics().frames > 2; });
  EXPECT_GT(loop.statistics().missed_deadlines, missed);
  wait_until([&] { return loop.latest_force(0).freshness == Freshness::fresh; });
}

TEST_P(Loops, KeepsToItsPeriodAndOutlivesItsSimulationOnceStopped) {
  auto simulation = std::make_optional(simulation_of(mesh, poked_setup(mesh)));
  const auto start = std::chrono::steady_clock::now();
  RealTimeLoop loop(*simulation, {.period = 0.005, .stale_periods = 1e9});
  wait_until([&] { return loop.latest_force(0).frame > 10; });
  EXPECT_GE(std::chrono::steady_clock::now() - start, 50ms);
  EXPECT_EQ(loop.latest_force(0).freshness, Freshness::fresh);
  loop.stop();
  loop.stop();
  const double time = simulation->time();
  simulation.reset();
  EXPECT_EQ(loop.latest_force(0).freshness, Freshness::stale);
  EXPECT_EQ(loop.latest_snapshot().time, time);
  EXPECT_EQ(loop.fault(), "");
}

TEST_P(Loops, AFaultIsMarkedAndKeepsTheLastSoundFrame) {
  const std::vector<std::pair<std::function<void(Simulation&)>, std::string>> faults{
      {[](Simulation& running) {
         running.set_gravity({0, 0, 1e30});
       },
       "diverged"},
      {[](Simulation& running) { running.set_force(0, {}); }, "there is no force 0"},
      {[](Simulation& running) { running.cancel(); }, "interrupted"}};
  for (const auto& fault : faults) {
    Simulation simulation = simulation_of(mesh, poked_setup(mesh));
    simulation.move_tool(0, ball_at(0.003));
    simulation.advance(0.1);
    RealTimeLoop loop(simulation, {.before_frame = [&](Simulation& running) {
                        if (running.time() > 0.1025) fault.first(running);
                      }});
    wait_until([&] { return loop.latest_force(0).freshness == Freshness::faulted; });
    EXPECT_THAT(loop.fault(), ::testing::HasSubstr(fault.second));
    EXPECT_EQ(loop.latest_force(0).frame, 3);
    EXPECT_THAT(loop.latest_force(0).wrench.force[2], ::testing::AllOf(::testing::Gt(0), ::testing::Lt(1)));
    EXPECT_EQ(loop.latest_snapshot().freshness, Freshness::faulted);
  }
}

TEST_P(Loops, GraspsAndReleasesKeepTheirOrder) {
  Simulation simulation = simulation_of(mesh, poked_setup(mesh));
  std::mutex between_frames;
  RealTimeLoop loop(simulation, {.before_frame = [&](Simulation&) { const std::scoped_lock wait(between_frames); }});
  const auto held_after = [&](const std::function<void()>& commands) {
    std::unique_lock lock(between_frames);
    commands();
    const std::int64_t pose = loop.post_pose(0, ball_at(0));
    lock.unlock();
    wait_until([&] { return loop.latest_force(0).pose == pose; });
    return loop.latest_force(0).grasped_nodes;
  };
  const int many = held_after([&] { loop.post_grasp(0, cell); });
  EXPECT_GT(many, 4);
  EXPECT_EQ(held_after([&] { loop.post_grasp(0, cell / 10); }), many);
  EXPECT_EQ(held_after([&] { loop.post_release(0), loop.post_grasp(0, cell / 10); }), 4);  // two faces
  EXPECT_EQ(held_after([&] { loop.post_grasp(0, cell), loop.post_release(0); }), 0);
}

TEST_P(Loops, BadArgumentsAreRefusedOnTheCallersThread) {
  Simulation statics = simulation_of(mesh, {});
  EXPECT_THROW(RealTimeLoop{statics}, InputError);
  tetfem::Setup stiff = poked_setup(mesh);
  stiff.analysis.solver = Solver::implicit_solver;
  stiff.analysis.time_step = 1e-3;
  Simulation implicit = simulation_of(mesh, stiff);
  EXPECT_THROW(RealTimeLoop{implicit}, InputError);
  Simulation simulation = simulation_of(mesh, poked_setup(mesh));
  EXPECT_THROW(RealTimeLoop(simulation, {.period = 0}), InputError);
  EXPECT_THROW(RealTimeLoop(simulation, {.snapshot_period = NAN}), InputError);
  RealTimeLoop loop(simulation);
  EXPECT_THROW(loop.post_pose(0, ball_at(NAN)), InputError);
  EXPECT_THROW(loop.post_pose(1, {}), InputError);
  EXPECT_THROW(loop.post_grasp(0, -1), InputError);
  EXPECT_THROW(static_cast<void>(loop.latest_force(-1)), InputError);
  wait_until([&] { return loop.statistics().frames > 2; });
  EXPECT_EQ(loop.fault(), "");
}

RUN_ON_EACH_DEVICE(Loops);

}  // namespace
}  // namespace tetfem::testing
