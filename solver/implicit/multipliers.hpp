#pragma once

#include "solver/implicit/device_algebra.hpp"

namespace tetfem::detail {

/// A penalty above every bulk modulus.
inline constexpr double no_penalty = 1e30;

/// The nodal pressures as unknowns of their own, which serve a nearly incompressible solid in one of two ways.
///
/// With no penalty they follow each step to first order, for the tangent alone. The true pressures hold the step's
/// square times the bulk modulus, and would ruin it.
///
/// With a penalty below the bulk modulus they are the multipliers of an augmented Lagrangian. A change of volume raises
/// the pressure by the penalty alone, and they make up the rest over several steps. The tangent is then as well
/// conditioned as a compressible solid's.
///
/// Its functions work on the displacements that the engine has, and overwrite the engine's nodal pressures.
class Multipliers {
 public:
  /// Both must outlive it.
  Multipliers(const ModelData& model, const DeviceAlgebra& algebra);

  [[nodiscard]] bool exist() const { return count_ > 0; }
  /// In shear moduli.
  [[nodiscard]] double penalty() const { return penalty_; }
  void set_penalty(double penalty) { penalty_ = penalty; }
  /// Whether the penalty is below some bulk modulus.
  [[nodiscard]] bool softens() const { return penalty_ * least_ratio_ < 1; }

  /// They become the true pressures.
  void reset();
  /// They become the augmented Lagrangian's.
  void update() { add(values_, values_, 1, find_true_pressures(), values_); }
  /// The displacements are `share` of the way along a step from those last noted. The step was cut to `length`.
  void follow_step(double share, double length);
  /// The tangent is to be for these displacements.
  void note_displacements();

  /// Gives the engine the augmented Lagrangian's pressures.
  void apply() { apply_from(values_); }
  /// Gives it the multipliers, plus the change of the true pressures since the displacements that were noted.
  void apply_for_tangent() { apply_from(noted_); }

  /// From the true pressures that were noted to the multipliers, per node of the model and channel, Pa.
  [[nodiscard]] std::vector<Vector> offsets(std::size_t model_nodes) const;

 private:
  const double* find_true_pressures();
  void add(double* out, const double* to, double factor, const double* plus, const double* minus);
  void apply_from(const double* pressures);

  const DeviceAlgebra& algebra_;
  int count_;
  double* values_ = nullptr;  // these three are [channels][nodes]
  double* noted_ = nullptr;
  const float* ratios_ = nullptr;  // of the shear modulus to the bulk modulus
  double least_ratio_ = 1;
  double penalty_ = no_penalty;
};

}  // namespace tetfem::detail
