#pragma once

#include "report/lines.hpp"
#include "report/page_json.hpp"
#include "tetfem/cut_skin.hpp"
#include "tetfem/realtime.hpp"

namespace tetfem::detail {

/// The frames of the live view. Shapes are numbered, and a frame carries its own unless the page has the one `known`.
/// The uncut solid's surface, which the page has from the start, is 0.
class LiveFrames {
 public:
  /// Both must outlive it.
  LiveFrames(const Model& model, std::span<const Group> regions);

  [[nodiscard]] Json first_shape() const;
  /// Of a running loop: the surface's displacements. Where all pressures are given, a snapshot has no readings of them.
  [[nodiscard]] Json of_snapshot(const Snapshot& snapshot, const std::vector<PressureReading>& given_pressures,
                                 std::int64_t known);
  /// Of a paused one: all fields, inside too.
  [[nodiscard]] Json of_state(Simulation& simulation);

 private:
  [[nodiscard]] Patch patch_of_skin() const;

  const Model& model_;
  std::span<const Group> regions_;
  PatchSource source_;
  DrawnLines lines_;
  std::optional<CutSkin> skin_;
  std::int64_t skin_number_ = 0;
  std::int64_t last_number_ = 0;
};

}  // namespace tetfem::detail
