#include "cli/stages.hpp"

#include <malloc.h>
#include <unistd.h>

#include <cmath>
#include <fstream>

#include "cli/console.hpp"
#include "cli/diagnosis.hpp"
#include "cli/failure.hpp"
#include "cli/page.hpp"
#include "cli/printing.hpp"
#include "cli/summary.hpp"
#include "io/files.hpp"
#include "io/pieces.hpp"
#include "io/read_result.hpp"
#include "io/scene/origins.hpp"
#include "solver/api/access.hpp"
#include "solver/api/model_draft.hpp"
#include "solver/common/curve.hpp"

namespace tetfem::cli {
namespace {

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::int64_t resident_bytes() {
  std::int64_t all_pages = 0;
  std::int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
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

detail::Outputs outputs_of(const Arguments& arguments, const Scene& scene) {
  return detail::choose_outputs(scene, arguments.outputs, arguments.history);
}

// The outputs that `--check` writes too.
std::vector<std::filesystem::path> digests_of(const Arguments& arguments, const Scene& scene) {
  const std::string extension = detail::extension_of(arguments.report);
  if (!arguments.report.empty() && extension != ".html" && extension != ".htm") {
    throw InputError(arguments.report.string() + ": a report's name must end in .html");
  }
  if (!arguments.unloaded.empty() && !scene.setup.prestress)
    throw InputError("--unloaded needs prestress = true in the scene; without it, the mesh is the unloaded shape");
  for (const auto& [path, what] : {std::pair{arguments.unloaded, "unloaded mesh"}, {arguments.saved_mesh, "mesh"}}) {
    if (const std::string kind = detail::extension_of(path); !path.empty() && kind != ".vtu" && kind != ".vtk")
      throw InputError(fmt::format("{}: the {}'s name must end in .vtu or .vtk", path.string(), what));
  }
  return {arguments.summary, arguments.report, arguments.unloaded, arguments.saved_mesh};
}

// It comes first, so that a mistake in the set-up does not cost the mesh.
void save_mesh(const Arguments& arguments, const Scene& scene) {
  if (arguments.saved_mesh.empty()) return;
  write_mesh(arguments.saved_mesh, scene.mesh_file);
  say(stdout, "Wrote     {}\n", arguments.saved_mesh.string());
}

// A scene for a simulator may be open-ended.
Model model_with_an_end(const Arguments& arguments, const Scene& scene) {
  if (detail::is_open_ended(scene.setup.analysis)) {
    throw InputError(scene.origins.at("analysis") + ": a dynamic analysis needs a duration or a number of steps");
  }
  save_mesh(arguments, scene);
  if (scene.setup.prestress) say(stdout, "Prestress looking for the unloaded shape, which takes several solves\n");
  try {
    return detail::with_origin(
        scene, [&] { return detail::build_model(scene.mesh_file.mesh, scene.setup, arguments.options); });
  } catch (const InputError&) {  // what the reader dropped may be the cause
    for (const std::string& warning : scene.mesh_file.warnings) say(stderr, "fem_solve: warning: {}\n", warning);
    throw;
  }
}

void write_unloaded(const Arguments& arguments, const Scene& scene, const Model& model) {
  if (arguments.unloaded.empty()) return;
  detail::write_unloaded_mesh(arguments.unloaded, scene.mesh_file, detail::Access::data(model));
  say(stdout, "Wrote     {}\n", arguments.unloaded.string());
}

detail::Checkpointing with_warnings(detail::Checkpointing checkpointing) {
  std::error_code ignored;
  checkpointing.warn = [](const std::string& warning) { say(stderr, "fem_solve: warning: {}\n", warning); };
  const std::filesystem::path& path = checkpointing.path;
  if (std::filesystem::is_regular_file(path, ignored) &&
      !std::filesystem::equivalent(path, checkpointing.resume, ignored)) {
    checkpointing.warn(fmt::format("this run starts {1} and will replace {0}; to carry on, {2} --resume {0}",
                                   path.string(), checkpointing.resume.empty() ? "afresh" : "from another checkpoint",
                                   checkpointing.resume.empty() ? "add" : "give"));
  }
  return checkpointing;
}

// One that fails does not cost the run the others. The first rank that met the failure tells of it.
bool try_to_write(const detail::Part& part, const std::function<void()>& write) {
  std::optional<std::string> failure;
  try {
    write();
  } catch (const SystemError& error) {
    failure = error.what();
  }
  const int first = part.least(failure ? part.rank() : part.count());
  if (first == part.rank()) complain(failure.value_or("").c_str());
  return first == part.count();
}

void write_pieces(const detail::Outputs& outputs, const Scene& scene, const detail::Part& part, Ending& ending) {
  for (const auto& path : outputs.in_pieces) {
    detail::make_way_for_pieces(path, part);
    detail::PieceIndex index;
    const bool written =
        try_to_write(part, [&] { index = detail::write_piece(path, part, scene.mesh_file, ending.result); }) &&
        try_to_write(part, [&] { index.write_if_leading(); });
    if (written) ending.written.push_back(path.string() + " and its pieces");
    ending.all_written &= written;
  }
}

}  // namespace

void check_only(const Arguments& arguments, const Scene& scene) {
  const std::filesystem::path& resume = arguments.checkpointing.resume;
  detail::check_outputs(scene, {}, digests_of(arguments, scene), {}, resume);
  const Model model = model_with_an_end(arguments, scene);
  if (!resume.empty()) static_cast<void>(read_checkpoint(resume, model));
  print_problem(scene, model);
  print_check(scene, model, simulated_quality(scene));
  write_unloaded(arguments, scene, model);
  if (!arguments.summary.empty()) write_check_summary(arguments.summary, scene, model);
  if (arguments.report.empty()) return;
  write_check_page(arguments.report, scene, model);
  say(stdout, "Wrote     {}\n", arguments.report.string());
}

void view_until_interrupted(const Arguments& arguments, const Scene& scene) {
  detail::check_outputs(scene, {}, digests_of(arguments, scene), {}, {});
  save_mesh(arguments, scene);
  std::optional<detail::LiveView> view;
  detail::with_origin(scene, [&] {
    view.emplace(scene.mesh_file, scene.setup, arguments.options, *arguments.view_port, scene.path.string(),
                 scene.warnings);
  });
  print_view(scene, *view);
  while (true) pause();
}

std::list<detail::OutputLock> claim_outputs(const Arguments& arguments, const Scene& scene) {
  const detail::Checkpointing& checkpointing = arguments.checkpointing;
  const detail::Outputs outputs = outputs_of(arguments, scene);
  std::vector<std::filesystem::path> others = digests_of(arguments, scene);
  detail::check_outputs(scene, outputs, others, checkpointing.path, checkpointing.resume);
  others.push_back(checkpointing.path);
  return detail::lock_outputs(outputs, std::move(others));
}

Model prepare(const Arguments& arguments, const Scene& scene) {
  Model model = model_with_an_end(arguments, scene);
  const std::filesystem::path& resume = arguments.checkpointing.resume;
  if (!resume.empty() && detail::Access::data(model).on_corners)  // it keeps the element that saved it
    model = detail::Access::data(read_checkpoint(resume, model)).model;
  print_problem(scene, model);
  write_unloaded(arguments, scene, model);
  return model;
}

Ending execute(const Arguments& arguments, const Scene& scene, const Model& model, Interrupts& interrupts,
               std::chrono::steady_clock::time_point start) {
  const detail::Part& part = detail::Access::data(model).part;
  detail::Outputs outputs = outputs_of(arguments, scene);
  const detail::Checkpointing& checkpointing = arguments.checkpointing;
  Simulation simulation(model, arguments.options);
  std::optional<detail::Recorder> recorder;
  if (!arguments.report.empty()) {
    recorder.emplace(model, scene.mesh_file.regions);
    outputs.on_sample = [&](std::int64_t sample, std::int64_t samples, double time) {
      recorder->offer(simulation, sample, samples, time);
    };
  }
  if (!part.is_whole()) malloc_trim(0);  // of what the set-up freed. A lone process needs as much again for its result
  Ending ending{{simulation.options(), simulation.device_name(), seconds_since(start)}};
  Outcome& outcome = ending.outcome;
  if (part.leads()) print_device(model, simulation);

  detail::RecordedRun run(scene, model, simulation, outputs,
                          part.leads() ? with_warnings(checkpointing) : checkpointing);
  outcome.first_step = run.origin().steps;
  if (!checkpointing.resume.empty() && part.leads()) {
    say(stdout, "Resumed   {} at step {}\n", checkpointing.resume.string(), outcome.first_step);
  }
  outcome.resumed_from_other_faces = run.began_with_other_faces();
  {
    const Monitor monitor(simulation, run, interrupts, arguments.progress);
    const auto solve_start = std::chrono::steady_clock::now();
    outcome.report = run.run();
    outcome.solve_seconds = seconds_since(solve_start);
  }
  outcome.resident_bytes = resident_bytes();
  outcome.measurements = simulation.measure();
  if (detail::Access::data(simulation.model()).cutting) outcome.pieces = simulation.count_pieces();
  outcome.is_cut = simulation.is_cut();
  if (recorder) {
    recorder->finish(simulation, {outcome.report.time, outcome.measurements});
    ending.recording = std::move(*recorder).take();
  }
  const auto recovery_start = std::chrono::steady_clock::now();
  const ResultFields fields = outputs.in_pieces.empty() ? detail::fields_for(outputs) : ResultFields::all;
  ending.result = read_result(simulation, scene.mesh_file, fields);
  if (fields != ResultFields::all) ending.result.stresses = simulation.recover_stresses();
  outcome.recovery_seconds = seconds_since(recovery_start);
  outcome.shortest_time_step = run.shortest_time_step();
  outcome.max_displacement = part.most(longest(ending.result.displacements));

  ending.all_written = !run.last_save_failed();
  if (!checkpointing.path.empty() && !run.last_save_failed() && outcome.report.status != Status::diverged) {
    ending.written.push_back(checkpointing.path.string() + ", for --resume");
  }
  for (const auto& path : outputs.series) ending.written.push_back(path.string() + " and its frames");
  if (!outputs.history.empty()) ending.written.push_back(outputs.history.string());
  write_pieces(outputs, scene, part, ending);
  return ending;
}

int conclude(const Arguments& arguments, const Scene& scene, const Model& model, Ending ending) {
  ending.outcome.stresses = stress_facts(scene.mesh_file, ending.result.stresses);
  print_outcome(scene, model, ending.outcome);
  for (const std::string& what : ending.written) say(stdout, "Wrote     {}\n", what);
  bool all_written = ending.all_written;
  const detail::Outputs outputs = outputs_of(arguments, scene);
  const auto write_and_say = [&](const std::filesystem::path& path, const std::function<void()>& write) {
    const bool written = try_to_write({}, write);
    if (written) say(stdout, "Wrote     {}\n", path.string());
    all_written &= written;
  };
  for (const auto& path : outputs.results) {
    write_and_say(path, [&] { write_result(path, scene.mesh_file, ending.result); });
  }
  if (const std::filesystem::path& path = arguments.report; !path.empty()) {
    write_and_say(path, [&] { write_run_page(path, scene, model, ending.outcome, ending.recording); });
  }
  if (!arguments.summary.empty()) write_run_summary(arguments.summary, scene, model, ending.outcome);
  return all_written ? exit_status(ending.outcome.report.status) : exit_system_failure;
}

}  // namespace tetfem::cli
