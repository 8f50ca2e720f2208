#pragma once

#include "solver/engine.hpp"
#include "tetfem/simulation.hpp"

namespace tetfem::detail {

/// The way into the public classes for the library itself, its tests and its benchmarks.
struct Access {
  [[nodiscard]] static const ModelData& data(const Model& model) { return *model.data_; }
  [[nodiscard]] static Simulation simulation(const Model& model, const Options& options, const Tuning& tuning);
  [[nodiscard]] static Engine& engine(Simulation& simulation);
};

}  // namespace tetfem::detail
