#pragma once

#include <limits>
#include <list>

#include "io/history.hpp"
#include "io/outputs.hpp"
#include "io/time_series.hpp"

namespace tetfem::detail {

/// The number of equal intervals at which a run is recorded.
[[nodiscard]] std::int64_t count_samples(const Scene& scene, const Model& model);

/// Runs an analysis, and records its history and time series on the way. Sample k is the state after k intervals, so
/// sample 0 is the start.
class RecordedRun {
 public:
  /// With a `first_sample` above 0, the simulation has passed the earlier ones, and their rows and frames on disk are
  /// kept. The scene and the simulation must outlive this.
  RecordedRun(const Scene& scene, const Model& model, Simulation& simulation, const Outputs& outputs,
              std::int64_t first_sample = 0);

  /// Runs to the end, or until the simulation stops short; the state it stops in takes the next sample's place.
  /// Everything recorded is on disk when it returns.
  StepReport run();
  /// Puts everything recorded so far on disk.
  void flush();

  /// The first sample that has not been reached.
  [[nodiscard]] std::int64_t next_sample() const { return next_sample_; }
  /// The least `StepReport::time_step` at any sample, s.
  [[nodiscard]] double shortest_time_step() const { return shortest_time_step_; }

 private:
  [[nodiscard]] bool records() const { return history_ || !series_.empty(); }
  void record(double time);

  const MeshFile& mesh_file_;
  Simulation& simulation_;
  std::int64_t samples_;
  std::int64_t next_sample_;
  double shortest_time_step_ = std::numeric_limits<double>::infinity();
  std::optional<History> history_;
  std::list<TimeSeries> series_;  // which must not move while they write
};

}  // namespace tetfem::detail
