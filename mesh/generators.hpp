#pragma once

#include <array>

#include "tetfem/mesh.hpp"

namespace tetfem::detail {

/// A box from the origin to `size`, with six tetrahedra a cell. Nodes are moved at random by up to `jitter` cell
/// widths along each axis (0.15 keeps every element well shaped), but never off the box's sides.
[[nodiscard]] TetMesh make_box(const std::array<int, 3>& cells, const Vector& size, double jitter = 0,
                               unsigned seed = 1);

}  // namespace tetfem::detail
