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

/// For a support that is to be moved, and that perhaps `turns`.
void require_movable(const Support& support, bool turns);
[[nodiscard]] int control_of_load(const ModelData& model, std::string_view key);
[[nodiscard]] double lowest_value_of(std::string_view key);
void require_possible(std::string_view key, double value);

}  // namespace tetfem::detail
