#pragma once

#include <optional>

#include "solver/analysis/convergence.hpp"
#include "solver/analysis/load_path.hpp"
#include "solver/analysis/load_stepping.hpp"
#include "solver/analysis/procedure.hpp"
#include "solver/analysis/run_control.hpp"
#include "solver/analysis/solver_choice.hpp"
#include "solver/analysis/stability_trial.hpp"

namespace tetfem::detail {

/// Static equilibrium by adaptive dynamic relaxation: the time-step kernel, with a step of 1, a fictitious inertia for
/// each node, and damping that is critical for the slowest motion seen. It runs in windows of many iterations, and
/// adapts, or is cancelled, between them. Each call follows the curves to its goal, in increments. `LoadStepping` may
/// take an increment instead, and each hands over to the other where it does badly.
class Statics final : public Procedure, private StepSource {
 public:
  Statics(MixedPrecisionEngine& engine, const ModelData& model, Controls& controls, RunControl& control,
          const SolverChoice& choice, Cutter& cutter);

  StepReport run_to(double fraction) override;
  StepReport advance(double seconds) override;
  void restart() override;
  void end_cut() override { restart(); }
  void note_new_materials(std::span<const Vector> /*velocities*/, const Vec& /*before*/) override { restart(); }
  [[nodiscard]] Newton* newton() override;
  [[nodiscard]] double time() const override;
  [[nodiscard]] TimeState time_state() const override;
  [[nodiscard]] Ramp factor(int control) const override;
  void store(Records& records) override;
  void check(const RecordReader& reader) const override;
  void load(const RecordReader& reader) override;

 private:
  static constexpr int shortest_window = 32;
  static constexpr double first_damping = 0.05;
  static constexpr double least_damping = 1e-6;

  /// All that carries over from one window to the next.
  struct State {
    double start_time = 0;  // of the ramp
    double goal_time = -1;
    double phase = 0;         // along the ramp, 0 to 1
    double fastest_ramp = 0;  // phase per iteration
    double ramp = 0;
    double margin = 0;
    double fitted_margin = 1;  // that the inertia now has
    double damping = 0;        // per iteration
    double inverted_elements = 0;
    std::int64_t iterations = 0;
    bool under_way = false;
    std::int64_t first_iteration = 0;  // of the solve under way
    std::int64_t cutbacks = 0;         // in a row
    bool is_on_the_way = false;        // see `Increment`
    bool implicit = false;             // the solver that is at work
    bool handed_over = false;          // in this increment
    double equilibrium_residual = 0;   // while its stability is tried
    Convergence convergence;
    LoadStepping::State newton;
    std::vector<double> from, to;  // the controls' factors at the ramp's ends

    /// See records.hpp.
    void list(const auto& record);
  };

  struct Shape {
    std::vector<Vector> displacements;
    double phase;
    std::vector<double> actuators{};  // their state, which has the multipliers
  };

  /// Progress is shown from the time `origin` to `end`.
  StepReport solve(double goal, double origin, double end);
  StepReport follow_path(double goal, bool steered, double origin, double end);
  StepReport find_equilibrium(double origin, double end);
  [[nodiscard]] bool cuts_on_the_way();
  void aim_at(const Increment& increment);
  [[nodiscard]] Convergence make_convergence(bool on_the_way, bool is_loaded) const;
  [[nodiscard]] bool has_loads() const;
  [[nodiscard]] bool has_settled();
  void go_on_in_double();
  [[nodiscard]] Status relax(double origin, double end);
  [[nodiscard]] bool has_settled_for_good();
  [[nodiscard]] bool hands_over(Status status);
  [[nodiscard]] Status step_loads(double origin, double end);
  [[nodiscard]] double time_at(double share_of_ramp) const;
  [[nodiscard]] int window_length() const;
  [[nodiscard]] bool is_trouble(const Reduction& check) const;
  [[nodiscard]] bool needs_more_inertia(const Reduction& balance) const;
  [[nodiscard]] bool is_noise(const Movement& movement) const;
  [[nodiscard]] bool begins_inverting(const Reduction& check) const;
  Reduction iterate(int count);
  Reduction fit_inertia();
  Reduction fit_inertia_to(double margin);
  Reduction take_balance();
  void back_off(double saved_phase);
  [[nodiscard]] Shape present_shape(double phase);
  [[nodiscard]] std::int64_t iterations_left() const;
  void return_to(const Shape& shape);
  void fit_damping(const Reduction& balance);
  void damp_noise();
  void move_to(double phase);
  [[nodiscard]] State read_state(const RecordReader& reader) const;
  StepSpec next_step() override;
  [[nodiscard]] bool cancelled() const override { return false; }

  MixedPrecisionEngine& engine_;
  const ModelData& model_;
  Controls& controls_;
  RunControl& control_;
  Cutter& cutter_;

  SolverChoice choice_;
  State state_;
  StabilityTrial trial_;
  LinearSolver::Memory memory_;                // between calls
  std::optional<LoadStepping> load_stepping_;  // from when it is first needed
  std::vector<double> factors_;                // of the controls
  std::vector<double> before_;                 // see `StepSpec`
  std::optional<Shape> last_whole_;            // from before elements first inverted: what a diverged solve leaves
  std::optional<Shape> last_equilibrium_;      // from which Newton's method handed over to relaxation
};

}  // namespace tetfem::detail
