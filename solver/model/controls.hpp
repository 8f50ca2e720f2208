#pragma once

#include <optional>
#include <span>

#include "kernels/contact/data.hpp"
#include "solver/common/records.hpp"
#include "solver/model/supports.hpp"

namespace tetfem::detail {

/// The model's controls as one simulation has them: each starts as the model says, and a program can take it over.
class Controls {
 public:
  explicit Controls(const ModelData& model);

  [[nodiscard]] int size() const { return count_of(states_); }
  [[nodiscard]] ControlKind kind(int control) const { return model_.conditions.controls[control].kind; }
  [[nodiscard]] const Curve& curve(int control) const { return states_[control].curve; }
  [[nodiscard]] int key_count(int control) const { return count_of(states_[control].keys); }
  /// Whether its factor makes any difference.
  [[nodiscard]] bool varies(int control) const;
  /// What a `change` of its factor does to a load, over the larger of its keys.
  [[nodiscard]] double share_of(int control, double change) const;
  /// A run of a number of steps counts this curve's start and end in steps.
  [[nodiscard]] bool counts_steps(int control) const {
    return model_.is_dynamic() && model_.setup.analysis.steps > 0 && states_[control].taken_over &&
           curve(control).shape == CurveShape::linear && curve(control).end;
  }

  /// The value for the end of the next call.
  void aim(int control, const ControlValue& value) { states_[control].goal = value; }
  /// States do not hold those.
  void take_goals_of(const Controls& other) {
    for (int index = 0; index < size(); ++index) states_[index].goal = other.states_[index].goal;
  }
  /// Whether anything has been aimed at that no run has begun to reach.
  [[nodiscard]] bool has_goals() const {
    return std::ranges::any_of(states_, [](const auto& state) { return state.goal.has_value(); });
  }
  /// Adds to the vector of all its keys.
  void shift(int control, const Vec& by);
  /// At the start of a call from `now` to `end`, in seconds or steps: makes ramps of what was aimed at, and puts their
  /// present `factors` to 0. Returns whether there were any.
  bool begin(double now, double end, std::span<double> factors);
  /// Before that: throws `InputError` if supports that share a node would not agree at the time `end`.
  void check_overlaps(double end, double run_length) const;

  /// The time up to which supports have let go, s. It lags the clock until the analysis has reached that state.
  [[nodiscard]] double released_by() const { return released_by_; }
  /// When the next support lets go; infinite if none does.
  [[nodiscard]] double next_release() const;
  void release_next() { released_by_ = next_release(); }

  [[nodiscard]] ControlValue value(int control, double factor) const;
  [[nodiscard]] Travel travel(int support, double factor) const;
  /// What a `Constraint` or a `BedSpring` asks of its node, with the derivatives by time.
  template <class Row>
  [[nodiscard]] Ramp prescribed(const Row& row, const Ramp& factor) const {
    return prescribed_motion(model_.setup.supports[row.support], travel(row.support, factor.value), rate(row.support),
                             factor, vec_of(model_.mesh.nodes[row.nodes[0]]), row.direction, row.offset);
  }
  /// Of a load.
  [[nodiscard]] Vec vector(int control, double factor) const;
  [[nodiscard]] Vec gravity(std::span<const double> factors) const;
  [[nodiscard]] Pose pose(int control, double factor) const;
  [[nodiscard]] RigidFrame frame(int control, double factor) const;

  /// One row of a `StepTable`. Only a step has factors `before` it.
  template <class Real>
  void fill_boundary_values(std::span<const double> factors, Vec4<Real>* values,
                            std::span<const double> before = {}) const;

  /// The most that a load reaches, in size.
  [[nodiscard]] double peak(int control) const;
  /// Those of a stability check; see `StepInputs::bounds`. Returns whether any has changed.
  template <class Real>
  bool fill_peak_values(Vec4<Real>* values) const;
  /// The 2-norm over the controls of their `inner_force` or `inner_motion`. A balance is judged against these too,
  /// since a muscle may have no loads or reactions, or may not move.
  [[nodiscard]] double inner_norm(double Control::*member, std::span<const double> factors) const;

  void store(Records& records) const;
  void load(const RecordReader& reader);

 private:
  struct ControlState {
    Curve curve;
    std::vector<ControlValue> keys;
    bool taken_over = false;
    std::optional<ControlValue> goal{};
  };

  void reset();
  /// For each unit of the factor.
  [[nodiscard]] Travel rate(int support) const;

  const ModelData& model_;
  std::vector<ControlState> states_;
  double released_by_ = 0;
};

[[nodiscard]] ControlPlace place_of_control(const ModelData& model, int index);
[[nodiscard]] ControlValue value_of(const Pose& pose);
[[nodiscard]] RigidFrame frame_of(const ControlValue& pose);

}  // namespace tetfem::detail
