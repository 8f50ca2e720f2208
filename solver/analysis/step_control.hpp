#pragma once

#include "solver/analysis/highest_frequency.hpp"
#include "solver/engine/mixed_precision.hpp"

namespace tetfem::detail {

/// Chooses the time step of explicit dynamics, and when to check it. Stability checks come often while the stiffness
/// changes and seldom while it does not. If one finds that the step was no longer safe, the interval since the last is
/// taken again, with closer checks.
class StepControl {
 public:
  /// The steps since the saved state.
  struct Interval {
    std::int64_t end;  // the count of all steps
    std::int64_t steps;
    double dt;
    bool has_first_inversion;
  };

  enum class Verdict { keep, take_back, diverged };

  StepControl(MixedPrecisionEngine& engine, const ModelData& model)
      : engine_(engine), model_(model), frequency_(engine, model) {}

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
  struct State {
    double allowed_dt = 0;
    double fitted_limit = 0;  // the stability limit at the last scheduled stability check
    double lowest_limit = 0;  // and since the step could last rise
    std::int64_t next_rise = 0;
    std::int64_t check_interval = 0;
    std::int64_t next_check = 0;
    bool measures_frequency = false;  // a run from the first release goes on with the steps that it had

    /// See records.hpp.
    void list(const auto& record);
  };

  [[nodiscard]] bool needs_frequency(const Reduction& check) const;
  [[nodiscard]] double measure_limit(const Reduction& check);
  [[nodiscard]] double follow_frequency(const Reduction& check, const Interval& interval);
  [[nodiscard]] double watch_heating(const Reduction& check, const Interval& interval);
  [[nodiscard]] double peak_penetration();
  [[nodiscard]] double step_within(double limit) const;
  [[nodiscard]] std::int64_t steps_between_rises() const;
  void fit_time_step(double limit, std::int64_t step);

  MixedPrecisionEngine& engine_;
  const ModelData& model_;
  HighestFrequency frequency_;
  State state_;
  double peak_penetration_ = 0;  // at the saved state
  double accuracy_limit_ = 0;    // from `judge` to `follow`: what heating and contact allow, like a stability limit
};

}  // namespace tetfem::detail
