#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdio>

#include "cli/console.hpp"
#include "cli/exit_status.hpp"
#include "cli/monitor.hpp"
#include "cli/report.hpp"
#include "cli/summary.hpp"
#include "tetfem/error.hpp"
#include "tetfem/io.hpp"

namespace tetfem::cli {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

Model build_model(const Arguments& arguments, const TetMesh& mesh) {
  Setup setup = arguments.setup;
  try {
    setup.supports = stretch_test_supports(mesh);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", arguments.input.string(), error.what()));
  }
  return Model::build(mesh, std::move(setup));
}

Outcome solve(const Arguments& arguments, const Model& model, Clock::time_point setup_start, Interrupts& interrupts) {
  Simulation simulation(model, arguments.options);
  Outcome outcome{simulation.options(), simulation.device_name(), {}, seconds_since(setup_start)};
  print_device(arguments, simulation);
  {
    const Monitor monitor(simulation, interrupts);
    const Clock::time_point start = Clock::now();
    outcome.report = simulation.run();
    outcome.solve_seconds = seconds_since(start);
  }
  if (outcome.report.status == Status::diverged) return outcome;
  outcome.displacements.resize(model.report().nodes);
  simulation.read_displacements(outcome.displacements);
  for (const Vector& u : outcome.displacements) {
    outcome.max_displacement = std::max(outcome.max_displacement, std::hypot(u[0], u[1], u[2]));
  }
  for (const Reaction& reaction : simulation.measure().reactions) outcome.reactions.push_back(reaction.force);
  return outcome;
}

int exit_status(Status status) {
  if (status == Status::interrupted) return exit_interrupted;
  return status == Status::completed || status == Status::converged ? exit_done : exit_no_solution;
}

int run(const Arguments& arguments) {
  Interrupts interrupts;
  const TetMesh mesh = read_mesh(arguments.input).mesh;
  const Clock::time_point setup_start = Clock::now();
  const Model model = build_model(arguments, mesh);
  print_mesh(arguments, model.report());
  if (arguments.check_only) {
    if (!arguments.summary.empty()) write_summary(arguments.summary, model, nullptr);
    return exit_done;
  }

  print_stretch_test(model.setup());
  const Outcome outcome = solve(arguments, model, setup_start, interrupts);
  print_outcome(model, outcome);
  for (const auto& path : arguments.outputs) {
    if (outcome.displacements.empty()) break;
    write_result(path, mesh, outcome.displacements);
    say(stdout, "Wrote     {}\n", path.string());
  }
  if (!arguments.summary.empty()) write_summary(arguments.summary, model, &outcome);
  return exit_status(outcome.report.status);
}

int fail(const char* why, int status) {
  static_cast<void>(std::fprintf(stderr, "fem_solve: %s\n", why));
  return status;
}

}  // namespace
}  // namespace tetfem::cli

int main(int argc, char** argv) {
  using namespace tetfem::cli;
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  try {
    const std::optional<Arguments> arguments = parse_arguments(argc, argv);
    return arguments ? run(*arguments) : exit_done;
  } catch (const tetfem::InputError& error) {
    return fail(error.what(), exit_bad_input);
  } catch (const std::bad_alloc&) {
    return fail("out of memory on the host", exit_system_failure);
  } catch (const std::exception& error) {
    return fail(error.what(), exit_system_failure);
  }
}
