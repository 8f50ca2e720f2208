#pragma once

// From a step as an analysis asks for it, to the constants that the kernels read.

#include <cmath>

#include "kernels/problem.hpp"

namespace tetfem::detail {

/// One central-difference step.
struct StepTimes {
  double last_dt, dt, damping;
  double time;  // at its end
  HistoryStep<double> history{};
};

/// Where explicit dynamics stands.
struct StepClock {
  std::int64_t step = 0;
  double time = 0;
  double last_dt = 0;
  double history_delay = 0;  // how much further behind than the velocities the Prony histories are, s

  [[nodiscard]] TETFEM_INLINE double history_lag() const { return last_dt / 2 + history_delay; }

  /// Moves on by a step. Histories are rewritten about once in `history_period`, by the midpoint rule: the present
  /// stress stands for as long ahead as they are behind.
  TETFEM_INLINE StepTimes take(double dt, double damping, double history_period) {
    constexpr double most_history_steps = 16;
    const double behind = history_lag();
    const double period = least(history_period, most_history_steps * dt);
    const double ahead = period < 2 * dt ? dt / 2 : 2 * behind + dt > period ? behind : 0;
    const StepTimes times{last_dt, dt, damping, time + dt, {behind, ahead}};
    *this = {step + 1, times.time, dt, dt / 2 + (ahead > 0 ? -ahead : behind)};
    return times;
  }

  /// How many equal steps of at most `allowed_dt` reach the time `goal`. Rounding must not add one.
  [[nodiscard]] TETFEM_INLINE double steps_to(double goal, double allowed_dt) const {
    return least(most(ceil((goal - time) / allowed_dt - 1e-6), 1.0), 1e18);
  }
};

/// Float cannot take a very small share off a velocity. Such damping comes in doses, every so many steps.
template <class Real>
TETFEM_INLINE double dosed_damping(const StepTimes& spec) {
  constexpr double dose = 0x1p-14;
  if (sizeof(Real) > 4 || spec.damping == 0 || spec.damping * spec.dt >= dose) return spec.damping;
  const auto doses_by = [&](double time) { return round(spec.damping * time / dose); };
  const double span = (spec.last_dt + spec.dt) / 2;
  return dose * (doses_by(spec.time - spec.dt / 2) - doses_by(spec.time - spec.dt / 2 - span)) / span;
}

/// Velocities move from half a step before the present to half a step after it, with damping taken at the present.
template <class Real>
TETFEM_INLINE StepRow<Real> row_of(const StepTimes& spec, const Vec3<double>& gravity, std::int64_t publish,
                                   bool backs_up) {
  const double behind = spec.last_dt / 2;
  const double ahead = spec.dt / 2;
  const double damping = dosed_damping<Real>(spec);
  const double divisor = 1 + damping * ahead;
  return {.dt = static_cast<Real>(spec.dt),
          .keep = static_cast<Real>((1 - damping * behind) / divisor),
          .push = static_cast<Real>((behind + ahead) / divisor),
          .gravity = narrowed<Real>(gravity),
          .publish = publish,
          .behind = static_cast<Real>(behind),
          .damping = static_cast<Real>(damping),
          .history = {static_cast<Real>(spec.history.behind), static_cast<Real>(spec.history.ahead), backs_up}};
}

}  // namespace tetfem::detail
