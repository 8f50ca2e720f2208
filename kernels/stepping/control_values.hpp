#pragma once

// From the value of a control to a step's boundary values; see `StepTable`.

#include <cstring>

#include "kernels/contact/data.hpp"
#include "kernels/stepping/curve.hpp"

namespace tetfem::detail {

enum class ControlKind {
  support,    // its nodes are in place at the end of a step
  springs,    // a support that pulls on its nodes, from where it is at the start of a step
  load,       // it acts around the start of a step
  parameter,  // a length, a volume or a constant of a term, at the start of a step. It is steered by ramps
  pose,       // of a rigid body, at the end of a step; it is given that of the start too
};

/// A value is a vector. A support's goes on with its angle in degrees and the factor on its nodes' own displacements,
/// and a pose with its quaternion.
inline constexpr int control_width = 7;
inline constexpr int quaternion_start = 3;

/// R v - v, for a turn by `angle` radians about a unit `axis`: Rodrigues' formula, with the digits of a small turn.
[[nodiscard]] TETFEM_INLINE Triple turning_of(const Triple& v, const Triple& axis, double angle) {
  const double half_sine = sin(angle / 2);
  return (2 * half_sine * half_sine) * cross(axis, cross(axis, v)) + sin(angle) * cross(axis, v);
}

/// R - I. A row is a column of the opposite turn.
[[nodiscard]] TETFEM_INLINE Matrix turn_by(double degrees, const Triple& axis) {
  const double angle = -degrees * std::numbers::pi / 180;
  return {turning_of({1, 0, 0}, axis, angle), turning_of({0, 1, 0}, axis, angle), turning_of({0, 0, 1}, axis, angle)};
}

/// `keys` are [count][control_width], for factors at equal intervals from 0 to 1. A pose turns at a steady rate, by the
/// shorter way.
TETFEM_INLINE void find_control_value(ControlKind kind, const double* keys, int count, double factor, double* value) {
  const double place = factor * (count - 1);
  const auto leg = static_cast<int>(least<double>(most(place, 0.0), count - 2));
  const double t = place - leg;
  const double* const from = keys + std::ptrdiff_t{leg} * control_width;
  const double* const to = from + control_width;
  for (int i = 0; i < control_width; ++i) value[i] = from[i] + t * (to[i] - from[i]);
  if (kind != ControlKind::pose) return;
  double cosine = 0;
  for (int i = quaternion_start; i < control_width; ++i) cosine += from[i] * to[i];
  const double sign = cosine < 0 ? -1 : 1;
  const double angle = acos(least(sign * cosine, 1.0));
  const double of_from = angle < 1e-6 ? 1 - t : sin((1 - t) * angle) / sin(angle);
  const double of_to = angle < 1e-6 ? sign * t : sign * sin(t * angle) / sin(angle);
  for (int i = quaternion_start; i < control_width; ++i) value[i] = of_from * from[i] + of_to * to[i];
}

/// The quaternion has the length 1.
[[nodiscard]] TETFEM_INLINE RigidFrame frame_of_pose(const double* pose) {
  const double w = pose[3];
  const double x = pose[4];
  const double y = pose[5];
  const double z = pose[6];
  return {{pose[0], pose[1], pose[2]},
          {{1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)},
           {2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)},
           {2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)}}};
}

/// Where a control goes among the boundary values.
struct ControlPlace {
  ControlKind kind;
  int first_value;       // see `Control`
  int support = -1;      // this and the rest are for a support
  int state_value = -1;  // its second value, if it has one
  bool turns = false;
  Triple axis{}, pivot{};
};

/// `origin` is that of the kernels' positions. Only a pose reads its value `before` the step, and only a support
/// whether it `holds`.
template <class Real>
TETFEM_INLINE void put_control(const ControlPlace& place, const double* value, const double* before, bool holds,
                               const Triple& origin, Vec4<Real>* values) {
  const auto put = [&](int index, const Triple& vector, double w) {
    values[index] = with_w(narrowed<Real>(vector), static_cast<Real>(w));
  };
  const Triple vector{value[0], value[1], value[2]};
  if (place.kind == ControlKind::pose) {
    GivenPoses poses{frame_of_pose(before), frame_of_pose(value)};
    poses.before.position = poses.before.position - origin;
    poses.now.position = poses.now.position - origin;
    Vec4<Real> words[sizeof poses / sizeof(Vec4<Real>)];
    memcpy(words, &poses, sizeof poses);
    for (unsigned i = 0; i < sizeof poses / sizeof(Vec4<Real>); ++i) values[place.first_value + i] = words[i];
  } else if (place.support < 0) {
    if (place.first_value >= 0) put(place.first_value, vector, 0);
  } else {
    if (place.state_value >= 0) put(place.state_value, holds ? Triple{1, 1, 1} : Triple{}, value[4]);
    if (!place.turns) return put(place.support, vector, 0);
    const Matrix turn = turn_by(value[3], place.axis);
    put(place.support, add_product(vector, turn, origin - place.pivot), place.first_value);
    put(place.first_value, turn.x, 0);
    put(place.first_value + 1, turn.y, 0);
    put(place.first_value + 2, turn.z, 0);
  }
}

/// A steered load's peak, for stability checks. It is rounded up, so that it seldom changes.
[[nodiscard]] TETFEM_INLINE double rounded_peak(double peak) {
  return peak > 0 ? exp2(ceil(4 * log2(peak)) / 4) : peak;
}

}  // namespace tetfem::detail
