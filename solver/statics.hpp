#pragma once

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

  /// The share of the loads and prescribed displacements that acts now.
  [[nodiscard]] double load() const;

 private:
  [[nodiscard]] Status relax();
  Tally fit_inertia();
  Tally take_balance();
  void back_off(double saved_phase);
  void fit_damping(const Tally& balance);
  [[nodiscard]] double residual_of(const Tally& balance, int window);
  [[nodiscard]] bool has_stalled();
  StepSpec next_step() override;
  [[nodiscard]] bool cancelled() const override { return control_.cancelled(); }

  Engine& engine_;
  Analysis analysis_;
  Vector gravity_;
  RunControl& control_;

  double phase_ = 0;  // along the ramp, 0 to 1
  double phase_per_step_;
  double margin_;
  double damping_;  // per iteration
  Tally surveyed_{};
  double peak_load_ = 0;
  double last_drift_ = 1;
  double residual_ = 1;
  double best_residual_ = 1;
  std::int64_t best_step_ = 0;
};

}  // namespace tetfem::detail
