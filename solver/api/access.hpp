#pragma once

#include "solver/analysis/procedure.hpp"
#include "solver/common/records.hpp"
#include "tetfem/simulation.hpp"

namespace tetfem::detail {

/// The way into the public classes for the library itself, its tests and its benchmarks.
struct Access {
  [[nodiscard]] static const ModelData& data(const Model& model) { return *model.data_; }
  [[nodiscard]] static Model model(ModelData data) { return Model(std::make_shared<const ModelData>(std::move(data))); }
  [[nodiscard]] static Simulation simulation(const Model& model, const Options& options, const Tuning& tuning);
  [[nodiscard]] static MixedPrecisionEngine& engine(Simulation& simulation);
  [[nodiscard]] static Cutter& cutter(Simulation& simulation);
  [[nodiscard]] static Procedure& procedure(Simulation& simulation);
  /// The first half of `Simulation::advance`, after which the wrenches are known. `Procedure::catch_up` is the second.
  static StepReport advance(Simulation& simulation, double seconds);
  /// Takes a force pass in dynamics, and allocates nothing. `factors` is room for a number for each control.
  static void read_actuators(Simulation& simulation, std::span<double> factors, std::span<ActuatorReading> out);
  /// Takes back a cancel or pause that no run has met.
  static void withdraw_stop(Simulation& simulation);
  [[nodiscard]] static const StateData& data(const State& state) { return *state.data_; }
  [[nodiscard]] static State state(StateData data) { return State(std::make_shared<const StateData>(std::move(data))); }
};

}  // namespace tetfem::detail
