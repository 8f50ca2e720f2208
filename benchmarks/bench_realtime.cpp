// A hand presses a sphere into an organ and rubs it to and fro, through the real-time loop, while a renderer looks on.
// Then the organ is cut.

#include <fmt/core.h>

#include <chrono>
#include <numbers>
#include <thread>

#include "benchmarks/fields.hpp"
#include "benchmarks/realtime_organ.hpp"
#include "solver/api/access.hpp"
#include "solver/common/ramp.hpp"
#include "tetfem/realtime.hpp"
#include "tetfem/skin.hpp"

namespace tetfem::bench {
namespace {

using namespace std::chrono_literals;

constexpr double period = frame_period;
constexpr double radius = 0.015;  // m, like the next two
constexpr double depth = 0.015;
constexpr double stroke = 0.01;

enum class Tissue { plain, rich };  // the second is Ogden's, with two Prony terms and `[contact]`

// In over the first second, with a stroke to each side every two.
Pose hand_at(const Vector& top, double time) {
  const double pressed = detail::smooth_ramp(std::min(time, 1.0)).value;
  return {{top[0] + pressed * stroke * std::sin(std::numbers::pi * time), top[1], top[2] + radius - pressed * depth}};
}

Model build_organ(TetMesh given, Tissue tissue) {
  auto [mesh, setup, top] = organ_from(std::move(given));
  if (tissue == Tissue::rich) {
    setup.materials[0] = {"ogden", {{"mu", {1000}}, {"alpha", {4}}, {"bulk", {50'000}}}};
    setup.materials[0].prony = {{0.2, 0.5}, {0.2, 50}};
    setup.contact = Contact{0.3};
  }
  setup.tools = {{.radius = radius, .friction = 0.2, .path = {hand_at(top, 0)}}};
  return Model::build(std::move(mesh), std::move(setup));
}

void draw_until(const std::stop_token& stop, RealTimeLoop& loop, const Skin& skin) {
  std::vector<FloatVector> positions(skin.rest().vertices.size());
  std::vector<FloatVector> normals(positions.size());
  for (; !stop.stop_requested(); std::this_thread::sleep_for(16ms)) {
    skin.deform(loop.latest_snapshot().displacements, positions, normals);
  }
}

// Returns the largest force. The hand goes by simulated time, so a slow run solves the same problem.
double steer(RealTimeLoop& loop, const Vector& top, int frames) {
  double peak = 0;
  for (ForceSample sample; sample.frame < frames; std::this_thread::sleep_for(400us)) {
    sample = loop.latest_force(0);
    require(sample.freshness != Freshness::faulted, loop.fault());
    peak = std::max(peak, sample.wrench.force[2]);
    loop.post_pose(0, hand_at(top, sample.time + period));
  }
  return peak;
}

// The mean time from pose in to force out, less that of its substeps. Their time comes from long calls that
// measure nothing. A pause after each call lets a GPU catch up.
double time_outside_substeps(const Model& model, const Vector& top, const Arguments& arguments) {
  const auto follow_hand = [&](const detail::Tuning& tuning, int frames_in_call) {
    Simulation simulation = detail::Access::simulation(model, arguments.options, tuning);
    const int frames = std::min(arguments.frames, 2000) / 100 * 100;
    std::int64_t steps = 0;
    double seconds = 0;
    for (int frame = frames_in_call; frame <= frames; frame += frames_in_call) {
      seconds += seconds_of([&] {
        simulation.move_tool(0, hand_at(top, frame * period));
        steps = detail::Access::advance(simulation, frames_in_call * period).steps;
      });
      detail::Access::procedure(simulation).catch_up();
      for (const auto end = std::chrono::steady_clock::now() + 300us; std::chrono::steady_clock::now() < end;)
        std::this_thread::yield();
    }
    return std::pair{seconds / frames, static_cast<double>(steps) / frames};
  };
  const auto [frame, substeps] = follow_hand({}, 1);
  const auto [bare_frame, bare_substeps] = follow_hand({.measure_frequency = false}, 100);
  return frame - substeps * bare_frame / bare_substeps;
}

void measure_mesh(const Arguments& arguments, Results& results, const std::string& name, const TetMesh& mesh,
                  Tissue tissue) {
  const Model model = build_organ(mesh, tissue);
  const Skin skin(model);
  Vector top = model.setup().tools[0].path[0].position;
  top[2] -= radius;
  Simulation simulation(model, arguments.options);
  RealTimeLoop loop(simulation, {.period = period});
  std::jthread renderer(draw_until, std::ref(loop), std::cref(skin));
  const double peak = steer(loop, top, arguments.frames);
  loop.stop();
  renderer = {};

  // Left alone, the organ must pass the tool's force on to its bed.
  const StepReport settled = simulation.advance(1.5);
  const Measurements found = simulation.measure();
  const double imbalance = relative_difference({found.reactions[0].force}, {found.tools[0].force});
  require(settled.status == Status::completed && imbalance < 0.01,
          fmt::format("{} is {:.1e} out of balance", name, imbalance));

  const LoopStatistics statistics = loop.statistics();
  results.add(with_latencies({{"mesh", name},
                              {"tissue", tissue == Tissue::rich ? "rich" : "plain"},
                              {"tets", model.report().tets},
                              {"added_mass_pct", 100 * model.time_step_report().added_mass},
                              {"frames", statistics.frames},
                              {"outside_us", 1e6 * time_outside_substeps(model, top, arguments)},
                              {"peak_N", peak},
                              {"inverted", settled.inverted_elements}},
                             statistics));
}

void measure(const Arguments& arguments, Results& results) {
  for_each_mesh(arguments, [&](const auto& name, const auto& mesh) {
    if (arguments.only_cutting) return;
    measure_mesh(arguments, results, name, mesh, Tissue::plain);
    if (std::ssize(mesh.tets) <= arguments.most_tets_for_materials)
      measure_mesh(arguments, results, name, mesh, Tissue::rich);
  });
  for_each_mesh(arguments, [&](const auto& name, const auto& mesh) {
    for (const double resistance : {0, 2}) measure_cutting(arguments, results, name, mesh, resistance);
  });
}

}  // namespace
}  // namespace tetfem::bench

int main(int argc, char** argv) {
  return tetfem::bench::run(argc, argv, "Times frames of the real-time loop, from pose in to force out.", {},
                            tetfem::bench::measure);
}
