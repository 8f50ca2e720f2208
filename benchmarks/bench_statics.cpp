// The stretch test, from rest to equilibrium, with each solver.

#include <fmt/core.h>

#include "benchmarks/fields.hpp"
#include "benchmarks/harness.hpp"
#include "solver/api/access.hpp"
#include "solver/common/names.hpp"

namespace tetfem::bench {
namespace {

struct Solution {
  StepReport report;
  double seconds;
  std::size_t device_bytes;
  Field displacements;
};

Solution solve(const TetMesh& mesh, const Setup& setup, const Options& options) {
  const Model model = Model::build(mesh, setup);
  Simulation simulation(model, options);
  Solution solution{};
  solution.seconds = seconds_of([&] { solution.report = simulation.run(); });
  require(solution.report.status == Status::converged, "the run ended as " + detail::name_of(solution.report.status));
  solution.displacements = read(simulation, &Simulation::read_displacements, model);
  detail::Engine& engine = detail::Access::engine(simulation);
  solution.device_bytes = setup.analysis.solver == Solver::implicit_solver
                              ? engine.in_double().executor.allocated_bytes()
                              : engine.facts().device_bytes;
  return solution;
}

void measure_mesh(const Arguments& arguments, Results& results, const std::string& name, const TetMesh& mesh) {
  for (const Element element : arguments.elements) {
    Setup setup{.element = element, .supports = stretch_test_supports(mesh)};
    Setup tight = setup;
    tight.analysis = {.tolerance = 1e-8, .solver = Solver::implicit_solver};
    const Field exact = solve(mesh, tight, arguments.options).displacements;
    for (const Solver solver : {Solver::explicit_solver, Solver::implicit_solver}) {
      setup.analysis.solver = solver;
      Solution solution{};
      std::vector<double> samples(arguments.repeats);
      for (double& sample : samples) sample = (solution = solve(mesh, setup, arguments.options)).seconds;
      const double error = relative_difference(solution.displacements, exact);
      require(error < 1e-3, fmt::format("{} is {:.1e} off the solution in double", name, error));
      const Timing timing = summarize(samples);
      const std::int64_t tets = std::ssize(mesh.tets);
      results.add({{"mesh", name},
                   {"tets", tets},
                   {"element", detail::name_of(element)},
                   {"solver", detail::name_of(solver)},
                   {"seconds", timing.median},
                   {"spread_pct", 100 * timing.spread},
                   {"iterations", solution.report.steps},
                   {"evaluations", solution.report.force_evaluations},
                   {"bytes_per_tet", static_cast<std::int64_t>(solution.device_bytes) / tets},
                   {"error", error}});
    }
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
