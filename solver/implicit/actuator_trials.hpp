#pragma once

#include "solver/engine/engine.hpp"
#include "solver/model/actuators.hpp"

namespace tetfem::detail {

/// The actuators during one solve by Newton's method.
///
/// A constraint is an augmented Lagrangian's, whose multiplier follows each step to first order. The tangent has such
/// forces for springs and gases too, since the true ones hold the step's square times a high stiffness. A line that
/// only pulls is either taut or slack for a whole iteration.
class ActuatorTrials {
 public:
  /// Both must outlive it.
  ActuatorTrials(const ModelData& model, Engine& engine);

  /// Whether any has a state. If not, the functions that change something do nothing.
  [[nodiscard]] bool exist() const { return !trials_.empty(); }

  /// Goes back to the forces that were last committed.
  void reset();
  /// After a force pass at the present iterate.
  void read();
  /// Before the first step. `compliances` has, for each, the change of its extent under a unit force. The
  /// controls are to go `from` some factors `to` others.
  void start(std::span<const double> compliances, const Controls& controls, std::span<const double> from,
             std::span<const double> to);
  /// After a force pass at `share` of the way along the last step, which was cut to `length`.
  void follow_step(double share, double length, std::span<const double> compliances);
  /// After `follow_step` and `read`: products with the tangent get the forces of first order.
  void shift();
  /// Products get the true forces.
  void unshift();
  /// Turns all forces off, or on again.
  void set_slack(bool slack);

  // For gradients, at an equilibrium that has been `read`.
  /// Each constraint keeps its force, and becomes all but rigid. Each line stays as taut or slack as it is.
  void make_rigid(std::span<const double> compliances);
  /// While they are, constraints keep their forces whatever their extents.
  void set_frozen(bool frozen);
  [[nodiscard]] std::span<const ActuatorTrial> trials() const { return trials_; }

  /// The 2-norm of the nodal forces that it would take to meet the constraints, N.
  [[nodiscard]] double lack() const;
  /// What each that `is_dense` adds to the tangent, along its gradient.
  [[nodiscard]] std::vector<double> stiffnesses() const;

  using States = std::vector<ActuatorState<double>>;
  [[nodiscard]] States committed() const;
  void set_committed(const States& states);

 private:
  struct Course {
    ActuatorReading start{};  // of the last step
    double excess = 0;        // to first order, less what the multiplier has taken up
    double last_update = 0;   // the excess that it took up last
    double boost = 1;         // on the penalty
  };

  void fit_penalty(int index, double compliance);
  void upload(std::span<const ActuatorTrial> trials);

  std::span<const ActuatorRow> rows_;
  Executor<double>& executor_;
  ActuatorFields<double> fields_;
  std::vector<ActuatorTrial> trials_;
  std::vector<ActuatorReading> readings_;
  std::vector<Course> courses_;
  bool is_shifted_ = false;
};

}  // namespace tetfem::detail
