#pragma once

#include "solver/contact/tables.hpp"

namespace tetfem::detail {

/// Finds each tied node's host, for `tie_table`. Throws `SettingError`.
void add_ties(ModelData& model, std::span<const std::int32_t> body_of_node);

/// Per node, the lowest of the bodies that ties join to its own.
[[nodiscard]] std::vector<std::int32_t> tied_bodies(const ModelData& model, std::span<const std::int32_t> body_of_node);

}  // namespace tetfem::detail
