#pragma once

// Curves, as both the host and a batch's kernel evaluate them.

#include <cmath>
#include <numbers>

#include "kernels/tensor.hpp"
#include "tetfem/curve.hpp"

namespace tetfem::detail {

/// A factor with its first two derivatives.
struct Ramp {
  double value, slope, curvature;
};

/// From 0 to 1 as x goes from 0 to 1, with no speed or acceleration at either end.
[[nodiscard]] TETFEM_INLINE Ramp smooth_ramp(double x) {
  x = x < 0 ? 0 : x > 1 ? 1 : x;
  return {x * x * x * (10 - x * (15 - 6 * x)), 30 * x * x * (1 - x) * (1 - x), 60 * x * (1 - x) * (1 - 2 * x)};
}

struct CurvePoint {
  double time, factor;
};

/// A `Curve` that has its shape and its end.
struct CurveView {
  CurveShape shape;
  double start, end, frequency;
  const CurvePoint* points;
  int point_count;

  /// With its derivatives by time just before `time`.
  [[nodiscard]] TETFEM_INLINE Ramp at(double time) const {
    if (shape == CurveShape::table) return look_up(time);
    const double elapsed = time - start;
    if (shape == CurveShape::step) return {elapsed >= 0 ? 1.0 : 0.0, 0, 0};
    if (elapsed <= 0) return {};
    if (shape == CurveShape::sine) {
      const double rate = 2 * std::numbers::pi * frequency;
      const double value = sin(rate * elapsed);
      return {value, rate * cos(rate * elapsed), -rate * rate * value};
    }
    const double span = end - start;
    if (elapsed > span) return {1, 0, 0};
    const Ramp ramp = shape == CurveShape::smooth ? smooth_ramp(elapsed / span) : Ramp{elapsed / span, 1, 0};
    return {ramp.value, ramp.slope / span, ramp.curvature / (span * span)};
  }

  /// The factor at `time`. For a table it is the mean from `from` to `to`, so that a short pulse keeps its impulse.
  [[nodiscard]] TETFEM_INLINE double load_factor(double from, double time, double to) const {
    if (shape != CurveShape::table || !(to > from)) return at(time).value;
    double integral = 0;
    double begun = from;
    for (int knot = first_from(from); begun < to; ++knot) {
      const double ended = knot < point_count ? least(points[knot].time, to) : to;
      integral += (ended - begun) * look_up((begun + ended) / 2).value;
      begun = ended;
    }
    return integral / (to - from);
  }

 private:
  [[nodiscard]] TETFEM_INLINE int first_from(double time) const {
    int low = 0;
    for (int high = point_count; low < high;) {
      const int middle = (low + high) / 2;
      if (points[middle].time < time) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  [[nodiscard]] TETFEM_INLINE Ramp look_up(double time) const {
    const int next = first_from(time);
    if (next == 0 || next == point_count) return {points[least(next, point_count - 1)].factor, 0, 0};
    const CurvePoint before = points[next - 1];
    const CurvePoint after = points[next];
    const double slope = (after.factor - before.factor) / (after.time - before.time);
    return {after.factor - slope * (after.time - time), slope, 0};
  }
};

}  // namespace tetfem::detail
