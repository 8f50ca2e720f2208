#pragma once

#include "solver/convergence.hpp"
#include "solver/engine.hpp"
#include "solver/run_control.hpp"
#include "tetfem/simulation.hpp"

namespace tetfem::detail {

/// Static equilibrium by adaptive dynamic relaxation: the time-step kernel, with a step of 1, a fictitious inertia for
/// each node, and damping that is critical for the slowest motion seen. It runs in windows of many iterations, and
/// adapts between them.
class Statics final : private StepSource {
 public:
  Statics(Engine& engine, const ModelData& model, RunControl& control);
  Statics(const Statics&) = delete;
  Statics& operator=(const Statics&) = delete;
  virtual ~Statics() = default;

  StepReport run();
  /// The engine's state was replaced.
  void restart();

  /// The share of the loads and prescribed displacements that acts now.
  [[nodiscard]] double load() const;

 private:
  [[nodiscard]] Status relax(Convergence& convergence);
  [[nodiscard]] int window_length() const;
  [[nodiscard]] bool is_trouble(const Tally& survey, int setbacks) const;
  Tally fit_inertia();
  Tally take_balance();
  void back_off(double saved_phase);
  void fit_damping(const Tally& balance);
  void quench();
  StepSpec next_step() override;
  [[nodiscard]] bool cancelled() const override { return control_.cancelled(); }

  Engine& engine_;
  Analysis analysis_;
  Vector gravity_;
  RunControl& control_;

  double phase_ = 0;     // along the ramp, 0 to 1
  double fastest_ramp_;  // phase per iteration
  double ramp_;
  double margin_;
  double damping_;  // per iteration
  Tally surveyed_{};
};

}  // namespace tetfem::detail
