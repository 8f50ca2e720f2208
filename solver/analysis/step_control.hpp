#pragma once

#include "solver/analysis/highest_frequency.hpp"
#include "solver/engine/mixed_precision.hpp"
#include "solver/model/masses.hpp"

namespace tetfem::detail {

/// Keeps the `StepChoice` of one simulation, with the stability checks and the measurements that it rests on.
class StepControl {
 public:
  using Interval = StepInterval;
  using Verdict = StepVerdict;

  StepControl(MixedPrecisionEngine& engine, const ModelData& model)
      : engine_(engine), model_(model), rules_(step_rules_of(model)), frequency_(engine, model) {}

  [[nodiscard]] double allowed_dt() const { return state_.allowed_dt; }
  [[nodiscard]] std::int64_t next_check() const { return state_.next_check; }

  /// A stability check.
  [[nodiscard]] Reduction check() { return frequency_.check(); }
  /// For a new state, whose `check` then goes to `start`, once it is saved.
  void forget();
  void start(const Reduction& check, std::int64_t step);
  /// At the saved state, after the supports have changed.
  void measure_again(std::int64_t step);
  void expect_cut() { frequency_.pause(); }
  void note_cut(bool at_once) { frequency_.note_cut(at_once); }
  void note_new_precision() { frequency_.forget_forces(); }

  /// After the check that ends an interval. One that is kept is then saved, and goes to `follow`.
  [[nodiscard]] Verdict judge(const Reduction& check, const Interval& interval);
  void follow(const Reduction& check, const Interval& interval);
  /// After that, and before any more steps.
  void catch_up() { frequency_.catch_up(); }

  void store(Records& records);
  void check_state(const RecordReader& reader, std::int64_t step) const;
  void load(const RecordReader& reader, std::int64_t step);

 private:
  [[nodiscard]] bool needs_frequency(const Reduction& check) const;
  [[nodiscard]] double measure_limit(const Reduction& check);
  [[nodiscard]] double follow_frequency(const Reduction& check, const Interval& interval);
  [[nodiscard]] double watch_heating(const Reduction& check, const Interval& interval);
  [[nodiscard]] double peak_penetration();

  MixedPrecisionEngine& engine_;
  const ModelData& model_;
  StepRules rules_;
  HighestFrequency frequency_;
  StepChoice state_;
  double peak_penetration_ = 0;  // at the saved state
  double accuracy_limit_ = 0;    // from `judge` to `follow`: what heating and contact allow, like a stability limit
};

}  // namespace tetfem::detail
