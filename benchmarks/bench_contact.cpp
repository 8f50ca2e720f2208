// What contact adds to a step: for an organ that touches nothing, one that a tool rubs, two that lie on each other, and
// piles.

#include <fmt/core.h>

#include <random>

#include "benchmarks/fields.hpp"
#include "benchmarks/harness.hpp"
#include "mesh/generators.hpp"
#include "mesh/geometry.hpp"
#include "solver/api/access.hpp"

namespace tetfem::bench {
namespace {

using detail::array_of;
using detail::Vec;
using detail::vec_of;

constexpr double organ_volume = 1.5e-3;  // m^3
constexpr double wanted_share = 0.1;     // of the surface's nodes, in contact

void add_copy(const TetMesh& body, const auto& place, TetMesh& all) {
  const int first = detail::count_of(all.nodes);
  for (const Vector& node : body.nodes) all.nodes.push_back(array_of(place(vec_of(node))));
  for (const Tet& tet : body.tets) all.tets.push_back({first + tet[0], first + tet[1], first + tet[2], first + tet[3]});
}

// Any mesh is scaled to the organ's volume, and held by its lowest fifth. A second is turned a little about the
// vertical, and falls on it.
std::pair<TetMesh, Setup> organs_of(const TetMesh& mesh, int count) {
  const MeshReport given = Model::build(mesh, {}).report();
  const double scale = std::cbrt(organ_volume / given.volume);
  const Vec centre = vec_of(detail::centre_of(given.bounds));
  const double height = detail::sides_of(given.bounds)[2];
  TetMesh all;
  for (int i = 0; i < count; ++i) {
    add_copy(
        mesh,
        [&](const Vec& x) {
          return scale *
                 (x - centre + detail::turning_of(x - centre, {0, 0, 1}, 0.2 * i) + Vec{0, 0, 1.001 * height * i});
        },
        all);
  }
  Setup setup{.supports = {{"bed", {}}}, .gravity = {0, 0, -9.81}};
  for (int node = 0; node < std::ssize(mesh.nodes); ++node) {
    if (all.nodes[node][2] < -0.3 * scale * height) setup.supports[0].nodes.push_back(node);
  }
  setup.materials[0].parameters = {{"young", {10'000}}, {"poisson", {0.45}}};
  setup.analysis = {.type = AnalysisType::dynamics, .damping = 20, .max_added_mass = 0.02};
  return {std::move(all), std::move(setup)};
}

// Measuring the highest frequency would add to the two kinds of step unevenly.
Simulation simulation_of(const Model& model, const Arguments& arguments) {
  return detail::Access::simulation(model, arguments.options, {.measure_frequency = false});
}

const detail::ContactStatus& status_of(Simulation& simulation) {
  return *detail::Access::engine(simulation).contact()->report().status;
}

double share_in_contact(Simulation& simulation) {
  static_cast<void>(simulation.measure());
  const auto touching = std::ranges::count_if(detail::Access::engine(simulation).contact()->normal_forces(),
                                              [](double force) { return force > 0; });
  return static_cast<double>(touching) /
         detail::count_of(detail::Access::data(simulation.model()).table(detail::contact_node_table));
}

// Seconds a step, with its share of the stability checks and the searches.
double time_steps(Simulation& simulation, int steps) {
  const StepReport before = simulation.advance(0);
  StepReport report;
  const double seconds = seconds_of([&] { report = simulation.advance(steps * before.time_step); });
  require(report.status == Status::completed && report.inverted_elements == 0, "the run has failed");
  return seconds / static_cast<double>(report.steps - before.steps);
}

enum class Scene { alone, rubbed, stacked };

// A sphere of 15 mm goes as deep in a fifth of a second, and then slides at 30 mm/s.
Tool sphere_on(const TetMesh& mesh) {
  constexpr double radius = 0.015;
  const auto [x, y, z] = std::ranges::max(mesh.nodes, {}, [](const Vector& node) { return node[2]; });
  return {.radius = radius,
          .friction = 0.2,
          .path = {{{x, y, z + radius}}, {{x, y, z}}, {{x + 0.03, y, z}}},
          .curve = {.shape = CurveShape::table, .points = {{0, 0}, {0.2, 0.5}, {1.2, 1}}}};
}

void measure_organs(const Arguments& arguments, Results& results, const std::string& name, const TetMesh& one,
                    Scene scene) {
  const int count = scene == Scene::stacked ? 2 : 1;
  auto [mesh, setup] = organs_of(one, count);
  const int steps = arguments.options.device == Device::cuda ? 512 : 64;
  Setup all_held = setup;  // or the second would fall for good
  for (const int node : setup.supports[0].nodes) {
    if (count > 1) all_held.supports[0].nodes.push_back(node + detail::count_of(one.nodes));
  }
  Simulation plain = simulation_of(Model::build(mesh, all_held), arguments);
  time_steps(plain, steps);

  if (scene == Scene::rubbed) {
    setup.tools = {sphere_on(mesh)};
  } else {
    setup.contact = Contact{0.5};
  }
  Simulation simulation = simulation_of(Model::build(mesh, setup), arguments);
  time_steps(simulation, steps);
  if (scene == Scene::rubbed) simulation.advance(0.25);
  while (count > 1 && share_in_contact(simulation) < wanted_share && simulation.time() < 1) simulation.advance(0.005);
  const detail::ContactStatus before = status_of(simulation);
  double plain_step = 0;
  double step = 0;
  // In turn, so that a change in the machine's load slows both.
  for (int repeat = 0; repeat < arguments.repeats; ++repeat) {
    plain_step += time_steps(plain, steps) / arguments.repeats;
    step += time_steps(simulation, steps) / arguments.repeats;
  }
  const detail::ContactStatus after = status_of(simulation);
  const double share = share_in_contact(simulation);  // which also counts the rows
  const auto passes = static_cast<double>(after.passes - before.passes);
  const auto bytes = [](Simulation& of) {
    return static_cast<double>(detail::Access::engine(of).facts().device_bytes);
  };
  const std::size_t faces = detail::Access::data(simulation.model()).table(detail::contact_face_table).size();
  results.add({{"scene", fmt::format("{} x {}{}", count, name, scene == Scene::rubbed ? ", tool" : "")},
               {"tets", simulation.model().report().tets},
               {"touching_pct", 100 * share},
               {"plain_us", 1e6 * plain_step},
               {"contact_us", 1e6 * step},
               {"ratio", step / plain_step},
               {"pairs", std::int64_t{after.counts[after.current]}},
               {"rows", std::int64_t{status_of(simulation).row_count}},
               {"rounds", static_cast<double>(after.rounds - before.rounds) / passes},
               {"searches_pct", 100 * static_cast<double>(after.searches - before.searches) / passes},
               {"bytes_a_face", (bytes(simulation) - bytes(plain)) / static_cast<double>(faces)},
               {"depth_um", 1e6 * simulation.measure().contact.value_or(Penetration{}).peak}});
}

// Rounded cubes of 30 mm, turned at random, drop into a bin of planes and come to rest.
Model pile_of(int count) {
  constexpr double side = 0.03;
  constexpr double pitch = 1.35 * side;
  TetMesh body = detail::make_box({6, 6, 6}, {2, 2, 2}, 0.1);
  for (Vector& node : body.nodes) {
    const Vec x = vec_of(node) - Vec{1, 1, 1};
    node = array_of((side / 2 / std::sqrt(1 + 0.2 * dot(x, x)) * 1.05) * x);
  }
  const int across = static_cast<int>(std::round(std::sqrt(count / 3.0)));
  std::mt19937 random(1);
  std::uniform_real_distribution<double> any(-1, 1);
  TetMesh all;
  for (int i = 0; i < count; ++i) {
    const Vec axis = detail::unit_along({any(random), any(random), any(random)});
    const double angle = 2 * any(random);
    const int row = i / across % across;
    const int layer = i / (across * across);
    const Vec at = pitch * Vec{i % across + 0.5 + 0.03 * any(random), row + 0.5 + 0.03 * any(random), layer + 0.5};
    add_copy(
        body, [&](const Vec& x) { return at + x + detail::turning_of(x, axis, angle); }, all);
  }
  Setup setup{
      .gravity = {0, 0, -9.81}, .analysis = {.type = AnalysisType::dynamics, .damping = 5}, .contact = Contact{0.3}};
  setup.materials[0].parameters = {{"young", {20'000}}, {"poisson", {0.4}}};
  const double far = across * pitch;
  for (const Pose& wall : {Pose{}, Pose{{}, {1, 0, 1, 0}}, Pose{{}, {1, -1, 0, 0}}, Pose{{far, 0, 0}, {1, 0, -1, 0}},
                           Pose{{0, far, 0}, {1, 1, 0, 0}}})
    setup.tools.push_back({.shape = ToolShape::plane, .friction = 0.3, .path = {wall}});
  return Model::build(std::move(all), std::move(setup));
}

void measure_pile(const Arguments& arguments, Results& results, int count) {
  constexpr double duration = 0.5;  // s
  Simulation simulation(pile_of(count), arguments.options);
  StepReport report;
  const double seconds = seconds_of([&] { report = simulation.advance(duration); });
  require(report.status == Status::completed, "the pile has failed");
  const detail::ContactStatus status = status_of(simulation);
  const auto steps = static_cast<double>(report.steps);
  results.add({{"pile", std::int64_t{count}},
               {"tets", simulation.model().report().tets},
               {"steps", report.steps},
               {"step_us", 1e6 * seconds / steps},
               {"step_us_a_body", 1e6 * seconds / steps / count},
               {"seconds_a_body", seconds / count},
               {"rounds", static_cast<double>(status.rounds) / steps},
               {"searches_pct", 100 * static_cast<double>(status.searches) / steps},
               {"depth_um", 1e6 * simulation.measure().contact.value_or(Penetration{}).peak}});
}

void measure(const Arguments& arguments, Results& results) {
  for_each_mesh(arguments, [&](const std::string& name, const TetMesh& mesh) {
    measure_organs(arguments, results, name, mesh, Scene::alone);
    measure_organs(arguments, results, name, mesh, Scene::rubbed);
    if (2 * std::ssize(mesh.tets) <= arguments.most_tets_for_materials)
      measure_organs(arguments, results, name, mesh, Scene::stacked);
  });
  for (const int count : {10, 100}) measure_pile(arguments, results, count);
}

}  // namespace
}  // namespace tetfem::bench

int main(int argc, char** argv) {
  return tetfem::bench::run(argc, argv, "Times steps with contact against plain ones.", {}, tetfem::bench::measure);
}
