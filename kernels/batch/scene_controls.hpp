#pragma once

// One scene's controls. They do on the device what `Controls` does on the host.

#include "kernels/batch/scene.hpp"

namespace tetfem::detail {

template <class Real>
class SceneControls {
 public:
  TETFEM_INLINE SceneControls(const SceneSet<Real>& set, int scene)
      : set_(set), own_(set.records.template part<SceneControl>(scene, set.records.controls)) {}

  /// Makes a ramp of a goal, from `now` to `end`. A load jumps.
  TETFEM_CALLED void take_over(int control, double now, double end) const {
    SceneControl& own = own_[control];
    if (!own.has_goal) return;
    double from[control_width];
    find_value(control, curve_of(control).at(now).value, from);
    const ControlPlace& place = set_.controls[control].place;
    // A pose with no quaternion keeps its own, and a support keeps its nodes' own displacements.
    const double turn =
        own.goal[3] * own.goal[3] + own.goal[4] * own.goal[4] + own.goal[5] * own.goal[5] + own.goal[6] * own.goal[6];
    for (int i = 0; i < control_width; ++i) {
      const bool keeps = place.kind == ControlKind::pose ? i >= quaternion_start && turn == 0 : i == 4;
      own.keys[i] = from[i];
      own.keys[control_width + i] = keeps ? from[i] : own.goal[i];
    }
    const bool jumps = end == now || place.kind == ControlKind::load;
    own.start = jumps ? 0 : now;
    own.end = jumps ? 0 : end;
    own.is_taken_over = true;
    own.has_goal = false;
  }

  /// For the step that these times describe. With a `dt` of 0, for their time alone.
  TETFEM_CALLED Triple put(int control, const StepTimes& times, double start, Vec4<Real>* values) const {
    const ControlPlace& place = set_.controls[control].place;
    const CurveView curve = curve_of(control);
    const bool is_at_end = place.kind == ControlKind::support || place.kind == ControlKind::pose;
    const double factor = place.kind == ControlKind::load && times.dt > 0
                              ? curve.load_factor(start - times.last_dt / 2, start, start + times.dt / 2)
                              : curve.at(is_at_end ? times.time : start).value;
    double value[control_width];
    double before[control_width]{};
    find_value(control, factor, value);
    if (place.kind == ControlKind::pose) find_value(control, curve.at(start).value, before);
    put_control(place, value, before, true, set_.origin, values);
    return {value[0], value[1], value[2]};
  }

  TETFEM_INLINE void put_peak(int control, Vec4<Real>* values) const {
    const SharedControl& shared = set_.controls[control];
    const SceneControl& own = own_[control];
    if (!shared.scales_stiffness) return;
    const double steered = most(magnitude(own.keys[0]), magnitude(own.keys[control_width]));
    values[shared.place.first_value].x = static_cast<Real>(own.is_taken_over ? rounded_peak(steered) : shared.peak);
  }

 private:
  [[nodiscard]] TETFEM_INLINE CurveView curve_of(int control) const {
    const SceneControl& own = own_[control];
    if (!own.is_taken_over) return set_.controls[control].curve;
    return {own.end == own.start ? CurveShape::step : CurveShape::linear, own.start, own.end, 0, nullptr, 0};
  }

  TETFEM_INLINE void find_value(int control, double factor, double* value) const {
    const SharedControl& shared = set_.controls[control];
    const bool is_own = own_[control].is_taken_over;
    find_control_value(shared.place.kind, is_own ? own_[control].keys : shared.keys, is_own ? 2 : shared.key_count,
                       factor, value);
  }

  const SceneSet<Real>& set_;
  SceneControl* own_;
};

}  // namespace tetfem::detail
