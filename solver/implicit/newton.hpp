#pragma once

#include "solver/implicit/linear_solver.hpp"

namespace tetfem::detail {

/// Of the displacements: a smaller change is rounding.
inline constexpr double last_digits = 1e-13;

struct NewtonGoal {
  std::span<const double> from, to;  // the controls' factors: those of the present state, and those to solve for
  double tolerance;
  double least_load = 0;         // what the residual is measured against, if the loads and reactions are less. N
  double least_size = 0;         // likewise for the displacements, m
  double inverted_elements = 0;  // that it may leave
};

struct NewtonReport {
  bool converged = false;
  int iterations = 0;
  bool met_negative_curvature = false;
  double residual = 1;       // relative
  double strain_energy = 0;  // J
  double last_motion = 0;    // m
  Balance balance{};
  double inverted_elements = 0;
};

/// Newton's method on an engine in double.
class Newton {
 public:
  /// All must outlive it.
  Newton(const ModelData& model, const Controls& controls, Engine& engine, const Target& target,
         const std::function<bool()>& should_stop);

  [[nodiscard]] Equations& equations() { return equations_; }
  [[nodiscard]] LinearSolver& linear_solver() { return linear_; }

  /// From the equations' displacements, which it leaves at its last iterate.
  NewtonReport solve(const NewtonGoal& goal);

  /// At an equilibrium: whether some motion lowers the energy. `LinearSolver::direction` is then one.
  [[nodiscard]] bool finds_instability();

 private:
  bool take_step(const NewtonGoal& goal, bool searches, NewtonReport& report);
  [[nodiscard]] bool has_converged(const NewtonGoal& goal, NewtonReport& report);

  const ModelData& model_;
  Engine& engine_;
  std::function<bool()> should_stop_;
  Equations equations_;
  const DeviceAlgebra& algebra_;
  LinearSolver linear_;
  Triple* right_;
  Triple* step_;
  Triple* motion_;  // of the last iteration, with the held components'
};

}  // namespace tetfem::detail
