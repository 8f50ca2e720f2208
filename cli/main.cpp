#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdio>

#include "cli/arguments.hpp"
#include "cli/console.hpp"
#include "cli/exit_status.hpp"
#include "cli/monitor.hpp"
#include "cli/report.hpp"
#include "cli/summary.hpp"
#include "io/recorded_run.hpp"
#include "tetfem/error.hpp"
#include "tetfem/io.hpp"

namespace tetfem::cli {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

int fail(const char* why, int status) {
  static_cast<void>(std::fprintf(stderr, "fem_solve: %s\n", why));
  return status;
}

int exit_status(Status status) {
  if (status == Status::interrupted) return exit_interrupted;
  return status == Status::completed || status == Status::converged ? exit_done : exit_no_solution;
}

double longest(const std::vector<Vector>& vectors) {
  double most = 0;
  for (const Vector& v : vectors) most = std::max(most, std::hypot(v[0], v[1], v[2]));
  return most;
}

// One that fails does not cost the run the others.
bool write_results(const detail::Outputs& outputs, const Scene& scene, const Result& result) {
  bool all_written = true;
  for (const auto& path : outputs.results) {
    try {
      write_result(path, scene.mesh_file, result);
      say(stdout, "Wrote     {}\n", path.string());
    } catch (const SystemError& error) {
      say(stderr, "fem_solve: {}\n", error.what());
      all_written = false;
    }
  }
  return all_written;
}

int check(const Arguments& arguments, const Scene& scene) {
  const std::filesystem::path& resume = arguments.checkpointing.resume;
  detail::check_outputs(scene, {}, {arguments.summary}, {}, resume);
  const Model model = build_model(scene);
  if (!resume.empty()) static_cast<void>(read_checkpoint(resume, model));
  const detail::MeshQuality quality = detail::measure_quality(scene.mesh_file.mesh);
  print_problem(scene, model);
  print_check(scene, model, quality);
  if (!arguments.summary.empty()) write_check_summary(arguments.summary, scene, model, quality);
  return exit_done;
}

detail::Checkpointing with_warnings(detail::Checkpointing checkpointing) {
  std::error_code ignored;
  if (checkpointing.resume.empty() && std::filesystem::is_regular_file(checkpointing.path, ignored)) {
    say(stderr, "fem_solve: warning: this run starts afresh and will replace {0}; to carry on, add --resume {0}\n",
        checkpointing.path.string());
  }
  checkpointing.on_failure = [](const std::string& why) {
    say(stderr, "fem_solve: warning: no checkpoint was saved: {}\n", why);
  };
  return checkpointing;
}

int solve(const Arguments& arguments, const Scene& scene, Interrupts& interrupts) {
  const detail::Outputs outputs = detail::choose_outputs(scene, arguments.outputs, arguments.history);
  const detail::Checkpointing& checkpointing = arguments.checkpointing;
  detail::check_outputs(scene, outputs, {arguments.summary}, checkpointing.path, checkpointing.resume);

  const Clock::time_point setup_start = Clock::now();
  const Model model = build_model(scene);
  print_problem(scene, model);
  Simulation simulation(model, arguments.options);
  Outcome outcome{simulation.options(), simulation.device_name(), seconds_since(setup_start)};
  print_device(arguments.options, model, simulation);

  detail::RecordedRun run(scene, model, simulation, outputs, with_warnings(checkpointing));
  outcome.first_step = run.origin().steps;
  if (!checkpointing.resume.empty()) {
    say(stdout, "Resumed   {} at step {}\n", checkpointing.resume.string(), outcome.first_step);
  }
  {
    const Monitor monitor(simulation, run, interrupts);
    const Clock::time_point start = Clock::now();
    outcome.report = run.run();
    outcome.solve_seconds = seconds_since(start);
  }
  const Result result = read_result(simulation, scene.mesh_file, detail::fields_for(outputs));
  outcome.shortest_time_step = run.shortest_time_step();
  outcome.max_displacement = longest(result.displacements);
  outcome.measurements = simulation.measure();
  print_outcome(scene, model, outcome);

  if (!checkpointing.path.empty() && !run.last_save_failed() && outcome.report.status != Status::diverged) {
    say(stdout, "Wrote     {}, for --resume\n", checkpointing.path.string());
  }
  for (const auto& path : outputs.series) say(stdout, "Wrote     {} and its frames\n", path.string());
  if (!outputs.history.empty()) say(stdout, "Wrote     {}\n", outputs.history.string());
  const bool all_written = write_results(outputs, scene, result);
  if (!arguments.summary.empty()) write_run_summary(arguments.summary, scene, model, outcome);
  return all_written && !run.last_save_failed() ? exit_status(outcome.report.status) : exit_system_failure;
}

int run(const Arguments& arguments) {
  Interrupts interrupts;
  const Scene scene = read_scene(arguments.input, arguments.overrides);
  return arguments.check_only ? check(arguments, scene) : solve(arguments, scene, interrupts);
}

}  // namespace
}  // namespace tetfem::cli

int main(int argc, char** argv) {
  using namespace tetfem::cli;
  // A closed pipe and a limit on file sizes become errors of the write that meets them.
  for (const int number : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(number, SIG_IGN));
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
