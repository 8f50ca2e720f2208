#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "tetfem/model.hpp"

namespace tetfem::detail {

/// A hash for each part of the problem that is not empty: mesh, materials, supports, loads, tools and analysis.
/// Saved checkpoints hold these, so the form in docs/checkpoints.md never changes. A new setting must add nothing
/// while it has the value that leaves the problem as it was.
[[nodiscard]] std::map<std::string, std::uint64_t> fingerprints_of(const Model& model);

}  // namespace tetfem::detail
