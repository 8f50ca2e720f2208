// The stretch test, from rest to equilibrium.

#include <fmt/core.h>

#include "benchmarks/fields.hpp"
#include "benchmarks/harness.hpp"
#include "solver/common/names.hpp"

namespace tetfem::bench {
namespace {

struct Solution {
  StepReport report;
  double seconds;
  Field displacements;
};

Solution solve(const Model& model, const Options& options) {
  Simulation simulation(model, options);
  Solution solution{};
  solution.seconds = seconds_of([&] { solution.report = simulation.run(); });
  require(solution.report.status == Status::converged, "the run ended as " + detail::name_of(solution.report.status));
  solution.displacements = read(simulation, &Simulation::read_displacements, model);
  return solution;
}

void measure_mesh(const Arguments& arguments, Results& results, const std::string& name, const TetMesh& mesh) {
  for (const Element element : arguments.elements) {
    Setup setup{.element = element, .supports = stretch_test_supports(mesh)};
    const Model model = Model::build(mesh, setup);
    setup.analysis.tolerance = 1e-8;
    Options in_double = arguments.options;
    in_double.precision = Precision::float64;
    const Field exact = solve(Model::build(mesh, setup), in_double).displacements;

    Solution solution{};
    std::vector<double> samples(arguments.repeats);
    for (double& sample : samples) sample = (solution = solve(model, arguments.options)).seconds;
    const double error = relative_difference(solution.displacements, exact);
    require(error < 1e-3, fmt::format("{} is {:.1e} off the solution in double", name, error));
    const Timing timing = summarize(samples);
    results.add({{"mesh", name},
                 {"tets", model.report().tets},
                 {"element", detail::name_of(element)},
                 {"seconds", timing.median},
                 {"spread_pct", 100 * timing.spread},
                 {"iterations", solution.report.steps},
                 {"error", error}});
  }
}

void measure(const Arguments& arguments, Results& results) {
  for_each_mesh(arguments, [&](const auto& name, const auto& mesh) { measure_mesh(arguments, results, name, mesh); });
}

}  // namespace
}  // namespace tetfem::bench

int main(int argc, char** argv) {
  return tetfem::bench::run(argc, argv, "Times static solutions.", {10, 16, 26}, tetfem::bench::measure);
}
