#include "solver/common/curve.hpp"

#include <limits>
#include <numbers>

namespace tetfem::detail {
namespace {

using Point = std::array<double, 2>;

void check_table(const std::vector<Point>& points, const Setting& setting) {
  if (points.empty()) setting.refuse("a table needs at least one point");
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (!std::isfinite(points[i][0] + points[i][1])) setting.refuse("point {} of the table is not finite", i + 1);
    if (i > 0 && points[i][0] <= points[i - 1][0]) {
      setting.refuse("a table's times must rise, but {} follows {}", points[i][0], points[i - 1][0]);
    }
  }
}

}  // namespace

Curve resolved(Curve curve, CurveShape in_dynamics, const Analysis& analysis, const Setting& setting) {
  if (!curve.points.empty() && curve.shape != CurveShape::table) {
    (setting / "shape").refuse(R"({} has points, so its shape must be "table")", setting.path());
  }
  if (curve.shape == CurveShape::automatic) {
    if (curve.frequency != 0) {
      (setting / "shape").refuse(R"({} has a frequency, so its shape must be "sine")", setting.path());
    }
    curve.shape = analysis.type == AnalysisType::dynamics ? in_dynamics : CurveShape::linear;
  }
  (setting / "start").require_not_negative(curve.start, "a curve's start");
  if (curve.shape == CurveShape::sine) (setting / "frequency").require_positive(curve.frequency, "the frequency");
  if (curve.shape == CurveShape::table) check_table(curve.points, setting / "points");
  if (curve.shape == CurveShape::linear || curve.shape == CurveShape::smooth) {
    if (!curve.end && is_open_ended(analysis)) {
      Setting("analysis")
          .refuse("a ramp has no end: give the analysis a duration or a number of steps, or {} an end", setting.path());
    }
    const double end = curve.end.value_or(duration_of(analysis));
    if ((curve.end || end > 0) && !(end > curve.start && std::isfinite(end))) {
      setting.refuse("a ramp must end after it starts, but this one starts at {} s and ends at {} s", curve.start, end);
    }
  }
  return curve;
}

Curve curve_of_load(Curve curve, const Setup& setup, const Setting& setting) {
  if (setup.prestress && curve.shape == CurveShape::automatic && curve.points.empty() && curve.frequency == 0)
    curve.shape = CurveShape::step;
  return resolved(std::move(curve), CurveShape::step, setup.analysis, setting);
}

CurveView view_of(const Curve& curve, double run_length) {
  static_assert(sizeof(Point) == sizeof(CurvePoint));
  return {curve.shape,
          curve.start,
          curve.end.value_or(run_length),
          curve.frequency,
          reinterpret_cast<const CurvePoint*>(curve.points.data()),
          static_cast<int>(curve.points.size())};
}

double next_knot(const Curve& curve, double time, double run_length) {
  constexpr double none = std::numeric_limits<double>::infinity();
  if (curve.shape == CurveShape::table) {
    const auto knot = std::ranges::upper_bound(curve.points, time, {}, [](const Point& point) { return point[0]; });
    return knot != curve.points.end() ? (*knot)[0] : none;
  }
  if (const double before = std::nextafter(curve.start, -none); curve.shape == CurveShape::step && time < before)
    return before;
  if (time < curve.start) return curve.start;
  const double end = curve.shape == CurveShape::sine ? none : curve.end.value_or(run_length);
  if (curve.shape == CurveShape::step || time >= end) return none;
  if (curve.shape == CurveShape::linear) return end;
  const double spacing = curve.shape == CurveShape::sine ? 1 / (16 * curve.frequency) : (end - curve.start) / 8;
  const double knot = curve.start + spacing * (std::floor((time - curve.start) / spacing + 1e-6) + 1);
  return knot > time ? std::min(knot, end) : end;
}

std::pair<double, double> range_of(const Curve& curve, double until, double run_length) {
  if (curve.shape == CurveShape::sine) {
    const double phase = 2 * std::numbers::pi * curve.frequency * std::max(until - curve.start, 0.0);
    return {std::sin(std::clamp(phase, std::numbers::pi, 1.5 * std::numbers::pi)),
            std::sin(std::min(phase, 0.5 * std::numbers::pi))};
  }
  if (curve.shape != CurveShape::table) return {0, evaluate(curve, until, run_length).value};
  std::vector factors{evaluate(curve, 0, 0).value, evaluate(curve, until, 0).value};
  for (const auto& [time, factor] : curve.points) {
    if (time > 0 && time < until) factors.push_back(factor);
  }
  return {std::ranges::min(factors), std::ranges::max(factors)};
}

double last_knot(const Curve& curve) {
  return curve.shape == CurveShape::table && !curve.points.empty() ? curve.points.back()[0]
                                                                   : curve.end.value_or(curve.start);
}

Ramp evaluate(const Curve& curve, double time, double run_length) { return view_of(curve, run_length).at(time); }

}  // namespace tetfem::detail
