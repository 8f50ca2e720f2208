#pragma once

#include "solver/analysis/run_control.hpp"
#include "solver/implicit/newton.hpp"

namespace tetfem::detail {

/// One increment of a static path, which is a straight ramp of the controls' factors.
struct RampedIncrement {
  std::span<const double> from, to;
  double tolerance;
  bool has_loads;
  bool is_on_the_way;  // then its end need not be checked for stability
  std::int64_t iterations_left;
  /// Is told the share of the ramp at each equilibrium.
  std::function<void(double)> show_progress;
};

/// Takes a body along an increment by Newton's method, in steps that adapt. Where there is no stable equilibrium
/// nearby, a viscous drag carries it to the next.
class LoadStepping {
 public:
  /// All that carries over from one step to the next.
  struct State {
    double share = 0;         // of the ramp, at the last equilibrium
    double stride = 1;        // the share to try next
    bool is_balanced = true;  // false if relaxation has left the body anywhere
    double peak_load = 0;
    double peak_size = 0;
    double residual = 1;
    double inverted_elements = 0;
    std::int64_t iterations = 0;
    std::int64_t evaluations = 0;
    std::int64_t bucklings = 0;

    /// See records.hpp.
    void list(const auto& record) {
      record.optional("newton.share", share);
      record.optional("newton.stride", stride);
      record.optional("newton.is_balanced", is_balanced);
      record.optional("newton.peak_load", peak_load);
      record.optional("newton.peak_size", peak_size);
      record.optional("newton.residual", residual);
      record.optional("newton.inverted_elements", inverted_elements);
      record.optional("newton.iterations", iterations);
      record.optional("newton.evaluations", evaluations);
      record.optional("newton.bucklings", bucklings);
    }
  };

  /// All must outlive it. The engine must be in double whenever it is used.
  LoadStepping(const ModelData& model, const Controls& controls, Engine& engine, const Target& target,
               RunControl& control);

  /// Whatever it returns, it leaves the body at the last equilibrium, which is that of `state.share`. `not_converged`
  /// means that relaxation may do better.
  Status follow(const RampedIncrement& increment, State& state);
  [[nodiscard]] Newton& newton() { return newton_; }
  [[nodiscard]] LinearSolver& linear_solver() { return newton_.linear_solver(); }

 private:
  enum class Outcome { reached, failed, ran_away };

  [[nodiscard]] std::vector<double> factors_at(double share) const;
  [[nodiscard]] NewtonReport solve(double from, double to, double tolerance);
  Outcome try_step(double to, bool may_snap);
  Outcome make_stable(double share);
  Outcome creep(double from, double to, double shift);
  void return_to_equilibrium();
  void evaluate_at(double share);
  [[nodiscard]] double tolerance_at(double share) const;

  const ModelData& model_;
  const Controls& controls_;
  RunControl& control_;
  Newton newton_;
  Equations& equations_;
  const DeviceAlgebra& algebra_;
  UnsetVector<Triple> last_equilibrium_;  // on the host
  ActuatorTrials::States actuators_at_equilibrium_;
  Triple* anchor_ = nullptr;
  bool met_negative_curvature_ = false;  // in this step
  bool in_contact_ = false;              // likewise
  bool was_easy_ = true;                 // likewise
  double softest_shift_;                 // 1/s^2: the squared frequency of a shear wave across the body

  const RampedIncrement* increment_ = nullptr;  // these two during `follow`
  State* state_ = nullptr;
};

}  // namespace tetfem::detail
