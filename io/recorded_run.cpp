#include "io/recorded_run.hpp"

#include <algorithm>
#include <cmath>

namespace tetfem::detail {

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

RecordedRun::RecordedRun(const Scene& scene, const Model& model, Simulation& simulation, const Outputs& outputs,
                         std::int64_t first_sample)
    : mesh_file_(scene.mesh_file),
      simulation_(simulation),
      samples_(count_samples(scene, model)),
      next_sample_(first_sample) {
  if (!outputs.history.empty()) history_.emplace(outputs.history, model.setup(), first_sample);
  for (const std::filesystem::path& path : outputs.series) series_.emplace_back(path, mesh_file_, first_sample);
}

StepReport RecordedRun::run() {
  if (!records() || next_sample_ > samples_) {
    const StepReport report = simulation_.run();
    shortest_time_step_ = std::min(shortest_time_step_, report.time_step);
    return report;
  }
  StepReport report;
  for (double recorded_time = -1; next_sample_ <= samples_; ++next_sample_) {
    report = simulation_.run_to(static_cast<double>(next_sample_) / static_cast<double>(samples_));
    shortest_time_step_ = std::min(shortest_time_step_, report.time_step);
    if (report.time > recorded_time) record(report.time);
    recorded_time = report.time;
    if (report.status != Status::completed && report.status != Status::converged) break;
  }
  flush();
  return report;
}

void RecordedRun::record(double time) {
  if (history_) history_->add(time, simulation_.measure());
  for (TimeSeries& series : series_) series.add(next_sample_, time, read_result(simulation_, mesh_file_));
}

void RecordedRun::flush() {
  if (history_) history_->flush();
  for (TimeSeries& series : series_) series.flush();
}

}  // namespace tetfem::detail
