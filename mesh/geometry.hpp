#pragma once

#include <vector>

#include "tetfem/mesh.hpp"

namespace tetfem::detail {

/// Positive if the first three corners run anticlockwise, seen from the fourth.
[[nodiscard]] double signed_volume(const std::vector<Vector>& nodes, const Tet& tet);

[[nodiscard]] double longest_edge(const std::vector<Vector>& nodes, const Tet& tet);

/// Of the nodes for which `chosen` is true.
[[nodiscard]] Box bounds_of(const std::vector<Vector>& nodes, const std::vector<bool>& chosen);

/// Per node, whether any tetrahedron has it.
[[nodiscard]] std::vector<bool> used_nodes(const TetMesh& mesh);

[[nodiscard]] Vector centre_of(const Box& box);

}  // namespace tetfem::detail
