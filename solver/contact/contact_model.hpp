#pragma once

#include "solver/model/model_data.hpp"

namespace tetfem::detail {

/// Adds all that tools, `[contact]` and ties need to a model, after the force terms. Throws `SettingError`.
void prepare_contact(ModelData& model, std::span<const RestModuli> moduli, std::span<const std::int32_t> body_of_node);

}  // namespace tetfem::detail
