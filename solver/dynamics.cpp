#include "solver/dynamics.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <utility>

#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

constexpr double safety = 0.9;  // of the stability limit, which is itself a lower bound
constexpr std::int64_t first_interval = 32;
constexpr std::int64_t longest_interval = 2048;
constexpr std::int64_t steps_between_rises = 2 * longest_interval;
// A stability limit that has shrunk this much means elements stretched out of all proportion.
constexpr double collapsed_limit = 1e-4;
constexpr double never = std::numeric_limits<double>::infinity();

double stability_limit(const Tally& survey) {
  // With every node held any step is stable, and the automatic one is arbitrary.
  return survey.peak_stiffness_ratio > 0 ? 2 / std::sqrt(survey.peak_stiffness_ratio) : 1.0;
}

}  // namespace

Dynamics::Dynamics(Engine& engine, const Analysis& analysis, RunControl& control)
    : engine_(engine), analysis_(analysis), control_(control) {
  restart();
  rest_limit_ = fitted_limit_;
  if (analysis.time_step > rest_limit_ && survey().peak_stiffness_ratio > 0) {
    throw InputError(fmt::format("a time step of {:g} s may be unstable on this mesh; up to {:.3g} s is safe",
                                 analysis.time_step, safety * rest_limit_));
  }
}

void Dynamics::restart() {
  now_.last_dt = 0;
  const Tally found = survey();
  diverged_ = !std::isfinite(found.sanity);
  save(found);
  lowest_limit_ = fitted_limit_ = stability_limit(found);
  next_rise_ = now_.step + steps_between_rises;
  allowed_dt_ = analysis_.time_step > 0 ? analysis_.time_step : safety * fitted_limit_;
  // A short run ramps its supports quickly, so it is watched closely.
  const double run_steps =
      analysis_.steps > 0 ? static_cast<double>(analysis_.steps) : analysis_.duration / allowed_dt_;
  survey_interval_ = run_steps < 8 * first_interval ? 1 + static_cast<std::int64_t>(run_steps / 32) : first_interval;
  next_survey_ = now_.step + survey_interval_;
}

StepReport Dynamics::run() {
  return integrate(analysis_.steps > 0 ? Goal{never, analysis_.steps} : Goal{analysis_.duration, INT64_MAX});
}

StepReport Dynamics::advance(double seconds) {
  if (analysis_.steps > 0)
    throw InputError("an analysis of a number of steps cannot advance by time; give it a duration");
  if (!(seconds >= 0) || std::isinf(seconds)) throw InputError(fmt::format("cannot advance by {} s", seconds));
  return integrate({now_.time + seconds, INT64_MAX});
}

StepReport Dynamics::integrate(const Goal& goal) {
  const Clock start = now_;
  bool interrupted = false;
  while (now_.time < goal.time && now_.step < goal.step && !diverged_ && !interrupted) {
    const std::int64_t to_goal = plan_stretch(goal);
    const double per_step =
        goal.time == never ? 1 / static_cast<double>(goal.step - start.step) : dt_ / (goal.time - start.time);
    control_.forecast(engine_.steps_started(), 1 - per_step * static_cast<double>(to_goal), per_step);

    const std::int64_t wanted = std::min(to_goal, next_survey_ - now_.step);
    const std::int64_t taken = engine_.step(wanted, *this);
    if (taken == to_goal && goal.time != never) now_.time = goal.time;
    review_stretch(taken);
    interrupted = taken < wanted && control_.take_cancellation();
  }
  if (!diverged_ && !interrupted) control_.forecast(0, 1);
  return {.status = diverged_     ? Status::diverged
                    : interrupted ? Status::interrupted
                                  : Status::completed,
          .steps = now_.step,
          .time = now_.time,
          .time_step = allowed_dt_,
          .inverted_elements = std::llround(inverted_elements_),
          .inversions = engine_.inversions()};
}

// Sets the step for now, and returns how many such steps reach the goal.
std::int64_t Dynamics::plan_stretch(const Goal& goal) {
  dt_ = allowed_dt_;
  if (goal.time == never) return goal.step - now_.step;
  const double exact = (goal.time - now_.time) / allowed_dt_;
  const double count = std::clamp(std::ceil(exact - 1e-6), 1.0, 1e18);  // rounding must not add a step
  dt_ = (goal.time - now_.time) / count;
  return static_cast<std::int64_t>(count);
}

Tally Dynamics::survey() { return engine_.survey({.job = NodeJob::read_survey}); }

// Keeps the last `steps`, or takes them back.
void Dynamics::review_stretch(std::int64_t steps) {
  const Tally found = survey();
  const double limit = stability_limit(found);
  const bool sound = std::isfinite(found.sanity) && limit > collapsed_limit * rest_limit_;
  const bool outrun = analysis_.time_step == 0 && limit < allowed_dt_;
  if (sound && (!outrun || steps <= 1)) {
    save(found);
    if (now_.step == next_survey_ || outrun) fit_time_step(limit);
    return;
  }
  engine_.visit_nodes({.job = NodeJob::restore_motion});
  now_ = saved_;
  diverged_ = steps <= 1 || analysis_.time_step > 0;
  survey_interval_ = std::max<std::int64_t>(steps / 4, 1);
  next_survey_ = now_.step + survey_interval_;
}

void Dynamics::save(const Tally& survey) {
  engine_.visit_nodes({.job = NodeJob::save_motion});
  saved_ = now_;
  inverted_elements_ = survey.inverted_elements;
}

void Dynamics::fit_time_step(double limit) {
  // Every change of step disturbs the energy, and a step that follows a vibration up and down feeds it. So the step
  // falls at once, but rises only now and then, to suit the lowest limit since.
  lowest_limit_ = std::min(lowest_limit_, limit);
  const bool may_rise = now_.step >= next_rise_;
  const double wanted = safety * (may_rise ? lowest_limit_ : limit);
  if (analysis_.time_step == 0 && (wanted < 0.98 * allowed_dt_ || (may_rise && wanted > 1.05 * allowed_dt_))) {
    allowed_dt_ = wanted;
  }
  if (may_rise) {
    next_rise_ = now_.step + steps_between_rises;
    lowest_limit_ = limit;
  }

  // The headroom should last until the next survey. A limit that rises quickly can fall as quickly.
  const double headroom = std::max(1 - allowed_dt_ / limit, 1 - safety);
  const double change = std::abs(1 - limit / std::exchange(fitted_limit_, limit));
  if (change > headroom / 2) survey_interval_ = std::max<std::int64_t>(survey_interval_ / 2, 1);
  if (change < headroom / 4) survey_interval_ = std::min(survey_interval_ * 2, longest_interval);
  next_survey_ = now_.step + survey_interval_;
}

double Dynamics::phase() const {
  return analysis_.steps > 0 ? static_cast<double>(now_.step) / static_cast<double>(analysis_.steps)
                             : now_.time / analysis_.duration;
}

Ramp Dynamics::motion() const {
  const double length = analysis_.steps > 0 ? static_cast<double>(analysis_.steps) * allowed_dt_ : analysis_.duration;
  const Ramp ramp = smooth_ramp(phase());
  return {ramp.value, ramp.slope / length, ramp.curvature / (length * length)};
}

StepSpec Dynamics::next_step() {
  ++now_.step;
  now_.time += dt_;
  const double last_dt = std::exchange(now_.last_dt, dt_);
  return central_difference(last_dt, dt_, analysis_.damping, /*load=*/1, smooth_ramp(phase()).value);
}

}  // namespace tetfem::detail
