// The part of `Statics` that finds one equilibrium by dynamic relaxation.

#include <cmath>
#include <utility>

#include "solver/analysis/static_ramp.hpp"
#include "solver/analysis/statics.hpp"

namespace tetfem::detail {
namespace {

constexpr int longest_window = 256;
constexpr double most_damping = 0.5;
constexpr double safe_margin = 1.05;
constexpr double most_margin = 256;
constexpr int most_cutbacks = 12;  // in a row
// Squared frequency at which a step of 1 turns unstable.
constexpr double stable_stiffness_ratio = 4;

}  // namespace

Status Statics::relax(double origin, double end) {
  Convergence& convergence = state_.convergence;
  const double farthest_allowed = runaway_distance(model_, controls_, state_.from, state_.to);
  while (iterations_left() > 0 && !convergence.stalled()) {
    if (control_.take_stop()) return Status::interrupted;
    const auto window = static_cast<int>(std::min<std::int64_t>(window_length(), iterations_left()));
    const double saved_phase = state_.phase;
    const Reduction check = iterate(window);
    if (is_trouble(check)) {
      back_off(saved_phase);
      if (++state_.cutbacks > most_cutbacks) return Status::diverged;
      if (state_.cutbacks == most_cutbacks / 2 && state_.inverted_elements == 0 && !last_whole_)
        last_whole_ = present_shape(saved_phase);
      continue;
    }
    if (check.farthest > farthest_allowed) {
      back_off(saved_phase);
      return Status::diverged;
    }
    if (begins_inverting(check)) state_.ramp *= 1 << most_cutbacks / 2;  // going slower was no use
    state_.inverted_elements = check.inverted_elements;
    state_.cutbacks = 0;
    if (state_.margin > safe_margin) state_.margin = std::max(safe_margin, 0.9 * state_.margin);
    state_.ramp = std::min(state_.fastest_ramp, 1.1 * state_.ramp);

    const Reduction balance = take_balance();
    if (needs_more_inertia(balance)) {
      state_.margin *= 2;
      fit_inertia();
      damp_noise();
      take_balance();
      continue;
    }
    if (saved_phase >= 1) fit_damping(balance);
    convergence.observe(balance, window, state_.damping, std::min(state_.fitted_margin, 1.0), state_.phase >= 1,
                        controls_.inner_norm(&Control::inner_motion, factors_));
    const bool reached = state_.phase >= 1 && has_settled_for_good();
    const double done = reached ? 1 : 0.1 * state_.phase + 0.9 * convergence.fraction_done();
    control_.forecast(0, end > origin ? (time_at(done) - origin) / (end - origin) : done);
    if (reached) return Status::converged;
    if (choice_.patience > 0 && !state_.handed_over && state_.iterations - state_.first_iteration > choice_.patience)
      break;
  }
  return Status::not_converged;
}

bool Statics::has_settled_for_good() {
  if (!trial_.is_running()) {
    if (!has_settled()) return false;
    state_.equilibrium_residual = state_.convergence.residual();
    if (state_.is_on_the_way || !trial_.begin()) return true;
    state_.convergence = make_convergence(false, has_loads());
    fit_inertia();
    state_.convergence.start_from(take_balance());
    return false;
  }
  const Convergence& convergence = state_.convergence;
  const bool at_rest = convergence.reached() || convergence.is_held_up_by_rounding() || convergence.stalled();
  // A look at the trial brings the displacements to the host, and a GPU iterates many times meanwhile.
  if (!at_rest && engine_.target().gpu && state_.iterations % (2 * longest_window) >= window_length()) return false;
  const StabilityTrial::Verdict verdict = trial_.observe(at_rest);
  if (verdict == StabilityTrial::Verdict::unstable) ++state_.newton.bucklings;
  if (verdict != StabilityTrial::Verdict::stable) return false;
  state_.convergence.set_residual(state_.equilibrium_residual);
  state_.inverted_elements = fit_inertia().inverted_elements;
  take_balance();
  return true;
}

// Where rounding stands in the way, it sees to it that the next windows are in double.
bool Statics::has_settled() {
  Convergence& convergence = state_.convergence;
  if (convergence.reached()) {
    if (!convergence.is_noisy() && convergence.forces_sum_to_zero()) return true;
    if (convergence.is_noisy()) {
      damp_noise();
      convergence.observe_sum(take_balance());
      if (convergence.forces_sum_to_zero()) return true;
    }
  }
  if (convergence.is_held_up_by_rounding()) go_on_in_double();
  return false;
}

void Statics::go_on_in_double() {
  if (!engine_.can_promote()) return;
  engine_.set_promoted(true);
  state_.convergence.change_precision();
  fit_inertia();
  take_balance();
}

// Long enough for the slowest motion to show.
int Statics::window_length() const {
  return shortest_window * std::clamp(static_cast<int>(0.02 / state_.damping), 1, longest_window / shortest_window);
}

// Stiffness that has outgrown the inertia by half, or the first elements turned inside out.
// Those are accepted if going slower does not help.
bool Statics::is_trouble(const Reduction& check) const {
  return !std::isfinite(check.sanity) ||
         check.peak_stiffness_ratio > 1.5 * stable_stiffness_ratio / std::min(state_.margin, 1.0) ||
         (begins_inverting(check) && state_.cutbacks < most_cutbacks / 2);
}

// The fastest vibration has outgrown all other motion. Or nothing happens: a vibration that rattles between two
// stiffnesses can repeat exactly, and then does not show as motion.
bool Statics::needs_more_inertia(const Reduction& balance) const {
  const Movement& movement = balance.by_inertia;
  const bool rings = movement.stiffness > stable_stiffness_ratio / 2 * movement.change && !is_noise(movement);
  return state_.margin < safe_margin &&
         (rings || (state_.convergence.idle_for(2000) && !state_.convergence.is_noisy()));
}

bool Statics::is_noise(const Movement& movement) const {
  return movement.stiffness * std::min(state_.margin, 1.0) <
         rounding_gain(state_.damping) * std::pow(engine_.roundoff(), 2) * movement.size;
}

bool Statics::begins_inverting(const Reduction& check) const {
  return check.inverted_elements > 0 && state_.inverted_elements == 0;
}

// Light damping lets rounding noise build up. Heavy damping clears it, and is too brief to move the slow shapes.
void Statics::damp_noise() {
  const double light = std::exchange(state_.damping, most_damping);
  state_.inverted_elements = iterate(shortest_window).inverted_elements;
  state_.damping = light;
}

// From the saved state. Returns what `fit_inertia` then does.
Reduction Statics::iterate(int count) {
  for (const auto [iterations, phase, margin] = std::tuple(state_.iterations, state_.phase, state_.fitted_margin);;) {
    engine_.step(count, *this);
    const Reduction check = fit_inertia();
    if (!engine_.has_lost_contacts()) return check;
    engine_.take_back_iterations();
    state_.iterations = iterations;
    state_.fitted_margin = margin;
    move_to(phase);
  }
}

// Returns the stability check, as it stood against the old inertia.
Reduction Statics::fit_inertia() {
  state_.fitted_margin = state_.margin;
  return fit_inertia_to(state_.margin);
}

Reduction Statics::fit_inertia_to(double margin) {
  return engine_.check_stability(model_.is_quadratic() ? CheckFor::time_step : CheckFor::elements,
                                 {.job = NodeJob::fit_inertia, .margin = margin});
}

// Also saves the state, for the next window to be compared with or to go back to.
Reduction Statics::take_balance() { return engine_.visit_with_forces({.job = NodeJob::read_balance}, factors_, 0); }

// Goes back to the start of the window, to try it again with a slower ramp, more inertia and more damping.
void Statics::back_off(double saved_phase) {
  engine_.restore_at_rest();
  move_to(saved_phase);
  state_.ramp = std::max(state_.ramp / 2, 1e-6);
  state_.margin = std::min(2 * state_.margin, most_margin);
  state_.damping = std::max(state_.damping, first_damping);
  state_.inverted_elements = fit_inertia().inverted_elements;
}

// Critical damping for the Rayleigh quotient of the last window's motion.
void Statics::fit_damping(const Reduction& balance) {
  // The quotient by inertia is the true one, but it is blind to the motion of parts far softer than the rest.
  const bool blind =
      balance.by_inertia.change * balance.by_node.size < 0.01 * balance.by_node.change * balance.by_inertia.size;
  const Movement& movement = blind ? balance.by_node : balance.by_inertia;
  if (!(movement.stiffness > 0 && movement.change > 0)) return;
  double& damping = state_.damping;
  const double critical = 2 * std::sqrt(movement.stiffness / movement.change);
  // Rounding noise looks like fast motion. Damping raised for it would freeze the slow motion that is left.
  // Between stiff and soft parts, the quotient by node is too noisy to raise it either.
  damping =
      std::clamp(critical, std::max(least_damping, damping / 4), blind || is_noise(movement) ? damping : most_damping);
}

StepSpec Statics::next_step() {
  ++state_.iterations;
  before_ = factors_;
  move_to(std::min(1.0, state_.phase + state_.ramp));
  return {{1, 1, state_.damping, static_cast<double>(state_.iterations)}, factors_, before_};
}

}  // namespace tetfem::detail
