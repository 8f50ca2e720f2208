#pragma once

#include "solver/contact/relative_motion.hpp"
#include "solver/implicit/actuator_trials.hpp"
#include "solver/implicit/multipliers.hpp"
#include "solver/implicit/preconditioner.hpp"

namespace tetfem::detail {

/// 2-norms over the nodes.
struct Balance {
  double residual = 0;  // N
  double load = 0;      // of loads and reactions, N
  double size = 0;      // of the displacements, m
  double lack = 0;      // see `ActuatorTrials`, N
};

struct ContactLack {
  double share = 0;  // of contact's forces, that its multipliers have not taken up
  double load = 0;   // about the 2-norm of those forces, N
};

/// The balance of forces at the nodes, as a function of their displacements. Products with its tangent are differences
/// of two force passes in double, so they hold for every element, material and force term.
class Equations {
 public:
  /// All must outlive it. The engine must be in double whenever it is used.
  Equations(const ModelData& model, const Controls& controls, Engine& engine);

  [[nodiscard]] const DeviceAlgebra& algebra() const { return algebra_; }
  /// Of a shear wave across the body in its softest material, 1/s^2.
  [[nodiscard]] double shear_frequency_squared() const { return shear_frequency_squared_; }
  [[nodiscard]] ActuatorTrials& actuators() { return actuators_; }
  /// Force passes so far.
  [[nodiscard]] std::int64_t evaluations() const { return evaluations_; }

  /// The state. The engine has it after `evaluate` and `commit`.
  [[nodiscard]] Triple* displacements() const { return u_; }
  /// As `evaluate` left it.
  [[nodiscard]] Triple* residual() const { return residual_; }

  [[nodiscard]] Imbalance imbalance() const { return {algebra_.fields(), gravity_, mass_}; }
  void read(NodalSource source, Triple* out) const;
  void write_velocities(const Triple* velocities) const;
  /// Of the controls.
  void set_factors(std::span<const double> factors) { set_factors(factors, controls_); }
  void set_factors(std::span<const double> factors, const Controls& controls);
  /// See `MassTerm`.
  void set_mass_term(double shift, const Triple* anchor) { mass_ = {shift, anchor, mass_.masses}; }
  /// Whether products have the stiffness that contact gets from its normals' turning, which can be negative.
  void set_normals_turn(bool turn) { normals_turn_ = turn; }
  /// How far the histories of Prony terms are behind, s.
  void set_lag(double lag) { lag_ = lag; }

  /// Puts the held components in their places, and finds the residual.
  Balance evaluate(ContactUse contact_use = ContactUse::state);
  /// After `evaluate`: whether anything touches.
  [[nodiscard]] bool touches() const;
  [[nodiscard]] ContactLack contact_lack() const;
  /// The sum of the sizes of contact's forces, N. It is 0 if there are only bonds.
  [[nodiscard]] double contact_force() const;
  /// The share of a step from the displacements that can be taken before a surface sinks deep into another. It leaves
  /// the engine anywhere.
  [[nodiscard]] double free_share(const Triple* step);
  /// After `evaluate`. From here on, nodal pressures are `Multipliers` under this penalty.
  void start_multipliers(double penalty);
  [[nodiscard]] const Multipliers& multipliers() const { return multipliers_; }
  /// After `evaluate`. The residual and the tangent become those of an augmented Lagrangian with this penalty.
  void update_multipliers(double penalty);
  /// As `evaluate`, but for the augmented Lagrangian if the tangent is that one's.
  Balance evaluate_augmented();
  /// After `evaluate`: the residual as it would be under the factors `to`, to first order.
  void predict_residual(std::span<const double> to, Triple* out);
  /// After `evaluate`, which a `motion` from `start` has led to: a step that was cut to `length`. The tangent gets
  /// the pressures that it gives to first order. `motion` must last until `linearise`.
  void follow_step(const Triple* start, const Triple* motion, double length, bool is_straight);
  /// The same for the actuators, ahead of that or of `update_multipliers`. See `ActuatorTrials::start` for the last.
  void follow_step_with_actuators(const Triple* start, const Triple* motion, double length,
                                  std::span<const double> compliances);
  /// After all those. The tangent gets the actuators' forces of first order.
  void shift_actuators();
  /// After `evaluate`: the residual's term of second order, on the way to the factors `to` and along `step`. `spare` is
  /// overwritten.
  void find_second_order(std::span<const double> to, const Triple* step, Triple* out, Triple* spare);
  /// After `evaluate`. `reach` is the direction's. Returns direction . out.
  double multiply(const Triple* direction, double reach, Triple* out);
  /// After `evaluate`: leaves the engine with the forces at `step` along `direction`, as a product takes them.
  void find_forces_along(double step, const Triple* direction) { find_forces(step, direction, Pressures::exact); }
  /// After `evaluate`. `spare` is overwritten.
  [[nodiscard]] Linearisation linearise(Triple* spare);
  /// After `evaluate`: the strain energy and the inverted elements.
  [[nodiscard]] Reduction check_elements();
  /// Contacts remember the state, and histories move on by `span` seconds under it.
  void commit(double span);

 private:
  enum class Pressures { exact, augmented, of_tangent };

  [[nodiscard]] double sizes_moved(const Triple* step);
  Balance find_residual(Pressures pressures, ContactUse contact_use = ContactUse::state);
  void find_forces(double step, const Triple* direction, Pressures pressures,
                   ContactUse contact_use = ContactUse::product);
  /// What products are differences from.
  [[nodiscard]] const Triple* base_of_products() const {
    return has_moved() || has_shifted_ ? offset_residual_ : residual_;
  }
  [[nodiscard]] bool has_moved() const { return in_products_ == Pressures::of_tangent; }

  const ModelData& model_;
  const Controls& controls_;
  Engine& engine_;
  DeviceContact* contact_;  // or null
  std::optional<RelativeMotion> relative_motion_;
  std::vector<double> point_masses_;
  double shear_frequency_squared_;
  DeviceAlgebra algebra_;
  Triple* u_;
  Triple* residual_;
  Multipliers multipliers_;
  ActuatorTrials actuators_;
  bool has_shifted_ = false;
  Triple* offset_residual_ = nullptr;  // with the multipliers as the pressures, and the actuators shifted
  Pressures in_products_ = Pressures::exact;
  const Triple* last_motion_ = nullptr;
  std::vector<double> factors_;
  std::vector<Vec4<double>> boundary_values_;
  Vec gravity_{};
  MassTerm mass_;
  bool normals_turn_ = true;
  double lag_ = 0;
  std::int64_t evaluations_ = 0;
};

}  // namespace tetfem::detail
