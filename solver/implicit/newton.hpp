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
  bool must_move = false;        // takes a step even if the start is within the tolerance
};

struct NewtonReport {
  bool converged = false;
  int iterations = 0;
  bool met_negative_curvature = false;
  bool touched = false;      // in any iteration
  bool was_easy = false;     // so that a longer step would do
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

  /// Over the nodes. Each of its calls overwrites them.
  [[nodiscard]] std::pair<Triple*, Triple*> spare_vectors() const { return {right_, step_}; }

  /// From the equations' displacements, which it leaves at its last iterate.
  NewtonReport solve(const NewtonGoal& goal);

  /// At an equilibrium: whether some motion lowers the energy. `LinearSolver::direction` is then one.
  [[nodiscard]] bool finds_instability();

 private:
  /// What carries over from one iteration to the next.
  struct Search {
    bool is_augmented;
    double penalty;
    double radius = unlimited;  // until a step first fails
    double length = 1;          // that the last step was cut to
    bool was_whole = true;      // whether that was all of Newton's step
    double last_residual = unlimited;
    bool is_curved = false;  // whether the last step had a term of second order
    double bend = 0;         // that term of the prediction, over the first
    int augmentations = 0;   // of contact's multipliers
    double strayed = 0;      // in steps that met negative curvature, m
  };

  [[nodiscard]] double first_penalty() const;
  [[nodiscard]] bool can_curve() const;
  void prepare_tangent(Search& search, const NewtonReport& report);
  [[nodiscard]] double linear_tolerance(const NewtonGoal& goal, const Search& search, double residual,
                                        bool is_prediction) const;
  LinearEnd find_step(const NewtonGoal& goal, const Search& search, const NewtonReport& report, bool is_prediction);
  bool add_curvature(const NewtonGoal& goal, Search& search);
  bool take_step(const NewtonGoal& goal, bool searches, Search& search, NewtonReport& report);
  [[nodiscard]] bool is_done(const NewtonGoal& goal, Search& search, NewtonReport& report);
  [[nodiscard]] bool has_converged(const NewtonGoal& goal, const Search& search, NewtonReport& report);

  const ModelData& model_;
  const Controls& controls_;
  Engine& engine_;
  std::function<bool()> should_stop_;
  double contact_rounding_;  // the residual of a tool that touches but for rounding, N
  double mass_norm_;         // the 2-norm over the nodes, kg
  Equations equations_;
  const DeviceAlgebra& algebra_;
  LinearSolver linear_;
  Triple* right_;
  Triple* step_;
  Triple* spare_ = nullptr;
  Triple* motion_ = nullptr;  // of the last iteration, with the held components'
};

}  // namespace tetfem::detail
