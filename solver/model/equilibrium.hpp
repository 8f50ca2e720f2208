#pragma once

#include <span>

#include "solver/model/model_data.hpp"

namespace tetfem::detail {

/// Throws `SettingError` if a static load can find no equilibrium, because its body is free to fly off.
void check_loads_are_held(const ModelData& model, std::span<const std::int32_t> body_of_node);

}  // namespace tetfem::detail
