#include "solver/analysis/step_control.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "solver/analysis/heating.hpp"
#include "solver/common/curve.hpp"
#include "solver/model/masses.hpp"

namespace tetfem::detail {
namespace {

constexpr std::int64_t first_interval = 32;
constexpr std::int64_t shortest_batch = 16;  // fewer steps may be a frame of a real-time loop
constexpr std::int64_t most_steps_between_rises = 4096;
constexpr std::int64_t steps_between_measurements = 4096;
// A stability limit that has shrunk this much means elements stretched out of all proportion.
constexpr double collapsed_limit = 1e-3;
// Heating and contact may shorten the step to this share of the stability limit.
constexpr double least_share = 0.2;
// An interval is taken back if they call for less than this share of its step.
constexpr double far_too_long = 0.7;
// Contact calls for half the step when it sinks deeper than before, and by more than this share of a face's size.
constexpr double deep_penetration = 0.02;
// A step below this share of the limit shows that the limit has dipped. It may again, and briefly, as when a sliver is
// knocked flat, so the checks then stay this close.
constexpr double after_a_dip = 0.4;
constexpr std::int64_t interval_after_a_dip = 8;
constexpr double no_limit = std::numeric_limits<double>::infinity();

// Shorter on a large mesh, where taking an interval back loses more time.
std::int64_t longest_interval(const ModelData& model) {
  return std::clamp<std::int64_t>(24'000'000'000 / model.report.tets, 256, 2048);
}

}  // namespace

void StepControl::forget() {
  state_.measures_frequency = engine_.target().tuning.measure_frequency;
  frequency_.forget();
}

void StepControl::start(const Reduction& check, std::int64_t step) {
  const Analysis& analysis = model_.setup.analysis;
  peak_penetration_ = peak_penetration();
  state_.lowest_limit = state_.fitted_limit = measure_limit(check);
  state_.allowed_dt = step_within(state_.fitted_limit);
  state_.next_rise = step + steps_between_rises();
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
  fit_time_step(measure_limit(frequency_.check()), step);
}

StepControl::Verdict StepControl::judge(const Reduction& check, const Interval& interval) {
  const auto [end, steps, dt, has_first_inversion] = interval;
  const double limit = stability_limit(check, model_);
  const double least_step = collapsed_limit * model_.time_step.time_step;
  const bool sound = std::isfinite(check.sanity) && limit > least_step;
  // The first element to turn inside out has been flat on the way, and may have been far stiffer then.
  const bool outrun = limit < state_.allowed_dt || (has_first_inversion && steps > 1 && needs_frequency(check));
  if (!sound || (outrun && (steps > 1 || limit <= dt / 2))) {
    if (steps <= 1) state_.allowed_dt = dt / 2;
    state_.check_interval = std::max<std::int64_t>(steps / 4, 1);
    state_.next_check = end - steps + state_.check_interval;
    return steps <= 1 && dt < least_step ? Verdict::diverged : Verdict::take_back;
  }
  const double penetration = peak_penetration();
  const bool has_sunk = penetration > std::max(peak_penetration_, deep_penetration) && needs_frequency(check);
  accuracy_limit_ = std::max({std::min(watch_heating(check, interval), has_sunk ? dt / 2 / step_safety : no_limit),
                              least_share * limit, 2 * least_step});
  if (accuracy_limit_ < far_too_long * dt) {
    state_.allowed_dt = std::max(step_safety * accuracy_limit_, dt / 2);
    state_.lowest_limit = std::min(state_.lowest_limit, state_.allowed_dt / step_safety);
    return Verdict::take_back;
  }
  peak_penetration_ = penetration;
  return Verdict::keep;
}

void StepControl::follow(const Reduction& check, const Interval& interval) {
  const double limit = follow_frequency(check, interval);
  state_.lowest_limit = std::min(state_.lowest_limit, accuracy_limit_);
  if (accuracy_limit_ < state_.allowed_dt) state_.allowed_dt = step_safety * accuracy_limit_;
  // If the stability check that is due would cut the next such frame in two, this one stands in for it.
  if (interval.end + (model_.setup.analysis.steps > 0 ? 1 : interval.steps) > state_.next_check ||
      limit < state_.allowed_dt)
    fit_time_step(limit, interval.end);
}

// A step that the stiffness bound vouches for needs no more.
bool StepControl::needs_frequency(const Reduction& check) const {
  const bool is_bounded = model_.longest_step > 0 && std::pow(model_.longest_step, 2) * check.peak_stiffness_ratio <= 4;
  return state_.measures_frequency && std::isfinite(check.sanity) && !is_bounded;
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

// Returns a limit like the stability limit. It looks only now and then, unless that is changing.
double StepControl::watch_heating(const Reduction& check, const Interval& interval) {
  const double limit = stability_limit(check, model_);
  const double damping = model_.setup.analysis.damping;
  const std::int64_t period = steps_between_heating_checks(model_.time_step.time_step, damping, interval.steps);
  // The frames of a real-time loop end between scheduled checks, and the same change would count in each.
  const bool is_scheduled = interval.end + interval.steps > state_.next_check;
  const bool is_due = interval.end % period < interval.steps ||
                      (is_scheduled && std::abs(1 - limit / state_.fitted_limit) > 1 - step_safety);
  if (!is_due || !needs_frequency(check)) return no_limit;
  frequency_.forget_forces();
  return heating_limit(engine_, interval.dt, damping) / step_safety;
}

double StepControl::peak_penetration() {
  return engine_.contact() != nullptr ? engine_.contact()->peak_penetration() : 0;
}

double StepControl::step_within(double limit) const {
  return model_.longest_step > 0 && model_.longest_step <= limit ? model_.longest_step : step_safety * limit;
}

// As long as damping takes to calm a vibration.
std::int64_t StepControl::steps_between_rises() const {
  if (!state_.measures_frequency || model_.setup.analysis.damping == 0) return most_steps_between_rises;
  return std::llround(
      std::clamp<double>(2 / (model_.setup.analysis.damping * state_.allowed_dt), 256, most_steps_between_rises));
}

void StepControl::fit_time_step(double limit, std::int64_t step) {
  // Every change of step disturbs the energy, and a step that follows a vibration up and down feeds it. So the step
  // falls at once, but rises only now and then, to suit the lowest limit since.
  double& allowed = state_.allowed_dt;
  state_.lowest_limit = std::min(state_.lowest_limit, limit);
  const bool may_rise = step >= state_.next_rise;
  const double wanted = step_within(may_rise ? state_.lowest_limit : limit);
  if (wanted < 0.98 * allowed || (may_rise && wanted > 1.05 * allowed)) allowed = wanted;
  if (may_rise) {
    state_.next_rise = step + steps_between_rises();
    state_.lowest_limit = limit;
  }

  // The headroom should last until the next stability check. A limit that rises quickly can fall as quickly.
  std::int64_t& interval = state_.check_interval;
  const double headroom = std::max(1 - allowed / limit, 1 - step_safety);
  const double change = std::abs(1 - limit / std::exchange(state_.fitted_limit, limit));
  if (change > headroom / 2) interval = std::max<std::int64_t>(interval / 2, 1);
  if (change < headroom / 4) interval = std::min(interval * 2, longest_interval(model_));
  if (state_.measures_frequency && allowed < after_a_dip * step_within(limit) / step_safety)
    interval = std::min(interval, interval_after_a_dip);
  state_.next_check = step + interval;
}

void StepControl::State::list(const auto& record) {
  record("dynamics.allowed_dt", allowed_dt);
  record("dynamics.fitted_limit", fitted_limit);
  record("dynamics.lowest_limit", lowest_limit);
  record("dynamics.next_rise", next_rise);
  record("dynamics.survey_interval", check_interval);
  record("dynamics.next_survey", next_check);
  record.optional("dynamics.measures_frequency", measures_frequency);
}

void StepControl::store(Records& records) {
  state_.list(RecordWriter(records));
  frequency_.store(records);
}

void StepControl::check_state(const RecordReader& reader, std::int64_t step) const {
  State state;
  state.list(reader);
  RecordReader::require(
      state.allowed_dt > 0 && state.lowest_limit > 0 && state.check_interval > 0 && state.next_check > step,
      "dynamics");
  frequency_.check_state(reader);
}

void StepControl::load(const RecordReader& reader, std::int64_t step) {
  state_ = {};
  state_.list(reader);
  frequency_.load(reader);
  // Whatever a file says, the time step is soon looked at again.
  state_.check_interval = std::min(state_.check_interval, longest_interval(model_));
  state_.next_check = std::min(state_.next_check, step + longest_interval(model_));
  state_.next_rise = std::min(state_.next_rise, step + most_steps_between_rises);
  peak_penetration_ = peak_penetration();
}

}  // namespace tetfem::detail
