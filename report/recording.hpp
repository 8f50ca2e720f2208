#pragma once

// What a report keeps of a run: the surface at some samples, the interior at some of those, and the measurements at
// more.

#include "report/lines.hpp"
#include "report/patch.hpp"

namespace tetfem::detail {

struct MeasuredRow {
  double time = 0;  // s
  Measurements measurements;
};

struct Recording {
  std::vector<Patch> patches;  // one for each rank
  std::vector<MeasuredRow> rows;
  std::vector<Patch> after_cuts{};  // the later frames, each with a shape of its own
};

/// Across ranks, each makes the same calls on its own.
class Recorder {
 public:
  /// The regions must outlive it.
  Recorder(const Model& model, std::span<const Group> regions);

  /// Offers sample `sample` of `samples`. It keeps the first, and then as many as fit, at equal intervals.
  void offer(Simulation& simulation, std::int64_t sample, std::int64_t samples, double time);
  /// Adds the state that the run ended in.
  void finish(Simulation& simulation, const MeasuredRow& last);
  [[nodiscard]] Recording take() &&;

 private:
  void add_frame(Simulation& simulation, double time, bool with_interior);

  std::span<const Group> regions_;
  PatchSource source_;
  DrawnLines lines_;
  std::vector<PatchFrame> frames_;
  std::vector<Patch> after_cuts_;
  std::vector<MeasuredRow> rows_;
  std::int64_t most_frames_ = 0;
  std::int64_t most_interiors_ = 0;  // of those frames
  std::int64_t first_sample_ = -1;
};

}  // namespace tetfem::detail
