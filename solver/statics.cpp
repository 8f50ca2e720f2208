#include "solver/statics.hpp"

#include <cmath>
#include <utility>

#include "solver/ramp.hpp"

namespace tetfem::detail {
namespace {

constexpr int shortest_window = 32;
constexpr int longest_window = 256;
constexpr double first_damping = 0.05;
constexpr double least_damping = 1e-5;
constexpr double most_damping = 0.5;
// Inertia over the least that the stiffness bound allows. The bound has slack of its own.
constexpr double usual_margin = 1.05;
constexpr int most_setbacks = 12;  // in a row
// Squared frequency at which a step of 1 turns unstable.
constexpr double stable_stiffness_ratio = 4;

// Supports move by about a fiftieth of an element in each iteration, which is slow beside the fictitious waves.
double first_ramp_steps(const ModelData& model) {
  double furthest = 0;
  for (const Support& support : model.setup.supports) {
    for (const auto& component : support.displacement) furthest = std::max(furthest, std::abs(component.value_or(0)));
  }
  const double element_size = std::cbrt(6 * model.report.volume / static_cast<double>(model.report.tets));
  return std::clamp(50 * furthest / element_size, 2.0 * shortest_window, 1e4);
}

}  // namespace

Statics::Statics(Engine& engine, const ModelData& model, RunControl& control)
    : engine_(engine),
      analysis_(model.setup.analysis),
      gravity_(model.setup.gravity),
      control_(control),
      phase_per_step_(1 / first_ramp_steps(model)),
      margin_(usual_margin),
      damping_(first_damping) {}

double Statics::load() const { return smooth_ramp(phase_).value; }

StepReport Statics::run() {
  const Status status = relax();
  return {.status = status,
          .steps = engine_.steps_started(),
          .residual = residual_,
          .inverted_elements = std::llround(surveyed_.inverted_elements),
          .inversions = engine_.inversions()};
}

Status Statics::relax() {
  surveyed_ = fit_inertia();
  take_balance();
  best_residual_ = residual_ = last_drift_ = 1;
  best_step_ = engine_.steps_started();
  int setbacks = 0;
  while (engine_.steps_started() < analysis_.max_iterations) {
    // Long enough for the slowest motion to show.
    const int window = static_cast<int>(std::min<std::int64_t>(
        shortest_window * std::clamp(static_cast<int>(0.02 / damping_), 1, longest_window / shortest_window),
        analysis_.max_iterations - engine_.steps_started()));
    const double saved_phase = phase_;
    if (engine_.step(window, *this) < window && control_.take_cancellation()) return Status::interrupted;

    // Trouble is stiffness that has outgrown the inertia by more than the bound's slack.
    const Tally survey = fit_inertia();
    if (!std::isfinite(survey.sanity) || survey.peak_stiffness_ratio > 3 * stable_stiffness_ratio) {
      back_off(saved_phase);
      if (++setbacks > most_setbacks) return Status::diverged;
      continue;
    }
    surveyed_ = survey;
    setbacks = 0;
    margin_ = std::max(usual_margin, 0.9 * margin_);

    const Tally balance = take_balance();
    residual_ = residual_of(balance, window);
    if (phase_ < 1) {
      control_.forecast(0, 0.1 * phase_);
      best_step_ = engine_.steps_started();
      continue;
    }
    if (residual_ <= analysis_.tolerance) {
      control_.forecast(0, 1);
      return Status::converged;
    }
    if (saved_phase >= 1) fit_damping(balance);
    if (has_stalled()) break;
    control_.forecast(0, 0.1 + 0.9 * std::log(best_residual_) / std::log(std::min(analysis_.tolerance, 0.5)));
  }
  return Status::not_converged;
}

// Returns the survey, as it stood against the old inertia.
Tally Statics::fit_inertia() {
  engine_.survey();
  return engine_.visit_nodes({.job = NodeJob::fit_inertia, .margin = margin_});
}

// Also saves the state, for the next window to be compared with or to go back to.
Tally Statics::take_balance() {
  engine_.find_forces();
  const Vec3<double> gravity{gravity_[0], gravity_[1], gravity_[2]};
  return engine_.visit_nodes({.job = NodeJob::read_balance, .gravity = load() * gravity});
}

// Goes back to the start of the window, to try it again with a slower ramp, more inertia and more damping.
void Statics::back_off(double saved_phase) {
  engine_.visit_nodes({.job = NodeJob::restore});
  phase_ = saved_phase;
  phase_per_step_ = std::max(phase_per_step_ / 2, 1e-5);
  margin_ *= 2;
  damping_ = std::max(damping_, first_damping);
  surveyed_ = fit_inertia();
}

// Critical damping for the Rayleigh quotient of the last window's motion.
void Statics::fit_damping(const Tally& balance) {
  if (!(balance.change_stiffness > 0 && balance.change_inertia > 0)) return;
  const double critical = 2 * std::sqrt(balance.change_stiffness / balance.change_inertia);
  // Rounding noise looks like fast motion. Damping raised for it would freeze the slow motion that is left.
  const bool is_noise = balance.change_stiffness < 100 * balance.rounding_work;
  damping_ = std::clamp(critical, std::max(least_damping, damping_ / 4), is_noise ? damping_ : most_damping);
}

double Statics::residual_of(const Tally& balance, int window) {
  // A body that ends up moved but unstrained has no reactions to compare with.
  peak_load_ = std::max(peak_load_, std::sqrt(balance.load_squares));
  const double scale = std::max(std::sqrt(balance.load_squares), 1e-3 * peak_load_);
  if (balance.residual_squares == 0) return 0;
  const double residual = std::sqrt(balance.residual_squares) / scale;

  // Rounding the displacements leaves forces that no state can remove, and they change from iteration to iteration.
  // Under them, what is still out of balance shows as a drift against the damping. Two windows are taken, since one
  // may straddle a turning point.
  const double drift = damping_ * std::sqrt(balance.change_momentum_squares) / window / scale;
  const double steady = std::max(drift, std::exchange(last_drift_, drift));
  const bool is_noise = balance.residual_squares < 100 * balance.rounding_squares;
  return is_noise ? std::min(residual, std::max(steady, residual / window)) : residual;
}

bool Statics::has_stalled() {
  const std::int64_t now = engine_.steps_started();
  if (residual_ < 0.7 * best_residual_) {
    best_residual_ = residual_;
    best_step_ = now;
  }
  return now - best_step_ > std::max<std::int64_t>(20'000, best_step_);
}

StepSpec Statics::next_step() {
  phase_ = std::min(1.0, phase_ + phase_per_step_);
  const double divisor = 1 + damping_ / 2;
  return {.dt = 1, .keep = (1 - damping_ / 2) / divisor, .push = 1 / divisor, .load = load(), .motion = load()};
}

}  // namespace tetfem::detail
