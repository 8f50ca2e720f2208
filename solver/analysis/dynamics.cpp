#include "solver/analysis/dynamics.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "solver/analysis/heating.hpp"
#include "solver/analysis/time_stepping.hpp"
#include "solver/common/curve.hpp"
#include "solver/model/masses.hpp"
#include "solver/stresses/element_results.hpp"

namespace tetfem::detail {
namespace {

constexpr std::int64_t first_interval = 32;
constexpr std::int64_t most_steps_between_rises = 4096;
constexpr std::int64_t steps_between_measurements = 4096;
constexpr std::int64_t steps_between_rounding_checks = 4096;
constexpr std::int64_t first_rounding_check = 1024;
// A stability limit that has shrunk this much means elements stretched out of all proportion.
constexpr double collapsed_limit = 1e-3;
// A release within this share of a step of where the run stops anyway happens there.
constexpr double release_slack = 1e-3;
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
constexpr double never = std::numeric_limits<double>::infinity();

// Shorter on a large mesh, where taking an interval back loses more time.
std::int64_t longest_interval(const ModelData& model) {
  return std::clamp<std::int64_t>(24'000'000'000 / model.report.tets, 256, 2048);
}

}  // namespace

Dynamics::Dynamics(MixedPrecisionEngine& engine, const ModelData& model, Controls& controls, RunControl& control)
    : engine_(engine),
      model_(model),
      analysis_(model.setup.analysis),
      controls_(controls),
      control_(control),
      rigid_motion_(model, model.conditions.has_free_bodies && engine.can_promote()),
      frequency_(engine, model),
      factors_(controls.size()),
      before_(controls.size()) {
  restart();
}

void Dynamics::restart() {
  now_.last_dt = 0;
  count_work_of_gravity();
  state_.measures_frequency = engine_.target().tuning.measure_frequency;
  frequency_.forget();
  const Reduction found = frequency_.check();
  failing_element_ = std::isfinite(found.sanity) ? -1 : most_distorted_element(model_, engine_);
  save(found);
  state_.lowest_limit = state_.fitted_limit = measure_limit(found);
  state_.allowed_dt = step_within(state_.fitted_limit);
  state_.next_rise = now_.step + steps_between_rises();
  // A short run ramps its supports quickly, so it is watched closely.
  const double run_steps =
      analysis_.steps > 0 ? static_cast<double>(analysis_.steps) : analysis_.duration / state_.allowed_dt;
  const bool is_short = run_steps < 8 * first_interval && !is_open_ended(analysis_);
  state_.check_interval = is_short ? 1 + static_cast<std::int64_t>(run_steps / 32) : first_interval;
  state_.next_check = now_.step + state_.check_interval;
}

StepReport Dynamics::run_to(double fraction) {
  require_an_end(analysis_);
  const auto steps = static_cast<double>(analysis_.steps);
  if (steps > 0) return integrate({never, std::llround(fraction * steps)}, 0, steps);
  return integrate({fraction * analysis_.duration, INT64_MAX}, 0, analysis_.duration);
}

StepReport Dynamics::advance(double seconds) {
  require_a_duration(analysis_);
  return integrate({now_.time + seconds, INT64_MAX}, now_.time, now_.time + seconds);
}

StepReport Dynamics::integrate(const Goal& goal, double origin, double end) {
  const bool by_steps = goal.time == never;
  const auto done = [&] {
    return end > origin ? ((by_steps ? static_cast<double>(now_.step) : now_.time) - origin) / (end - origin) : 1;
  };
  take_over_controls(goal);
  bool interrupted = false;
  while (now_.time < goal.time && now_.step < goal.step && failing_element_ < 0) {
    if ((interrupted = control_.take_stop())) break;
    watch_rounding();
    release_due_supports();
    // A run by time lands on the next release. One by steps passes it by less than a step.
    const double release = controls_.next_release();
    const Goal stop{by_steps || release > goal.time - release_slack * state_.allowed_dt ? goal.time : release,
                    goal.step};
    std::int64_t to_goal = plan_interval(stop);
    if (by_steps)
      to_goal = std::llround(std::min<double>(to_goal, std::ceil((release - now_.time) / dt_ - release_slack / 2)));
    control_.forecast(engine_.steps_started(), done(), (by_steps ? 1 : dt_) / (end - origin));
    const std::int64_t wanted = std::min(to_goal, state_.next_check - now_.step);
    if (engine_.step(wanted, *this) < wanted) {
      take_back();
    } else {
      if (wanted == to_goal && !by_steps) now_.time = stop.time;
      review_interval(wanted);
    }
  }
  release_due_supports();
  control_.forecast(0, done());
  return {.status = failing_element_ >= 0 ? Status::diverged
                    : interrupted         ? Status::interrupted
                                          : Status::completed,
          .steps = now_.step,
          .time = now_.time,
          .time_step = state_.allowed_dt,
          .inverted_elements = std::llround(state_.inverted_elements),
          .inversions = inversions_,
          .failing_element = failing_element_,
          .in_double = engine_.promoted(),
          .force_evaluations = now_.step};
}

void Dynamics::take_over_controls(const Goal& goal) {
  const bool by_steps = goal.time == never;
  const double now = by_steps ? static_cast<double>(now_.step) : now_.time;
  const double end = std::max(by_steps ? static_cast<double>(goal.step) : goal.time, now);
  const double step = by_steps ? state_.allowed_dt : 1;  // a guess at the time of the last step
  controls_.check_overlaps(end * step, by_steps ? step * static_cast<double>(analysis_.steps) : analysis_.duration);
  for (int i = 0; i < controls_.size(); ++i) factors_[i] = factor(i).value;
  controls_.begin(now, end, factors_);
  count_work_of_gravity();
}

// Only ever at a saved state, so that the first engine's need not be carried over.
void Dynamics::watch_rounding() {
  if (!model_.conditions.has_free_bodies || now_.step < state_.next_rounding_check) return;
  state_.next_rounding_check = now_.step + std::clamp(now_.step, first_rounding_check, steps_between_rounding_checks);
  if (now_.step == 0 || !engine_.can_promote() || !rigid_motion_.is_spoilt_by_rounding(engine_, state_.allowed_dt))
    return;
  engine_.set_promoted(true);
  frequency_.forget_forces();
  count_work_of_gravity();
  static_cast<void>(engine_.save_motion());
}

// A program may have given gravity to a set-up that has none.
void Dynamics::count_work_of_gravity() {
  const int gravity = model_.conditions.gravity_control;
  if (model_.keeps_balance() && length_of(controls_.vector(gravity, 1)) > 0) engine_.count_work_everywhere();
}

// Only ever at a saved state, so no rollback undoes it.
void Dynamics::release_due_supports() {
  while (controls_.next_release() <= now_.time + release_slack * state_.allowed_dt) {
    assert_that(now_.step == state_.saved.step, "supports let go at a saved state");
    // The next step would give the freed nodes their forces from half a step ago. So the velocities come up to the
    // present under the support, and go back without it.
    const double lag = now_.last_dt / 2;
    for (int i = 0; i < controls_.size(); ++i) factors_[i] = factor(i).value;
    const auto visit = [&](NodeJob job, double span = 0) {
      return engine_.visit_with_forces({.job = job, .lag = lag, .damping = analysis_.damping, .span = span}, factors_);
    };
    const Vec3<double> held_work = visit(NodeJob::observe).work;  // in place of what the next step will count
    visit(NodeJob::kick, lag);
    state_.work.x += release_next_support(model_, controls_, engine_);
    visit(NodeJob::kick, -lag);
    if (model_.keeps_balance()) state_.work = state_.work + held_work - visit(NodeJob::observe).work;
    state_.work = state_.work + engine_.save_motion();
    if (!state_.measures_frequency) continue;
    frequency_.forget();
    fit_time_step(measure_limit(frequency_.check()));
  }
}

// Sets the step for now, and returns how many such steps reach the goal.
std::int64_t Dynamics::plan_interval(const Goal& goal) {
  dt_ = state_.allowed_dt;
  if (goal.time == never) return goal.step - now_.step;
  const double exact = (goal.time - now_.time) / dt_;
  const double count = std::clamp(std::ceil(exact - 1e-6), 1.0, 1e18);  // rounding must not add a step
  dt_ = (goal.time - now_.time) / count;
  return static_cast<std::int64_t>(count);
}

// A step that the stiffness bound vouches for needs no more.
bool Dynamics::needs_frequency(const Reduction& check) const {
  const bool is_bounded = model_.longest_step > 0 && std::pow(model_.longest_step, 2) * check.peak_stiffness_ratio <= 4;
  return state_.measures_frequency && std::isfinite(check.sanity) && !is_bounded;
}

// This and the next follow a stability check of the saved state, and return the stability limit.
double Dynamics::measure_limit(const Reduction& check) {
  return stability_limit(needs_frequency(check) ? frequency_.measure(check) : check, model_);
}

// The iterations are in proportion to the `steps` since the last check, so that no frame is held up.
double Dynamics::follow_frequency(const Reduction& check, std::int64_t steps) {
  const bool starts = !frequency_.is_under_way() && needs_frequency(check) &&
                      (frequency_.is_outdated(check) || now_.step % steps_between_measurements < steps);
  if (starts) frequency_.start(check);
  const std::int64_t earned = now_.step / 4 - (now_.step - steps) / 4;
  const bool has_ended = frequency_.iterate(std::min(earned, 1 + steps / 32));
  if (!has_ended) return stability_limit(check, model_);
  return stability_limit(starts ? frequency_.with_result(check) : frequency_.check(), model_);
}

// This and the next return a limit like the stability limit. This looks only now and then, unless that is changing.
double Dynamics::watch_heating(const Reduction& check, std::int64_t steps) {
  const double limit = stability_limit(check, model_);
  const std::int64_t period = steps_between_heating_checks(model_.time_step.time_step, analysis_.damping);
  const bool is_due = now_.step % period < steps || std::abs(1 - limit / state_.fitted_limit) > 1 - step_safety;
  if (!is_due || !needs_frequency(check)) return never;
  frequency_.forget_forces();
  return heating_limit(engine_, dt_, analysis_.damping) / step_safety;
}

double Dynamics::watch_penetration(const Reduction& check) {
  const bool has_sunk = peak_penetration() > std::max(peak_penetration_, deep_penetration);
  return has_sunk && needs_frequency(check) ? dt_ / 2 / step_safety : never;
}

double Dynamics::peak_penetration() { return engine_.contact() != nullptr ? engine_.contact()->peak_penetration() : 0; }

double Dynamics::step_within(double limit) const {
  return model_.longest_step > 0 && model_.longest_step <= limit ? model_.longest_step : step_safety * limit;
}

// Keeps the last `steps`, or takes them back.
void Dynamics::review_interval(std::int64_t steps) {
  const Reduction found = frequency_.check();
  if (engine_.has_lost_contacts()) return take_back();
  double limit = stability_limit(found, model_);
  const double least_step = collapsed_limit * model_.time_step.time_step;
  const bool sound = std::isfinite(found.sanity) && limit > least_step;
  // The first element to turn inside out has been flat on the way, and may have been far stiffer then.
  const bool has_turned = state_.inverted_elements == 0 && std::llround(found.inversions) > inversions_;
  const bool outrun = limit < state_.allowed_dt || (has_turned && steps > 1 && needs_frequency(found));
  if (sound && (!outrun || (steps <= 1 && limit > dt_ / 2))) {
    const double for_heating = watch_heating(found, steps);
    const double for_accuracy =
        std::max({std::min(for_heating, watch_penetration(found)), least_share * limit, 2 * least_step});
    if (for_accuracy < far_too_long * dt_) {
      state_.allowed_dt = std::max(step_safety * for_accuracy, dt_ / 2);
      state_.lowest_limit = std::min(state_.lowest_limit, state_.allowed_dt / step_safety);
      return take_back();
    }
    save(found);
    limit = follow_frequency(found, steps);
    state_.lowest_limit = std::min(state_.lowest_limit, for_accuracy);
    if (for_accuracy < state_.allowed_dt) state_.allowed_dt = step_safety * for_accuracy;
    control_.show_state(now_.step);
    // If the stability check that is due would cut the next such frame in two, this one stands in for it.
    if (now_.step + (analysis_.steps > 0 ? 1 : steps) > state_.next_check || limit < state_.allowed_dt)
      fit_time_step(limit);
    return;
  }
  if (steps <= 1 && dt_ < least_step) failing_element_ = most_distorted_element(model_, engine_);
  if (steps <= 1) state_.allowed_dt = dt_ / 2;
  take_back();
  state_.check_interval = std::max<std::int64_t>(steps / 4, 1);
  state_.next_check = now_.step + state_.check_interval;
}

void Dynamics::save(const Reduction& check) {
  peak_penetration_ = peak_penetration();
  state_.work = state_.work + engine_.save_motion();
  state_.peak_work = std::max(state_.peak_work, std::abs(state_.work.x));
  state_.saved = now_;
  inversions_ = std::llround(check.inversions);
  state_.inverted_elements = check.inverted_elements;
}

void Dynamics::take_back() {
  engine_.restore_motion();
  now_ = state_.saved;
}

// As long as damping takes to calm a vibration.
std::int64_t Dynamics::steps_between_rises() const {
  if (!state_.measures_frequency || analysis_.damping == 0) return most_steps_between_rises;
  return std::llround(std::clamp<double>(2 / (analysis_.damping * state_.allowed_dt), 256, most_steps_between_rises));
}

void Dynamics::fit_time_step(double limit) {
  // Every change of step disturbs the energy, and a step that follows a vibration up and down feeds it. So the step
  // falls at once, but rises only now and then, to suit the lowest limit since.
  double& allowed = state_.allowed_dt;
  state_.lowest_limit = std::min(state_.lowest_limit, limit);
  const bool may_rise = now_.step >= state_.next_rise;
  const double wanted = step_within(may_rise ? state_.lowest_limit : limit);
  if (wanted < 0.98 * allowed || (may_rise && wanted > 1.05 * allowed)) allowed = wanted;
  if (may_rise) {
    state_.next_rise = now_.step + steps_between_rises();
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
  state_.next_check = now_.step + interval;
}

// A run of a number of steps is as far through its time as through its steps.
double Dynamics::run_length() const {
  if (analysis_.steps == 0) return analysis_.duration;
  return now_.step == 0 ? never : now_.time * (static_cast<double>(analysis_.steps) / static_cast<double>(now_.step));
}

Ramp Dynamics::factor(int control) const {
  return factor_in_dynamics(controls_, control, now_.time, static_cast<double>(now_.step), now_.last_dt, run_length());
}

TimeState Dynamics::time_state() const {
  TimeState time_state{{}, now_.last_dt / 2, state_.work, state_.peak_work};
  for (int i = 0; i < controls_.size(); ++i) time_state.factors.push_back(factor(i));
  return time_state;
}

void Dynamics::State::list(const auto& record) {
  record("step", saved.step);
  record("time", saved.time);
  record("dynamics.last_dt", saved.last_dt);
  record("dynamics.work", work);
  record("dynamics.allowed_dt", allowed_dt);
  record("dynamics.inverted_elements", inverted_elements);
  record("dynamics.fitted_limit", fitted_limit);
  record("dynamics.lowest_limit", lowest_limit);
  record("dynamics.next_rise", next_rise);
  record("dynamics.survey_interval", check_interval);
  record("dynamics.next_survey", next_check);
  record.optional("dynamics.next_rounding_check", next_rounding_check);
  record.optional("dynamics.peak_work", peak_work);
  record.optional("dynamics.measures_frequency", measures_frequency);
}

void Dynamics::store(Records& records) {
  state_.list(RecordWriter(records));
  frequency_.store(records);
}

Dynamics::State Dynamics::read_state(const RecordReader& reader) {
  State state;
  state.list(reader);
  const Clock& saved = state.saved;
  RecordReader::require(saved.step >= 0 && saved.time >= 0 && saved.last_dt >= 0 && state.allowed_dt > 0 &&
                            state.lowest_limit > 0 && state.check_interval > 0 && state.next_check > saved.step,
                        "dynamics");
  return state;
}

void Dynamics::check(const RecordReader& reader) const {
  static_cast<void>(read_state(reader));
  frequency_.check_state(reader);
}

void Dynamics::load(const RecordReader& reader) {
  state_ = read_state(reader);
  frequency_.load(reader);
  const std::int64_t step = state_.saved.step;
  // Whatever a file says, the time step is soon looked at again.
  state_.check_interval = std::min(state_.check_interval, longest_interval(model_));
  state_.next_check = std::min(state_.next_check, step + longest_interval(model_));
  state_.next_rise = std::min(state_.next_rise, step + most_steps_between_rises);
  state_.next_rounding_check = std::min(state_.next_rounding_check, step + steps_between_rounding_checks);
  now_ = state_.saved;
  failing_element_ = -1;
  count_work_of_gravity();
  inversions_ = engine_.inversions();
  peak_penetration_ = peak_penetration();
  static_cast<void>(engine_.save_motion());
}

StepSpec Dynamics::next_step() {
  const double time = now_.time;
  for (int i = 0; i < controls_.size(); ++i) {
    if (controls_.kind(i) == ControlKind::load) {
      factors_[i] = load_factor(controls_.curve(i), time - now_.last_dt / 2, time, time + dt_ / 2, run_length());
    } else if (controls_.kind(i) != ControlKind::support) {
      before_[i] = factors_[i] = factor(i).value;
    }
  }
  ++now_.step;
  now_.time += dt_;
  for (int i = 0; i < controls_.size(); ++i) {
    if (controls_.kind(i) == ControlKind::support || controls_.kind(i) == ControlKind::pose)
      factors_[i] = factor(i).value;
  }
  return {std::exchange(now_.last_dt, dt_), dt_, analysis_.damping, now_.time, factors_, before_};
}

}  // namespace tetfem::detail
