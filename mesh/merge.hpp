#pragma once

#include <cstdint>
#include <vector>

#include "tetfem/mesh.hpp"

namespace tetfem::detail {

/// Per node, the lowest node of its cluster: itself if it is alone or not `chosen`. A cluster is a chain of chosen
/// nodes, each nearer than `distance` (m, positive) to the next. Their coordinates must be finite.
[[nodiscard]] std::vector<std::int32_t> find_coincident_nodes(const std::vector<Vector>& nodes,
                                                              const std::vector<bool>& chosen, double distance);

}  // namespace tetfem::detail
