#pragma once

// Checks of what a program changes between calls. They throw `InputError`, and otherwise allocate nothing.

#include "solver/model/model_data.hpp"

namespace tetfem::detail {

void require_pose(const Pose& pose);
void require_driven(const Tool& tool);

struct LoadCommand {
  int control;
  Vector value;
};

/// The arguments of `Simulation::set_load`, understood.
[[nodiscard]] LoadCommand command_for_load(const ModelData& model, std::string_view key, std::span<const double> value);

}  // namespace tetfem::detail
