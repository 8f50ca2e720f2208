#pragma once

#include "solver/ramp.hpp"
#include "solver/setting.hpp"
#include "tetfem/setup.hpp"

namespace tetfem::detail {

/// Checks a curve, and gives an `automatic` one its shape: `in_dynamics`, or else `linear`.
[[nodiscard]] Curve resolved(Curve curve, CurveShape in_dynamics, const Analysis& analysis, const Setting& setting);

/// The factor, and its derivatives by time just before `time`. `run_length` stands in for a missing end.
[[nodiscard]] Ramp evaluate(const Curve& curve, double time, double run_length);

/// In seconds; 0 for a run of a number of steps.
[[nodiscard]] inline double duration_of(const Analysis& analysis) {
  return analysis.type == AnalysisType::statics && analysis.duration == 0 ? 1 : analysis.duration;
}

}  // namespace tetfem::detail
