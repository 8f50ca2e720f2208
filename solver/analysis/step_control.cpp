#include "solver/analysis/step_control.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "solver/analysis/heating.hpp"
#include "solver/common/curve.hpp"
#include "solver/model/masses.hpp"

namespace tetfem::detail {
namespace {

constexpr std::int64_t shortest_batch = 16;  // fewer steps may be a frame of a real-time loop
constexpr std::int64_t steps_between_measurements = 4096;

// See records.hpp.
void list_state(StepChoice& state, const auto& record) {
  record("dynamics.allowed_dt", state.allowed_dt);
  record("dynamics.fitted_limit", state.fitted_limit);
  record("dynamics.lowest_limit", state.lowest_limit);
  record("dynamics.next_rise", state.next_rise);
  record("dynamics.survey_interval", state.check_interval);
  record("dynamics.next_survey", state.next_check);
  record.optional("dynamics.measures_frequency", state.measures_frequency);
}

}  // namespace

void StepControl::forget() {
  state_.measures_frequency = engine_.target().tuning.measure_frequency;
  frequency_.forget();
}

void StepControl::start(const Reduction& check, std::int64_t step) {
  const Analysis& analysis = model_.setup.analysis;
  peak_penetration_ = peak_penetration();
  state_.start(rules_, measure_limit(check), step);
  // A short run ramps its supports quickly, so it is watched closely.
  const double run_steps =
      analysis.steps > 0 ? static_cast<double>(analysis.steps) : analysis.duration / state_.allowed_dt;
  const bool is_short = run_steps < 8 * first_interval && !is_open_ended(analysis);
  state_.check_interval = is_short ? 1 + static_cast<std::int64_t>(run_steps / 32) : first_interval;
  state_.next_check = step + state_.check_interval;
}

void StepControl::measure_again(std::int64_t step) {
  if (!state_.measures_frequency) return;
  frequency_.forget();
  state_.fit(rules_, measure_limit(frequency_.check()), step);
}

StepControl::Verdict StepControl::judge(const Reduction& check, const Interval& interval) {
  const double limit = stability_limit(check, model_);
  const bool is_measured = needs_frequency(check);
  Verdict verdict = state_.judge_stability(rules_, limit, std::isfinite(check.sanity), is_measured, interval);
  if (verdict != Verdict::keep) return verdict;
  const double penetration = peak_penetration();
  accuracy_limit_ = StepChoice::accuracy_limit(rules_, limit, watch_heating(check, interval), interval.dt,
                                               is_measured ? penetration : 0, peak_penetration_);
  verdict = state_.judge_accuracy(accuracy_limit_, interval.dt);
  if (verdict == Verdict::keep) peak_penetration_ = penetration;
  return verdict;
}

// The check that is due should not cut the next such frame in two.
void StepControl::follow(const Reduction& check, const Interval& interval) {
  const double limit = follow_frequency(check, interval);
  state_.follow(rules_, limit, accuracy_limit_, interval.end, model_.setup.analysis.steps > 0 ? 1 : interval.steps);
}

bool StepControl::needs_frequency(const Reduction& check) const {
  return state_.measures_frequency && std::isfinite(check.sanity) && !rules_.is_bounded(check.peak_stiffness_ratio);
}

// This and the next follow a stability check of the saved state, and return the stability limit.
double StepControl::measure_limit(const Reduction& check) {
  return stability_limit(needs_frequency(check) ? frequency_.measure(check) : check, model_);
}

// The iterations are in proportion to the steps, so that no frame is held up. They may cost about as much as the
// estimate's growth does, most of which a new measurement usually takes back.
double StepControl::follow_frequency(const Reduction& check, const Interval& interval) {
  const bool starts = !frequency_.is_under_way() && needs_frequency(check) &&
                      (frequency_.is_outdated(check) || interval.end % steps_between_measurements < interval.steps);
  if (starts) frequency_.start(check);
  const std::int64_t earned = interval.end / 4 - (interval.end - interval.steps) / 4;
  const double rate = interval.steps < shortest_batch ? 0 : std::clamp(frequency_.growth(check) / 2, 1.0 / 32, 1.0);
  const bool has_ended =
      frequency_.iterate(std::min(earned, 1 + static_cast<std::int64_t>(rate * static_cast<double>(interval.steps))));
  if (!has_ended) return stability_limit(check, model_);
  return stability_limit(starts ? frequency_.with_result(check) : frequency_.check(), model_);
}

// Returns a limit like the stability limit.
double StepControl::watch_heating(const Reduction& check, const Interval& interval) {
  const double limit = stability_limit(check, model_);
  const double damping = model_.setup.analysis.damping;
  const std::int64_t period = steps_between_heating_checks(model_.time_step.time_step, damping, interval.steps);
  if (!state_.watches_heating(limit, period, interval) || !needs_frequency(check)) return no_limit;
  frequency_.forget_forces();
  return heating_limit(engine_, interval.dt, damping) / step_safety;
}

double StepControl::peak_penetration() {
  return engine_.contact() != nullptr ? engine_.contact()->peak_penetration() : 0;
}

void StepControl::store(Records& records) {
  list_state(state_, RecordWriter(records));
  frequency_.store(records);
}

void StepControl::check_state(const RecordReader& reader, std::int64_t step) const {
  StepChoice state;
  list_state(state, reader);
  RecordReader::require(
      state.allowed_dt > 0 && state.lowest_limit > 0 && state.check_interval > 0 && state.next_check > step,
      "dynamics");
  frequency_.check_state(reader);
}

void StepControl::load(const RecordReader& reader, std::int64_t step) {
  state_ = {};
  list_state(state_, reader);
  frequency_.load(reader);
  // Whatever a file says, the time step is soon looked at again.
  state_.check_interval = std::min(state_.check_interval, rules_.longest_interval);
  state_.next_check = std::min(state_.next_check, step + rules_.longest_interval);
  state_.next_rise = std::min(state_.next_rise, step + most_steps_between_rises);
  peak_penetration_ = peak_penetration();
}

}  // namespace tetfem::detail
