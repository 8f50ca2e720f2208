#include "io/recorded_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <condition_variable>

#include "io/checkpoint.hpp"
#include "io/files.hpp"
#include "solver/api/access.hpp"

namespace tetfem::detail {
namespace {

// How much of a dynamic analysis lies behind a saved state.
double fraction_reached(const Analysis& analysis, const RecordReader& saved) {
  const double fraction = analysis.steps > 0 ? saved.list("step", 1)[0] / static_cast<double>(analysis.steps)
                                             : saved.list("time", 1)[0] / analysis.duration;
  return std::min(fraction, 1.0);
}

}  // namespace

std::int64_t count_samples(const Scene& scene, const Model& model) {
  constexpr std::int64_t static_default = 10;
  constexpr std::int64_t dynamic_default = 100;
  const Analysis& analysis = model.setup().analysis;
  if (analysis.type == AnalysisType::statics) return scene.samples > 0 ? scene.samples : static_default;
  if (analysis.steps > 0) return std::min(scene.samples > 0 ? scene.samples : dynamic_default, analysis.steps);
  if (scene.samples > 0) return scene.samples;  // steps shorten to fit
  const double step = analysis.time_step > 0 ? analysis.time_step : model.time_step_report().time_step;
  const double steps = std::ceil(analysis.duration / step - 1e-6);  // rounding must not add one
  return std::llround(std::clamp<double>(steps, 1, dynamic_default));
}

void RecordedRun::Bookmark::list_state(const auto& record) {
  record("run.samples", samples);
  record("run.next_sample", next_sample);
  record("run.recorded_time", recorded_time);
  record("run.shortest_time_step", shortest_time_step);
  record("run.met_tolerance", met_tolerance);
  record("run.solved.steps", solved.steps);
  record("run.solved.time", solved.time);
  record("run.solved.residual", solved.residual);
  record("run.solved.inverted_elements", solved.inverted_elements);
  record("run.solved.inversions", solved.inversions);
  record.optional("run.solved.in_double", solved.in_double);
  record.optional("run.solved.force_evaluations", solved.force_evaluations);
  record.optional("run.solved.bucklings", solved.bucklings);
  record.optional("run.solved.passed_through", solved.passed_through);
  bool implicit = solved.solver == Solver::implicit_solver;
  record.optional("run.solved.implicit", implicit);
  solved.solver = implicit ? Solver::implicit_solver : Solver::explicit_solver;
}

RecordedRun::RecordedRun(const Scene& scene, const Model& model, Simulation& simulation, Outputs outputs,
                         Checkpointing checkpointing)
    : scene_(scene),
      simulation_(simulation),
      part_(Access::data(model).part),
      outputs_(std::move(outputs)),
      checkpointing_(std::move(checkpointing)),
      owes_checkpoint_(!checkpointing_.path.empty()) {
  if (!checkpointing_.resume.empty()) {
    resume(model);
  } else if (outputs_.are_sampled()) {
    bookmark_.samples = count_samples(scene, model);
  }
  first_unsynced_sample_ = bookmark_.next_sample;
  if (!outputs_.history.empty() && part_.leads()) history_.emplace(outputs_.history, model.setup());
  for (const std::filesystem::path& path : outputs_.series) series_.emplace_back(path, scene.mesh_file, part_);
  if (bookmark_.next_sample > 0 && part_.leads()) resume_recordings();
}

void RecordedRun::resume_recordings() {
  const auto tell = [&](const std::filesystem::path& path, const std::optional<std::filesystem::path>& folder) {
    if (!folder) return;
    checkpointing_.warn(fmt::format(
        "{} cannot show that {} is of its run, so that was moved into {}, and a new one starts at the next sample",
        checkpointing_.resume.string(), path.string(), folder->string()));
  };
  if (history_) tell(outputs_.history, history_->resume(bookmark_.recorded_time, recorded_));
  auto path = outputs_.series.begin();
  for (TimeSeries& series : series_) tell(*path++, series.resume(bookmark_.next_sample, recorded_));
}

// Samples shape the steps, so a run keeps those that it began with, even if it no longer records them.
void RecordedRun::resume(const Model& model) {
  const State state = checkpointing_.read ? checkpointing_.read() : read_checkpoint(checkpointing_.resume, model);
  const Records& records = Access::data(state).records;
  const RecordReader saved(records);
  const Analysis& analysis = model.setup().analysis;
  const bool dynamic = analysis.type == AnalysisType::dynamics;
  naming_file(checkpointing_.resume, [&] {
    simulation_.restore_state(state);
    std::int64_t newton_iterations = 0;
    saved("step", origin_.steps);
    saved.optional("newton.iterations", newton_iterations);
    origin_.steps += newton_iterations;
    if (records.contains("run.samples")) bookmark_.list_state(saved);  // `write_checkpoint` alone saves none
    RecordReader::require(bookmark_.next_sample >= 0 && bookmark_.next_sample <= bookmark_.samples &&
                              bookmark_.samples <= most_samples && (!dynamic || bookmark_.met_tolerance == 0),
                          "run");
  });
  recorded_.load(saved);
  other_faces_ = records.contains(corrected_faces_record);
  if (other_faces_) bookmark_.met_tolerance = 0;                              // that equilibrium was of other loads
  if (records.contains(first_release_contacts)) bookmark_.met_tolerance = 0;  // or of tools that sank in
  if (dynamic) origin_.fraction = fraction_reached(analysis, saved);
  if (!outputs_.are_sampled()) return;

  const std::int64_t wanted = count_samples(scene_, model);
  const std::int64_t samples = bookmark_.samples;
  if (samples == 0) {
    bookmark_.samples = wanted;
    // A static solve is already aimed at the last equilibrium.
    const auto passed = dynamic ? static_cast<std::int64_t>(origin_.fraction * static_cast<double>(wanted)) : wanted;
    bookmark_.next_sample = origin_.steps == 0 ? 0 : std::min(passed + 1, wanted);
  } else if (scene_.samples > 0 && wanted != samples) {
    throw InputError(fmt::format("{}: the run was recorded at {} samples, and cannot go on at {}; give --samples {}",
                                 checkpointing_.resume.string(), samples, wanted, samples));
  }
}

StepReport RecordedRun::run() {
  set_alarm();
  StepReport report;
  for (;; ++bookmark_.next_sample) {
    report = reach_next_sample();
    if (report.status != Status::completed && report.status != Status::converged) break;
    bookmark_.shortest_time_step = std::min(bookmark_.shortest_time_step, report.time_step);
    if (bookmark_.next_sample == bookmark_.samples) break;
    record(report.time);
  }
  alarm_ = {};
  if (report.status == Status::converged && bookmark_.met_tolerance == 0) {
    bookmark_.met_tolerance = scene_.setup.analysis.tolerance;
    bookmark_.solved = report;
  }
  // Saved before the last row and frame, which a resumed run therefore replaces.
  if (owes_checkpoint_ && report.status != Status::diverged) save();
  owes_checkpoint_ = false;
  bookmark_.shortest_time_step = std::min(bookmark_.shortest_time_step, report.time_step);
  record(report.time);
  flush();
  return report;
}

void RecordedRun::stop() {
  stopping_ = true;
  simulation_.cancel();  // a pause can take minutes on a large mesh, and a scheduler's SIGKILL may be seconds away
}

StepReport RecordedRun::reach_next_sample() {
  // Solving for the last equilibrium again would change its bits.
  if (bookmark_.met_tolerance > 0 && bookmark_.met_tolerance <= scene_.setup.analysis.tolerance) {
    return bookmark_.solved;
  }
  bookmark_.met_tolerance = 0;
  const double fraction =
      bookmark_.samples == 0 ? 1 : static_cast<double>(bookmark_.next_sample) / static_cast<double>(bookmark_.samples);
  for (;;) {
    const StepReport report = simulation_.run_to(fraction);
    if (report.status != Status::interrupted || part_.any(stopping_) || !owes_checkpoint_) return report;
    save();
    set_alarm();
  }
}

void RecordedRun::record(double time) {
  if (time <= bookmark_.recorded_time || bookmark_.samples == 0) return;
  if (!outputs_.history.empty()) {
    const Measurements measured = simulation_.measure();
    if (history_) history_->add(time, measured);
  }
  for (TimeSeries& series : series_) {
    series.add(bookmark_.next_sample, time, read_result(simulation_, scene_.mesh_file));
  }
  if (outputs_.on_sample) outputs_.on_sample(bookmark_.next_sample, bookmark_.samples, time);
  bookmark_.recorded_time = time;
}

void RecordedRun::flush() {
  if (history_) history_->flush();
  for (TimeSeries& series : series_) series.flush();
}

void RecordedRun::save() {
  flush();
  sync_recordings();
  if (history_) history_->hash_rows(recorded_);
  for (TimeSeries& series : series_) series.hash_frames(recorded_);
  Records extras;
  recorded_.store(extras);
  bookmark_.list_state(RecordWriter(extras));
  const auto fail = [&](const std::string& why) {
    last_save_failed_ = true;
    checkpointing_.warn("no checkpoint was saved: " + why);
  };
  try {
    if (checkpointing_.write) {
      checkpointing_.write(simulation_.save_state(), extras);
    } else {
      write_checkpoint_with(checkpointing_.path, simulation_.save_state(), extras);
    }
    last_save_failed_ = false;
  } catch (const Error& error) {
    fail(error.what());
  } catch (const std::bad_alloc&) {
    if (!part_.is_whole()) throw;  // the other ranks are waiting for this one
    fail(checkpointing_.path.string() + ": cannot be written: out of memory on the host");
  }
}

// A checkpoint that outlives a power cut needs the rows and frames before it to do so too.
void RecordedRun::sync_recordings() {
  const auto sync_with_folder = [](const std::filesystem::path& path) {
    sync_to_disk(path);
    sync_to_disk(std::filesystem::absolute(path).parent_path());
  };
  for (const TimeSeries& series : series_) {
    for (std::int64_t sample = first_unsynced_sample_; sample < bookmark_.next_sample; ++sample) {
      for (const std::filesystem::path& file : series.files_of(sample)) sync_to_disk(file);
    }
  }
  for (const std::filesystem::path& series : outputs_.series) sync_with_folder(series);
  if (history_) sync_with_folder(outputs_.history);
  first_unsynced_sample_ = bookmark_.next_sample;
}

void RecordedRun::set_alarm() {
  if (!owes_checkpoint_ || !part_.leads()) return;
  alarm_ = std::jthread([this, steps = simulation_.progress().steps](const std::stop_token& stop) {
    const std::chrono::duration<double> interval(checkpointing_.interval);
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    while (!stopped.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
      if (simulation_.progress().steps > steps) return simulation_.pause();  // saves alone must not fill the time
    }
  });
}

}  // namespace tetfem::detail
