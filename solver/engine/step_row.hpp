#pragma once

// From a step as an analysis asks for it, to the constants that the kernels read.

#include <cmath>
#include <span>

#include "kernels/problem.hpp"

namespace tetfem::detail {

/// One central-difference step.
struct StepSpec {
  double last_dt, dt, damping;
  double time;                       // at its end
  std::span<const double> factors;   // of the controls, each at the time that its kind says
  std::span<const double> before{};  // for poses: at the step's start
  HistoryStep<double> history{};
};

/// Float cannot take a very small share off a velocity. Such damping comes in doses, every so many steps.
template <class Real>
double dosed_damping(const StepSpec& spec) {
  constexpr double dose = 0x1p-14;
  if (sizeof(Real) > 4 || spec.damping == 0 || spec.damping * spec.dt >= dose) return spec.damping;
  const auto doses_by = [&](double time) { return std::round(spec.damping * time / dose); };
  const double span = (spec.last_dt + spec.dt) / 2;
  return dose * (doses_by(spec.time - spec.dt / 2) - doses_by(spec.time - spec.dt / 2 - span)) / span;
}

/// Velocities move from half a step before the present to half a step after it, with damping taken at the present.
template <class Real>
StepRow<Real> row_of(const StepSpec& spec, const Vec3<double>& gravity, std::int64_t publish, bool backs_up) {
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
