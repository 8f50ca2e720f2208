// Many small scenes against one large mesh, and a gradient against the solve that it follows.

#include <algorithm>
#include <cmath>

#include "benchmarks/fields.hpp"
#include "benchmarks/harness.hpp"
#include "mesh/generators.hpp"
#include "tetfem/batch.hpp"

namespace tetfem::bench {
namespace {

// benchmarks/batch_peers.py has the same scene, with no jitter.
constexpr double cell = 0.01;    // m
constexpr double radius = 0.02;  // m
constexpr double frame = 0.02;   // s
constexpr int frames_of_press = 10;
constexpr std::array<int, 3> scene_cells{6, 7, 4};

TetMesh block_of(const std::array<int, 3>& cells) {
  return detail::make_box(cells, {cells[0] * cell, cells[1] * cell, cells[2] * cell}, 0.15);
}

Setup held_block(const TetMesh& mesh, Analysis analysis) {
  Support base{.name = "base", .nodes = {}};
  for (int node = 0; node < std::ssize(mesh.nodes); ++node) {
    if (mesh.nodes[node][2] == 0) base.nodes.push_back(node);
  }
  return {.materials = {{.parameters = {{"young", {1e4}}, {"poisson", {0.45}}}}},
          .supports = {base},
          .gravity = {0, 0, -1},
          .analysis = analysis};
}

// Each scene presses its own place, to between 4 and 8 mm.
Vector ball_at(int scene, int frames) {
  const double depth = (0.006 + 0.002 * std::sin(1.3 * scene)) * frames / frames_of_press;
  return {0.03 + 0.01 * std::sin(scene), 0.035 + 0.01 * std::sin(2.1 * scene), scene_cells[2] * cell + radius - depth};
}

// Element steps a second.
double rate_of_one_mesh(const Arguments& arguments, Results& results, int cells) {
  const TetMesh mesh = block_of({cells, cells, cells});
  Simulation simulation(Model::build(mesh, held_block(mesh, {.type = AnalysisType::dynamics, .damping = 10})),
                        arguments.options);
  const double span = 500 * simulation.advance(0).time_step;
  std::int64_t steps = simulation.advance(span).steps;
  std::vector<double> rates;
  for (int i = 0; i < arguments.repeats; ++i) {
    const std::int64_t before = steps;
    const double seconds = seconds_of([&] { steps = simulation.advance(span).steps; });
    rates.push_back(static_cast<double>((steps - before) * std::ssize(mesh.tets)) / seconds);
  }
  const double rate = summarize(rates).median;
  results.add({{"one_mesh", "cube"}, {"tets", std::ssize(mesh.tets)}, {"G_tets_per_s", 1e-9 * rate}});
  return rate;
}

void measure_batch(const Arguments& arguments, Results& results, int count, bool has_tool, double rate_of_large) {
  const TetMesh mesh = block_of(scene_cells);
  Setup setup = held_block(mesh, {.type = AnalysisType::dynamics, .damping = 10});
  if (has_tool) setup.tools = {{.name = "ball", .radius = radius, .path = {{ball_at(0, 0)}}}};
  const Model model = Model::build(mesh, setup);
  Batch batch(model, count, arguments.options);
  std::vector<std::vector<float>> commands(frames_of_press);
  for (int i = 0; i < count * frames_of_press; ++i) {
    for (const double part : ball_at(i % count, i / count + 1)) commands[i / count].push_back(static_cast<float>(part));
  }
  std::vector<double> samples;
  for (int i = 0; i <= arguments.repeats; ++i) {
    batch.reset();
    const double seconds = seconds_of([&] {
      for (const std::vector<float>& positions : commands) {
        if (has_tool) batch.move_tool(0, positions);
        batch.advance(frame);
        static_cast<void>(batch.device_array(BatchField::wrenches));
      }
    });
    if (i > 0) samples.push_back(seconds);
  }
  const auto tets = static_cast<double>(mesh.tets.size());
  const double bytes = static_cast<double>(batch.device_bytes()) / count / tets;

  Simulation last(model, arguments.options);
  for (int i = 1; i <= frames_of_press; ++i) {
    if (has_tool) last.move_tool(0, {ball_at(count - 1, i)});
    last.advance(frame);
  }
  const std::vector<double> all = batch.read(BatchField::displacement);
  Field own(mesh.nodes.size());
  std::copy_n(&all[all.size() - 3 * own.size()], 3 * own.size(), own.front().data());
  require(relative_difference(own, read(last, &Simulation::read_displacements, model)) < 0.02,
          "the last scene differs from a simulation of its own");
  require(std::ranges::count(batch.statuses(), SceneStatus::running) == count, "a scene has stopped");

  double steps = 0;
  for (const double of_scene : batch.read(BatchField::steps)) steps += of_scene;
  const Timing timing = summarize(samples);
  results.add({{"batch", has_tool ? "tool" : "no tool"},
               {"scenes", std::int64_t{count}},
               {"tets", std::ssize(mesh.tets)},
               {"G_tets_per_s", 1e-9 * steps * tets / timing.median},
               {"of_one_mesh_pct", 100 * steps * tets / timing.median / rate_of_large},
               {"us_per_scene_frame", 1e6 * timing.median / count / frames_of_press},
               {"steps_per_frame", steps / count / frames_of_press},
               {"spread_pct", 100 * timing.spread},
               {"bytes_per_tet", bytes}});
}

// Of the sum of all nodes' sags, by a modulus for each element and all else.
void measure_gradient(const Arguments& arguments, Results& results, int cells, bool has_tool) {
  const TetMesh mesh = block_of({cells, cells, cells});
  const double side = cells * cell;
  Setup setup = held_block(mesh, {});
  if (has_tool)
    setup.tools = {{.name = "ball",
                    .radius = side / 2,
                    .path = {{{side / 2, side / 2, 1.5 * side}}, {{side / 2, side / 2, 1.4 * side}}}}};
  const Model model = Model::build(mesh, setup);
  std::vector<double> solves;
  std::vector<double> gradients;
  for (int i = 0; i < arguments.repeats; ++i) {
    Simulation simulation(model, arguments.options);
    solves.push_back(seconds_of([&] { require(simulation.run().status == Status::converged, "no equilibrium"); }));
    const ResultWeights weights{.displacements = Field(mesh.nodes.size(), {0, 0, -1})};
    gradients.push_back(seconds_of([&] { static_cast<void>(simulation.gradient(weights)); }));
  }
  results.add({{"gradient", has_tool ? "tool" : "no tool"},
               {"tets", std::ssize(mesh.tets)},
               {"solve_s", summarize(solves).median},
               {"gradient_s", summarize(gradients).median}});
}

void measure(const Arguments& arguments, Results& results) {
  require(!arguments.cubes.empty() && arguments.files.empty(), "this benchmark takes cubes, and no files");
  const double rate = rate_of_one_mesh(arguments, results, std::ranges::max(arguments.cubes));
  const std::vector<int> usual =
      arguments.options.device == Device::cuda ? std::vector{1024, 4096, 16384} : std::vector{64};
  for (const bool has_tool : {false, true}) {
    for (const int count : arguments.scenes.empty() ? usual : arguments.scenes)
      measure_batch(arguments, results, count, has_tool, rate);
  }
  for (const bool has_tool : {false, true})
    measure_gradient(arguments, results, std::ranges::min(arguments.cubes), has_tool);
}

}  // namespace
}  // namespace tetfem::bench

int main(int argc, char** argv) {
  return tetfem::bench::run(argc, argv, "Times batches against the largest cube, and gradients on the smallest.",
                            {15, 56}, tetfem::bench::measure);
}
