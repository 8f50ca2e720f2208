#pragma once

#include "solver/implicit/preconditioner.hpp"

namespace tetfem::detail {

/// 2-norms over the nodes.
struct Balance {
  double residual = 0;  // N
  double load = 0;      // of loads and reactions, N
  double size = 0;      // of the displacements, m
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
  /// Force passes so far.
  [[nodiscard]] std::int64_t evaluations() const { return evaluations_; }

  /// The state. The engine has it after `evaluate` and `commit`.
  [[nodiscard]] Triple* displacements() const { return u_; }
  /// As `evaluate` left it.
  [[nodiscard]] Triple* residual() const { return residual_; }

  [[nodiscard]] Imbalance imbalance() const { return {algebra_.engine().nodes, gravity_, mass_}; }
  void read(NodalSource source, Triple* out) const;
  /// Of the controls.
  void set_factors(std::span<const double> factors);
  /// See `MassTerm`.
  void set_mass_term(double shift, const Triple* anchor) { mass_ = {shift, anchor, mass_.masses}; }
  /// How far the histories of Prony terms are behind, s.
  void set_lag(double lag) { lag_ = lag; }

  /// Puts the held components in their places, and finds the residual.
  Balance evaluate();
  /// After `evaluate`: the residual as it would be under the factors `to`, to first order.
  void predict_residual(std::span<const double> to, Triple* out);
  /// After `evaluate`, which a `motion` from `start` has led to. Until the next, the tangent has the nodal pressures
  /// that the motion gives to first order. The true ones hold its square times the bulk modulus, and would ruin the
  /// tangent of a nearly incompressible solid. This is Newton's method with the pressures as unknowns of their own.
  /// `motion` must last until `linearise`.
  void predict_pressures(const Triple* start, const Triple* motion);
  /// After `evaluate`. `reach` is the direction's. Returns direction . out.
  double multiply(const Triple* direction, double reach, Triple* out);
  /// After `evaluate`. `spare` is overwritten.
  [[nodiscard]] Linearisation linearise(Triple* spare);
  /// After `evaluate`: the strain energy and the inverted elements.
  [[nodiscard]] Reduction check_elements();
  /// Contacts remember the state, and histories move on by `span` seconds under it.
  void commit(double span);

 private:
  void add_pressures(const Triple* u, double step, const Triple* direction, double keep, double factor);
  [[nodiscard]] int pressure_count() const { return algebra_.nodes() * model_.pressure_channels(); }
  void find_forces(double step, const Triple* direction, double committed_span = -1);

  const ModelData& model_;
  const Controls& controls_;
  Engine& engine_;
  double shear_frequency_squared_;
  DeviceAlgebra algebra_;
  Triple* u_;
  Triple* residual_;
  double* offsets_ = nullptr;          // from the true nodal pressures to the tangent's
  Triple* offset_residual_ = nullptr;  // under those
  bool has_offsets_ = false;
  const Triple* last_motion_ = nullptr;
  std::vector<double> factors_;
  std::vector<Vec4<double>> boundary_values_;
  Vec gravity_{};
  MassTerm mass_;
  double lag_ = 0;
  std::int64_t evaluations_ = 0;
};

}  // namespace tetfem::detail
