#pragma once

#include "solver/common/ramp.hpp"
#include "solver/common/setting.hpp"
#include "tetfem/setup.hpp"

namespace tetfem::detail {

/// Checks a curve, and gives an `automatic` one its shape: `in_dynamics`, or else `linear`.
[[nodiscard]] Curve resolved(Curve curve, CurveShape in_dynamics, const Analysis& analysis, const Setting& setting);

/// The same for a load, which with no curve is there from the start, in dynamics or with a prestress.
[[nodiscard]] Curve curve_of_load(Curve curve, const Setup& setup, const Setting& setting);

/// The factor, and its derivatives by time just before `time`. `run_length` stands in for a missing end.
[[nodiscard]] Ramp evaluate(const Curve& curve, double time, double run_length);

/// It refers to the curve's points.
[[nodiscard]] CurveView view_of(const Curve& curve, double run_length);

/// The first time after `time` at which the curve starts, jumps, bends or ends, s; infinite if there is none. A jump
/// has a knot on either side, and a curved stretch has enough to follow it.
[[nodiscard]] double next_knot(const Curve& curve, double time, double run_length);

/// The least and the greatest factor from time 0 to `until`, which may be infinite.
[[nodiscard]] std::pair<double, double> range_of(const Curve& curve, double until, double run_length);

/// The last time that the curve names, s.
[[nodiscard]] double last_knot(const Curve& curve);

/// Dynamics that only `advance` moves on.
[[nodiscard]] inline bool is_open_ended(const Analysis& analysis) {
  return analysis.type == AnalysisType::dynamics && analysis.duration == 0 && analysis.steps == 0;
}

/// What an `automatic` curve of a support or tool is in dynamics. One that stays where it is needs no ramp.
[[nodiscard]] inline CurveShape shape_of_motion(bool moves) { return moves ? CurveShape::smooth : CurveShape::step; }

/// In seconds; 0 for a run of a number of steps, or an open-ended one.
[[nodiscard]] inline double duration_of(const Analysis& analysis) {
  return analysis.type == AnalysisType::statics && analysis.duration == 0 ? 1 : analysis.duration;
}

}  // namespace tetfem::detail
