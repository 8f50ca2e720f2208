#include "benchmarks/realtime_organ.hpp"

#include <fmt/core.h>

#include <chrono>
#include <thread>

#include "benchmarks/fields.hpp"
#include "solver/api/access.hpp"
#include "solver/common/ramp.hpp"
#include "tetfem/cut_skin.hpp"
#include "tetfem/realtime.hpp"

namespace tetfem::bench {
namespace {

using namespace std::chrono_literals;

constexpr double organ_volume = 1.5e-3;   // m^3
constexpr double grasper_radius = 0.015;  // m

// The grasper pulls for a tenth of the run, the blade crosses in seven, and the lobe is lifted in the last two.
struct Surgeon {
  Box bounds;
  Vector top;
  double duration;  // s

  [[nodiscard]] double done(double time, double from, double to) const {
    return std::clamp((time / duration - from) / (to - from), 0.0, 1.0);
  }
  [[nodiscard]] Pose grasper(double time) const {
    const double lift =
        0.005 * detail::smooth_ramp(done(time, 0, 0.1)).value + 0.03 * detail::smooth_ramp(done(time, 0.8, 1)).value;
    return {{top[0], top[1], top[2] + grasper_radius + lift}};
  }
  [[nodiscard]] Pose blade(double time) const {
    return {{std::lerp(bounds.low[0] - 0.005, bounds.high[0] + 0.005, done(time, 0.1, 0.8)),
             (bounds.low[1] + bounds.high[1]) / 2, std::lerp(bounds.low[2], bounds.high[2], 0.6)},
            {1, 1, 0, 0}};
  }
};

struct UncutCost {
  double step;  // s
  double device_bytes;
};

UncutCost cost_of(const Model& model, const Arguments& arguments) {
  Simulation simulation(model, arguments.options);
  std::int64_t steps = simulation.advance(0.05).steps;
  std::vector<double> samples;
  for (int repeat = 0; repeat < arguments.repeats; ++repeat) {
    const std::int64_t before = steps;
    const double seconds = seconds_of([&] {
      for (int frame = 0; frame < 50; ++frame) steps = simulation.advance(frame_period).steps;
    });
    samples.push_back(seconds / static_cast<double>(steps - before));
  }
  return {summarize(samples).median, static_cast<double>(detail::Access::engine(simulation).facts().device_bytes)};
}

}  // namespace

Organ organ_from(TetMesh mesh) {
  const MeshReport given = Model::build(mesh, {}).report();
  const double scale = std::cbrt(organ_volume / given.volume);
  Support bed{"bed", {}};
  for (int node = 0; node < std::ssize(mesh.nodes); ++node) {
    if (mesh.nodes[node][2] < std::lerp(given.bounds.low[2], given.bounds.high[2], 0.2)) bed.nodes.push_back(node);
    for (double& x : mesh.nodes[node]) x *= scale;
  }
  const Vector top = std::ranges::max(mesh.nodes, {}, [](const Vector& x) { return x[2]; });
  Setup setup;
  setup.materials[0].parameters = {{"young", {3000}}, {"poisson", {0.49}}};
  setup.supports = {bed};
  setup.analysis = {.type = AnalysisType::dynamics, .damping = 10, .max_added_mass = 0.02};
  return {std::move(mesh), std::move(setup), top};
}

Row with_latencies(Row row, const LoopStatistics& statistics, double longest_frame) {
  row.insert(row.end(), {{"substeps", static_cast<double>(statistics.steps) / static_cast<double>(statistics.frames)},
                         {"median_us", 1e6 * statistics.median},
                         {"p99_us", 1e6 * statistics.p99},
                         {"p999_us", 1e6 * statistics.p999},
                         {"worst_us", 1e6 * statistics.worst},
                         {"missed", statistics.missed_deadlines},
                         {"holds", statistics.p99 < frame_period && statistics.worst < longest_frame ? "yes" : "no"}});
  return row;
}

void measure_cutting(const Arguments& arguments, Results& results, const std::string& name, const TetMesh& mesh,
                     double resistance) {
  auto [scaled, setup, top] = organ_from(mesh);
  setup.tools = {{.radius = grasper_radius, .path = {{{top[0], top[1], top[2] + grasper_radius}}}}};
  const Model plain = Model::build(scaled, setup);
  const Surgeon surgeon{plain.report().bounds, top, arguments.frames * frame_period};
  setup.tools.push_back({.shape = ToolShape::capsule,
                         .radius = 0.0005,
                         .length = 1.2 * (surgeon.bounds.high[1] - surgeon.bounds.low[1]),
                         .path = {surgeon.blade(0)},
                         .action = ToolAction::cut,
                         .resistance = resistance});
  const Model model = Model::build(std::move(scaled), std::move(setup));
  const UncutCost without = cost_of(plain, arguments);
  const UncutCost with = cost_of(model, arguments);

  CutSkin skin(model);
  Simulation simulation(model, arguments.options);
  require(simulation.grasp(0, 0.01) > 0, "nothing is grasped");
  const double first_step = simulation.advance(frame_period).time_step;
  RealTimeLoop loop(simulation, {.period = frame_period});
  std::jthread renderer([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(16ms)) {
      const Snapshot& snapshot = loop.latest_snapshot();
      skin.update(snapshot.displacements, snapshot.cuts);
    }
  });
  for (ForceSample sample; sample.frame < arguments.frames; std::this_thread::sleep_for(400us)) {
    sample = loop.latest_force(0);
    require(sample.freshness != Freshness::faulted, loop.fault());
    loop.post_pose(0, surgeon.grasper(sample.time + frame_period));
    loop.post_pose(1, surgeon.blade(sample.time + frame_period));
  }
  loop.stop();
  renderer = {};

  const StepReport last = simulation.advance(frame_period);
  require(!last.cutting_stopped, fmt::format("the capacity for cuts in {} was used up", name));
  const LoopStatistics statistics = loop.statistics();
  results.add(with_latencies({{"cut_mesh", name},
                              {"tets", model.report().tets},
                              {"resistance", resistance},
                              {"uncut_time", with.step / without.step},
                              {"uncut_memory", with.device_bytes / without.device_bytes},
                              {"pieces", simulation.count_pieces()},
                              {"step_after", last.time_step / first_step}},
                             statistics, 3 * frame_period));
}

}  // namespace tetfem::bench
