#pragma once

#include <span>

#include "solver/model/model_data.hpp"

namespace tetfem::detail {

/// Checks the tools, adds their curves to the model after gravity's, and prepares the boundary for them.
void assign_tools(ModelData& model, std::span<const RestModuli> moduli);

/// With its grid in host memory.
template <class Real>
[[nodiscard]] ToolData<Real> tool_data(const ModelData& model, int index);

}  // namespace tetfem::detail
