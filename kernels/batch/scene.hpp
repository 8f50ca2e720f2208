#pragma once

// A batch is many scenes of one model. Each has a small *record* of all that is its own. A *worker* is a block of a GPU
// or a thread of the CPU. It has a *workspace* with one copy of every array that steps write, and takes one scene at a
// time: it loads the record, takes the steps, and stores the record again. All else is shared.

#include "kernels/contact/transfer.hpp"
#include "kernels/stepping/control_values.hpp"
#include "kernels/stepping/step_choice.hpp"
#include "kernels/stepping/step_row.hpp"
#include "kernels/terms/stages.hpp"

namespace tetfem::detail {

/// As `SceneStatus` numbers them.
enum class SceneFault : std::int32_t { none, diverged, too_many_contacts, bad_command };

/// A control as the model has it.
struct SharedControl {
  ControlPlace place;
  CurveView curve;
  const double* keys;
  int key_count;
  bool scales_stiffness;
  double peak;  // see `Controls::peak`
};

/// What a program has done to one control of one scene; see `Controls`.
struct SceneControl {
  double keys[2 * control_width];
  double goal[control_width];
  double start, end;  // of its ramp, s. They are equal for a jump
  bool is_taken_over, has_goal;
};

/// The start of a record.
struct alignas(16) SceneState {
  StepClock clock;
  StepChoice choice;
  double least_step;
  double peak_penetration;
  std::int64_t inversions;
  std::int32_t inverted_elements;
  std::int32_t pair_count;
  ContactFlags flags;
  SceneFault fault;
  bool has_started;  // since it was reset, or given other materials
};

/// A run of words of the record, which is an array of the workspace.
struct RecordSegment {
  std::uint32_t in_record, in_workspace, words;
};
using Word = std::uint32_t;

/// Of an array of any type.
TETFEM_INLINE void copy_word(void* to, const void* from) {
#ifdef __CUDA_ARCH__
  *static_cast<Word*>(to) = *static_cast<const Word*>(from);
#else
  memcpy(to, from, sizeof(Word));
#endif
}

/// A material point, on the device's nodes.
struct SceneProbe {
  int count;
  std::int32_t nodes[quadratic_nodes];
  double weights[quadratic_nodes];
  Triple at_start;  // its displacement under a prestress
};

/// Where the numbers that users read start, among a record's readings.
struct ReadingPlaces {
  int time, steps, inverted, probes, wrenches, tool_positions, tool_rotations, actuators;
};

/// All that a worker's kernels read. As it is stored, its pointers lead into the first workspace.
template <class Real>
struct alignas(16) WorkerViews {
  Problem<Real> problem;
  TermStages<Real> stages;
  ContactData contact;
  ContactLists lists;
  ContactStatus status;  // which a GPU then has in shared memory
  ContactTransfer<Real> transfer;
  StepRow<Real>* rows;  // [steps_in_table]
  Vec4<Real>* boundary_values;
  std::byte* workspace;
  int value_count;  // of each row
  bool has_contact;

  [[nodiscard]] TETFEM_INLINE Vec4<Real>* values_of(int row) const {
    return boundary_values + std::ptrdiff_t{row} * value_count;
  }
  [[nodiscard]] TETFEM_INLINE StepInputs<Real> inputs_of(int row) const { return {rows + row, values_of(row), 0}; }
};

inline constexpr int steps_in_table = 32;

/// The records. A reset rewrites the first `state_bytes` of one, and the materials follow those.
struct SceneRecords {
  std::byte* first;
  std::size_t bytes, state_bytes;
  std::size_t controls, readings, pairs, stiffening;  // offsets
  const std::byte* at_start;
  int count;

  template <class T>
  [[nodiscard]] TETFEM_INLINE T* part(int scene, std::size_t offset) const {
    return reinterpret_cast<T*>(first + scene * bytes + offset);
  }
  [[nodiscard]] TETFEM_INLINE SceneState& state(int scene) const { return *part<SceneState>(scene, 0); }
};

template <class Real>
struct SceneSet {
  SceneRecords records;
  int worker_count;
  const WorkerViews<Real>* views;
  const std::uint8_t* leads_into_workspace;  // per 8 bytes of those
  std::size_t workspace_bytes;
  const Word* fresh_workspace;  // what the first `fresh_words` of one hold at the start
  int fresh_words;
  const RecordSegment* segments;  // those that steps change, and then those of the materials
  int state_segments, segment_count;
  int pair_capacity;  // of a record

  const SharedControl* controls;
  int control_count, gravity_control;
  Triple origin;
  StepRules rules;
  double history_period;
  double measured;  // the model's highest squared frequency, at its `LanczosFields::measured_bounds`; or 0
  const Real* measured_bounds;
  const SceneProbe* probes;
  int probe_count;
  ReadingPlaces places;
  unsigned* tickets;  // on a GPU: of scenes, and of workers that have ended
};

/// Sets up one worker's views. All its threads share the words out.
template <class Real>
TETFEM_INLINE void copy_view_word(const SceneSet<Real>& set, int worker, int word, WorkerViews<Real>& views) {
  std::uint64_t value = 0;
  memcpy(&value, reinterpret_cast<const std::uint64_t*>(set.views) + word, sizeof value);
  if (set.leads_into_workspace[word] != 0) value += worker * set.workspace_bytes;
  memcpy(reinterpret_cast<std::uint64_t*>(&views) + word, &value, sizeof value);
}

template <class Real>
inline constexpr int view_words = sizeof(WorkerViews<Real>) / sizeof(std::uint64_t);

}  // namespace tetfem::detail
