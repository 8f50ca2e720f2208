#pragma once

// What the C API's opaque types hold.

#include <atomic>
#include <functional>
#include <map>
#include <memory>

#include "tetfem/selection.hpp"
#include "tetfem/simulation.hpp"
#include "tetfem/tetfem.h"

namespace tetfem::capi {

/// Shared by a simulation's handle and its loop, so that either may be destroyed first.
struct SharedSimulation {
  SharedSimulation(const Model& model, const Options& options) : simulation(model, options) {}

  Simulation simulation;
  const std::string fallback_reason = simulation.fallback_reason();  // the simulation's own ends with its materials
  StepReport last_report;
  CutRecord cuts;
  std::atomic<bool> in_loop = false;
};

/// Throws `InputError` while a loop runs it, except in the loop's callback.
Simulation& simulation_of(const tetfem_simulation* handle);

}  // namespace tetfem::capi

struct tetfem_setup {
  tetfem::MeshFile file;
  tetfem::Setup setup{.materials = {}};
  /// A scene has one that names the lines of its file in errors.
  std::function<tetfem::Model(tetfem::TetMesh, tetfem::Setup)> build = tetfem::Model::build;
  /// By the name of a list of the set-up, and an index into it.
  std::map<std::pair<std::string, std::size_t>, tetfem::Selector> selectors{};
};

namespace tetfem::capi {

[[nodiscard]] tetfem_setup* setup_of_meshed(MeshFile file, bool quadratic);

}  // namespace tetfem::capi

struct tetfem_model {
  tetfem::Model model;
};

struct tetfem_simulation {
  std::shared_ptr<tetfem::capi::SharedSimulation> shared;
  bool of_callback = false;  // it works while the loop runs
};

struct tetfem_state {
  tetfem::State state;
};
