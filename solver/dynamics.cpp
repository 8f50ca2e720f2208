#include "solver/dynamics.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

constexpr double safety = 0.9;  // of the stability limit, which is itself a lower bound
constexpr std::int64_t first_interval = 32;
constexpr std::int64_t longest_interval = 2048;
// A stability limit that has shrunk this much means elements stretched out of all proportion.
constexpr double collapsed_limit = 1e-4;
constexpr double never = std::numeric_limits<double>::infinity();

double stability_limit(const Tally& survey) {
  // With every node held any step is stable.
  return survey.peak_stiffness_ratio > 0 ? 2 / std::sqrt(survey.peak_stiffness_ratio) : 1.0;
}

}  // namespace

Dynamics::Dynamics(Engine& engine, const Analysis& analysis, RunControl& control)
    : engine_(engine), analysis_(analysis), control_(control) {
  restart();
  rest_limit_ = fitted_limit_;
  if (analysis.time_step > rest_limit_) {
    throw InputError(fmt::format("a time step of {:g} s may be unstable on this mesh; up to {:.3g} s is safe",
                                 analysis.time_step, safety * rest_limit_));
  }
}

void Dynamics::restart() {
  last_dt_ = 0;
  survey();
  fitted_limit_ = stability_limit(surveyed_);
  allowed_dt_ = analysis_.time_step > 0 ? analysis_.time_step : safety * fitted_limit_;
  // A short run ramps its supports quickly, so it is watched closely.
  const double run_steps =
      analysis_.steps > 0 ? static_cast<double>(analysis_.steps) : analysis_.duration / allowed_dt_;
  survey_interval_ = run_steps < 8 * first_interval ? 1 + static_cast<std::int64_t>(run_steps / 32) : first_interval;
  next_survey_ = step_ + survey_interval_;
}

StepReport Dynamics::run() {
  return integrate(analysis_.steps > 0 ? Goal{never, analysis_.steps} : Goal{analysis_.duration, INT64_MAX});
}

StepReport Dynamics::advance(double seconds) {
  if (!(seconds >= 0) || std::isinf(seconds)) throw InputError(fmt::format("cannot advance by {} s", seconds));
  return integrate({time_ + seconds, INT64_MAX});
}

StepReport Dynamics::integrate(const Goal& goal) {
  const double start_time = time_;
  const std::int64_t start_step = step_;
  const auto is_sane = [&] { return std::isfinite(surveyed_.sanity) && fitted_limit_ > collapsed_limit * rest_limit_; };
  Status status = Status::completed;
  while (time_ < goal.time && step_ < goal.step && is_sane()) {
    const std::int64_t to_goal = plan_stretch(goal);
    const double per_step =
        goal.time == never ? 1 / static_cast<double>(goal.step - start_step) : dt_ / (goal.time - start_time);
    control_.forecast(step_, 1 - per_step * static_cast<double>(to_goal), per_step);

    const std::int64_t wanted = std::min(to_goal, next_survey_ - step_);
    const std::int64_t taken = engine_.step(wanted, *this);
    if (taken == to_goal && goal.time != never) time_ = goal.time;
    survey();
    if (step_ == next_survey_) fit_time_step();
    if (taken < wanted && control_.take_cancellation()) {
      status = Status::interrupted;
      break;
    }
  }
  if (!is_sane()) status = Status::diverged;
  if (status == Status::completed) control_.forecast(step_, 1);
  return {.status = status,
          .steps = step_,
          .time = time_,
          .time_step = allowed_dt_,
          .inverted_elements = std::llround(surveyed_.inverted_elements),
          .inversions = engine_.inversions()};
}

// Sets the step for now, and returns how many such steps reach the goal.
std::int64_t Dynamics::plan_stretch(const Goal& goal) {
  dt_ = allowed_dt_;
  if (goal.time == never) return goal.step - step_;
  const double exact = (goal.time - time_) / allowed_dt_;
  const double count = std::clamp(std::ceil(exact - 1e-6), 1.0, 1e18);  // rounding must not add a step
  dt_ = (goal.time - time_) / count;
  return static_cast<std::int64_t>(count);
}

void Dynamics::survey() {
  engine_.survey();
  surveyed_ = engine_.visit_nodes({.job = NodeJob::read_survey});
}

void Dynamics::fit_time_step() {
  const double limit = stability_limit(surveyed_);
  const double loss = 1 - limit / fitted_limit_;
  fitted_limit_ = limit;
  // The margin of 10% must last until the next survey.
  if (loss > 0.05) survey_interval_ = std::max<std::int64_t>(survey_interval_ / 2, 1);
  if (loss < 0.025) survey_interval_ = std::min(survey_interval_ * 2, longest_interval);
  next_survey_ = step_ + survey_interval_;

  // Every change of step disturbs the energy a little, so small ones are not made.
  const double wanted = safety * limit;
  if (analysis_.time_step == 0 && std::abs(allowed_dt_ / wanted - 1) > 0.02) allowed_dt_ = wanted;
}

double Dynamics::phase() const {
  return analysis_.steps > 0 ? static_cast<double>(step_) / static_cast<double>(analysis_.steps)
                             : time_ / analysis_.duration;
}

Ramp Dynamics::motion() const {
  const double length = analysis_.steps > 0 ? static_cast<double>(analysis_.steps) * allowed_dt_ : analysis_.duration;
  const Ramp ramp = smooth_ramp(phase());
  return {ramp.value, ramp.slope / length, ramp.curvature / (length * length)};
}

StepSpec Dynamics::next_step() {
  // Velocities move from half a step before the present to half a step after it, with damping taken at the present.
  const double behind = last_dt_ / 2;
  const double ahead = dt_ / 2;
  const double divisor = 1 + analysis_.damping * ahead;
  ++step_;
  time_ += dt_;
  last_dt_ = dt_;
  return {.dt = dt_,
          .keep = (1 - analysis_.damping * behind) / divisor,
          .push = (behind + ahead) / divisor,
          .load = 1,
          .motion = smooth_ramp(phase()).value};
}

}  // namespace tetfem::detail
