#include "solver/analysis/dynamics.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "solver/analysis/time_stepping.hpp"
#include "solver/common/curve.hpp"
#include "solver/model/actuators.hpp"
#include "solver/model/conditioning.hpp"
#include "solver/stresses/element_results.hpp"

namespace tetfem::detail {
namespace {

constexpr std::int64_t steps_between_rounding_checks = 4096;
constexpr std::int64_t first_rounding_check = 1024;
// The most that rounding may scatter an actuator's force, over that force.
constexpr double most_actuator_noise = 3e-3;
// Each step's rounding rings on in a stiff actuator, so that about this many add up.
constexpr double roundings_in_noise = 10;
constexpr double slight_strain = 1e-2;
// A release within this share of a step of where the run stops anyway happens there.
constexpr double release_slack = 1e-3;
constexpr double never = std::numeric_limits<double>::infinity();

// Of the element size: how far a tool that cuts may go from one scan to the next.
constexpr double travel_between_scans = 0.25;
constexpr std::int64_t fewest_steps_between_scans = 8;

// In steps. A tear runs as fast as a wave, and a blade far slower.
std::int64_t closest_scans(const ModelData& model) { return can_tear(model.setup) ? fewest_steps_between_scans : 32; }

}  // namespace

Dynamics::Dynamics(MixedPrecisionEngine& engine, const ModelData& model, Controls& controls, RunControl& control,
                   Cutter& cutter)
    : engine_(engine),
      model_(model),
      analysis_(model.setup.analysis),
      controls_(controls),
      control_(control),
      cutter_(cutter),
      rigid_motion_(model, (model.conditions.has_free_bodies || model.cutting) && engine.can_promote()),
      actuators_(has_actuator_states(model) && engine.can_promote() ? model.table(actuator_table).size() : 0),
      slight_energy_(actuators_.empty()
                         ? 0
                         : model.part.merged(slight_strain * slight_strain * shear_times_volume(model), std::plus{})),
      step_control_(engine, model),
      history_period_(history_period_of(model)),
      factors_(controls.size()),
      before_(controls.size()),
      scan_from_(controls.size()) {
  restart();
}

void Dynamics::restart() {
  now_.last_dt = now_.history_delay = 0;
  count_work_of_gravity();
  step_control_.forget();
  const Reduction found = step_control_.check();
  failing_element_ = std::isfinite(found.sanity) ? -1 : most_distorted_element(model_, engine_);
  save(found);
  step_control_.start(found, now_.step);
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
    catch_up();
    watch_rounding();
    release_due_supports();
    make_due_cuts();
    // A run by time lands on the next release or cut. One by steps passes it by less than a step.
    const double release = std::min(controls_.next_release(), cutter_.next_time());
    const Goal stop{by_steps || release > goal.time - release_slack * step_control_.allowed_dt() ? goal.time : release,
                    goal.step};
    std::int64_t to_goal = plan_interval(stop);
    if (by_steps)
      to_goal = std::llround(std::min<double>(to_goal, std::ceil((release - now_.time) / dt_ - release_slack / 2)));
    control_.forecast(engine_.steps_started(), done(), (by_steps ? 1 : dt_) / (end - origin));
    const std::int64_t wanted = steps_to_next_scan(std::min(to_goal, step_control_.next_check() - now_.step));
    if (engine_.step(wanted, *this) < wanted) {
      take_back();
    } else {
      if (wanted == to_goal && !by_steps) now_.time = stop.time;
      review_interval(wanted);
    }
  }
  release_due_supports();
  if (failing_element_ < 0) make_due_cuts();
  control_.forecast(0, done());
  return {.status = failing_element_ >= 0 ? Status::diverged
                    : interrupted         ? Status::interrupted
                                          : Status::completed,
          .steps = now_.step,
          .time = now_.time,
          .time_step = step_control_.allowed_dt(),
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
  const double step = by_steps ? step_control_.allowed_dt() : 1;  // a guess at the time of the last step
  controls_.check_overlaps(end * step, by_steps ? step * static_cast<double>(analysis_.steps) : analysis_.duration);
  for (int i = 0; i < controls_.size(); ++i) factors_[i] = factor(i).value;
  controls_.begin(now, end, factors_);
  count_work_of_gravity();
}

// Only ever at a saved state, so that the first engine's need not be carried over.
void Dynamics::watch_rounding() {
  if (!engine_.can_promote()) return;
  const bool has_free_bodies = model_.conditions.has_free_bodies || engine_.is_cut();
  if ((!has_free_bodies && actuators_.empty()) || now_.step < state_.next_rounding_check) return;
  state_.next_rounding_check = now_.step + std::clamp(now_.step, first_rounding_check, steps_between_rounding_checks);
  if (now_.step == 0) return;
  if (!has_noisy_actuator() &&
      !(has_free_bodies && rigid_motion_.is_spoilt_by_rounding(engine_, step_control_.allowed_dt())))
    return;
  engine_.set_promoted(true);
  step_control_.note_new_precision();
  count_work_of_gravity();
  static_cast<void>(engine_.save_motion());
}

// The noise is its stiffness times the rounding of its extent. A force that passes through zero is judged against a
// tenth of the one that would do the work of straining the body.
bool Dynamics::has_noisy_actuator() {
  if (actuators_.empty()) return false;
  for (int i = 0; i < controls_.size(); ++i) factors_[i] = factor(i).value;
  static_cast<void>(engine_.visit_with_forces({.job = NodeJob::observe}, factors_, now_.history_lag()));
  engine_.read_actuators(actuators_);
  const Reduction body = engine_.check_stability(CheckFor::elements, {.job = NodeJob::read_stability});
  for (int i = 0; i < count_of(actuators_); ++i) {
    const ActuatorReading& now = actuators_[i];
    const double reach = std::max(std::abs(now.extent), model_.table(actuator_table)[i].gradient_norm * body.farthest);
    const double noise = now.stiffness * roundings_in_noise * engine_.roundoff() * reach;
    const double least_force = 0.1 * std::max(body.strain_energy, slight_energy_) / reach;
    if (noise > most_actuator_noise * std::max(std::abs(now.force), least_force)) return true;
  }
  return false;
}

// A program may have given gravity to a set-up that has none.
void Dynamics::count_work_of_gravity() {
  const int gravity = model_.conditions.gravity_control;
  if (model_.keeps_balance() && length_of(controls_.vector(gravity, 1)) > 0) engine_.count_work_everywhere();
}

// Only ever at a saved state, so no rollback undoes it.
void Dynamics::release_due_supports() {
  while (controls_.next_release() <= now_.time + release_slack * step_control_.allowed_dt()) {
    assert_that(now_.step == state_.saved.step, "supports let go at a saved state");
    // The next step would give the freed nodes their forces from half a step ago. So the velocities come up to the
    // present under the support, and go back without it.
    const double lag = now_.last_dt / 2;
    for (int i = 0; i < controls_.size(); ++i) factors_[i] = factor(i).value;
    const auto visit = [&](NodeJob job, double span = 0) {
      return engine_.visit_with_forces({.job = job, .lag = lag, .damping = analysis_.damping, .span = span}, factors_,
                                       now_.history_lag());
    };
    const Vec3<double> held_work = visit(NodeJob::observe).work;  // in place of what the next step will count
    visit(NodeJob::kick, lag);
    state_.work.x += release_next_support(model_, controls_, engine_);
    visit(NodeJob::kick, -lag);
    if (model_.keeps_balance()) state_.work = state_.work + held_work - visit(NodeJob::observe).work;
    state_.work = state_.work + engine_.save_motion();
    step_control_.measure_again(now_.step);
  }
}

void Dynamics::make_due_cuts() {
  while (cutter_.next_time() <= now_.time + release_slack * step_control_.allowed_dt()) {
    cutter_.settle();
    begin_cut();
    cutter_.apply_next();
    end_cut();
  }
}

// What a cut takes away counts against the external work.
void Dynamics::begin_cut() {
  step_control_.expect_cut();
  before_cut_ = energies_less_work();
}

void Dynamics::end_cut() {
  state_.work = state_.work + energies_less_work() - before_cut_;
  state_.work = state_.work + engine_.save_motion();
  step_control_.note_cut(!cutter_.defers());
}

// The half step that the velocities lag by may be far too long for the new materials, so they start afresh.
void Dynamics::note_new_materials(std::span<const Vector> velocities, const Vec& before) {
  engine_.write(Field::half_step_velocity, velocities);
  now_.history_delay = now_.history_lag();
  now_.last_dt = 0;
  state_.work = state_.work + energies_less_work() - before;
  step_control_.forget();
  const Reduction found = step_control_.check();
  save(found);
  step_control_.start(found, now_.step);
}

// The sums of `work_over` that the present energies account for, less those of the last half step.
Vec3<double> Dynamics::energies_less_work() {
  if (!model_.keeps_balance()) return {};
  for (int i = 0; i < controls_.size(); ++i) factors_[i] = factor(i).value;
  const Reduction now = engine_.visit_with_forces(
      {.job = NodeJob::observe, .lag = now_.last_dt / 2, .damping = analysis_.damping}, factors_, now_.history_lag());
  const double strain = engine_.check_stability(CheckFor::elements, {.job = NodeJob::read_stability}).strain_energy;
  return Vec{now.kinetic_energy + strain, 0, strain} - now.work;
}

// Scans are close while they find something, and while a tool moves quickly.
std::int64_t Dynamics::steps_to_next_scan(std::int64_t wanted) {
  if (!cutter_.scans()) return wanted;
  wanted = std::min(wanted, closest_scans(model_) << std::clamp<std::int64_t>(state_.quiet_scans - 8, 0, 16));
  const auto find_factors = [&](double steps, std::vector<double>& factors) {
    for (int i = 0; i < controls_.size(); ++i) {
      factors[i] = factor_in_dynamics(controls_, i, now_.time + steps * dt_, static_cast<double>(now_.step) + steps,
                                      dt_, run_length())
                       .value;
    }
  };
  find_factors(0, scan_from_);
  const auto goes_too_far = [&](double share) {
    find_factors(share * static_cast<double>(wanted), factors_);
    return cutter_.travel(scan_from_, factors_) > travel_between_scans * model_.element_size();
  };
  while (wanted > fewest_steps_between_scans && std::ranges::any_of(std::array{1.0, 0.62, 0.27}, goes_too_far))
    wanted = std::max(wanted / 2, fewest_steps_between_scans);
  return wanted;
}

// Sets the step for now, and returns how many such steps reach the goal.
std::int64_t Dynamics::plan_interval(const Goal& goal) {
  dt_ = step_control_.allowed_dt();
  if (goal.time == never) return goal.step - now_.step;
  const double count = now_.steps_to(goal.time, dt_);
  dt_ = (goal.time - now_.time) / count;
  return static_cast<std::int64_t>(count);
}

// Keeps the last `steps`, or takes them back.
void Dynamics::review_interval(std::int64_t steps) {
  const bool scans = cutter_.scans();
  if (scans) cutter_.start_scan(scan_from_, factors_);
  const Reduction found = step_control_.check();
  const Cutter::Found findings = scans ? cutter_.finish_scan() : Cutter::Found::nothing;
  if (engine_.has_lost_contacts()) return take_back();
  if (findings == Cutter::Found::cuts && steps > closest_scans(model_)) {
    state_.quiet_scans = 0;
    return take_back();
  }
  const StepControl::Interval interval{now_.step, steps, dt_,
                                       state_.inverted_elements == 0 && std::llround(found.inversions) > inversions_};
  const StepControl::Verdict verdict = step_control_.judge(found, interval);
  if (verdict == StepControl::Verdict::diverged) {
    // Deferred cuts need the saved state, and the search for the element needs them.
    if (cutter_.defers()) take_back();
    cutter_.settle();
    failing_element_ = most_distorted_element(model_, engine_);
  }
  if (verdict != StepControl::Verdict::keep) return take_back();
  save(found);
  step_control_.follow(found, interval);
  if (scans) {
    act_on_scan(findings);
    state_.quiet_scans = findings == Cutter::Found::nothing ? state_.quiet_scans + 1 : 0;
  }
  control_.show_state(now_.step);
}

void Dynamics::act_on_scan(Cutter::Found findings) {
  if (cutter_.defers()) return cutter_.defer_findings();
  if (findings == Cutter::Found::cuts) {
    begin_cut();
    cutter_.apply_findings();
    end_cut();
  }
  cutter_.resist_blades();
}

void Dynamics::save(const Reduction& check) {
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

// A run of a number of steps is as far through its time as through its steps.
double Dynamics::run_length() const {
  if (analysis_.steps == 0) return analysis_.duration;
  return now_.step == 0 ? never : now_.time * (static_cast<double>(analysis_.steps) / static_cast<double>(now_.step));
}

Ramp Dynamics::factor(int control) const {
  return factor_in_dynamics(controls_, control, now_.time, static_cast<double>(now_.step), now_.last_dt, run_length());
}

TimeState Dynamics::time_state() const {
  TimeState time_state{{}, now_.last_dt / 2, state_.work, state_.peak_work, now_.history_lag()};
  for (int i = 0; i < controls_.size(); ++i) time_state.factors.push_back(factor(i));
  return time_state;
}

void Dynamics::State::list(const auto& record) {
  record("step", saved.step);
  record("time", saved.time);
  record("dynamics.last_dt", saved.last_dt);
  record("dynamics.work", work);
  record("dynamics.inverted_elements", inverted_elements);
  record.optional("dynamics.next_rounding_check", next_rounding_check);
  record.optional("dynamics.peak_work", peak_work);
  record.optional("dynamics.quiet_scans", quiet_scans);
  record.optional("dynamics.history_delay", saved.history_delay);
}

void Dynamics::store(Records& records) {
  state_.list(RecordWriter(records));
  step_control_.store(records);
}

Dynamics::State Dynamics::read_state(const RecordReader& reader) {
  State state;
  state.list(reader);
  const StepClock& saved = state.saved;
  RecordReader::require(saved.step >= 0 && saved.time >= 0 && saved.last_dt >= 0, "dynamics");
  return state;
}

void Dynamics::check(const RecordReader& reader) const {
  step_control_.check_state(reader, read_state(reader).saved.step);
}

void Dynamics::load(const RecordReader& reader) {
  state_ = read_state(reader);
  const std::int64_t step = state_.saved.step;
  step_control_.load(reader, step);
  state_.next_rounding_check = std::min(state_.next_rounding_check, step + steps_between_rounding_checks);
  now_ = state_.saved;
  failing_element_ = -1;
  count_work_of_gravity();
  inversions_ = engine_.inversions();

  static_cast<void>(engine_.save_motion());
}

StepSpec Dynamics::next_step() {
  const double time = now_.time;
  for (int i = 0; i < controls_.size(); ++i) {
    if (controls_.kind(i) == ControlKind::load) {
      factors_[i] =
          view_of(controls_.curve(i), run_length()).load_factor(time - now_.last_dt / 2, time, time + dt_ / 2);
    } else if (controls_.kind(i) != ControlKind::support) {
      before_[i] = factors_[i] = factor(i).value;
    }
  }
  const StepTimes times = now_.take(dt_, analysis_.damping, history_period_);
  for (int i = 0; i < controls_.size(); ++i) {
    if (controls_.kind(i) == ControlKind::support || controls_.kind(i) == ControlKind::pose)
      factors_[i] = factor(i).value;
  }
  return {times, factors_, before_};
}

}  // namespace tetfem::detail
