#pragma once

#include <utility>

#include "solver/analysis/measure.hpp"
#include "solver/analysis/run_control.hpp"
#include "solver/analysis/solver_choice.hpp"
#include "solver/api/access.hpp"

namespace tetfem::detail {

/// What a `Simulation` holds.
struct SimulationState {
  SimulationState(Model shared_model, const Options& options, const Tuning& tuning);

  /// `read` fills an array over all nodes. `out` may leave out those that were added.
  void read_nodal(std::span<Vector> out, const auto& read) const;
  /// After each run, for the wrenches.
  StepReport finish(const StepReport& report);
  void find_wrenches();
  /// As the engine last found them.
  void read_wrenches();

  Model owner;
  const ModelData& model;
  Options given_options;
  Target target;
  Controls controls;
  SolverChoice choice;
  std::unique_ptr<MixedPrecisionEngine> engine;
  RunControl control;
  std::unique_ptr<Procedure> procedure;
  PostProcessor post_processor;
  std::vector<Wrench> wrenches;
  std::int64_t steps_at_wrenches = 0;
};

}  // namespace tetfem::detail
