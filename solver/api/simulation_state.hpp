#pragma once

#include <utility>

#include "solver/analysis/measure.hpp"
#include "solver/analysis/run_control.hpp"
#include "solver/analysis/solver_choice.hpp"
#include "solver/api/access.hpp"
#include "solver/contact/crossing_monitor.hpp"
#include "solver/stresses/cut_results.hpp"

namespace tetfem::detail {

/// What a `Simulation` holds.
struct SimulationState {
  SimulationState(Model shared_model, const Options& options, const Tuning& tuning);

  /// `read` fills an array over all nodes. `out` may leave out those that were added.
  void read_nodal(std::span<Vector> out, const auto& read) const;
  /// `change` uses the cutter. Returns whether that had room.
  bool change_mesh(const auto& change);
  /// After each run, for the wrenches.
  StepReport finish(StepReport report);
  /// It watches for a surface that passes through itself.
  StepReport run_to(double fraction);
  StepReport advance(double seconds);
  void look_for_crossings(std::int64_t passes, bool is_due);
  /// The state has been replaced.
  void forget_way() {
    crossings.forget();
    passes_at_look = 0;
  }
  /// With the present active stresses.
  void set_active_stresses(DeformedMesh& deformed) const;
  // Over the tetrahedra and nodes of the model of the pieces.
  [[nodiscard]] std::vector<ElementResult> piece_results(CutResults& cut) const;
  [[nodiscard]] Stresses piece_stresses(CutResults& cut);
  /// Users may hold views of its `device_array`s.
  void hand_exports_to(SimulationState& next) const;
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
  Cutter cutter;
  std::unique_ptr<Procedure> procedure;
  PostProcessor post_processor;
  std::vector<Wrench> wrenches;
  std::int64_t steps_at_wrenches = 0;
  CrossingMonitor crossings;
  std::int64_t passes_at_look = 0;
  bool passed_through = false;
};

}  // namespace tetfem::detail
