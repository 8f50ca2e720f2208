#pragma once

#include <span>

#include "solver/model/model_data.hpp"

namespace tetfem::detail {

/// Checks the loads and gravity, and adds them and their curves to the model, after the supports'.
void assign_loads(ModelData& model);

/// Throws `SettingError` if a static load can find no equilibrium, because its body is free to fly off.
void check_loads_are_held(const ModelData& model, std::span<const std::int32_t> body_of_node);

}  // namespace tetfem::detail
