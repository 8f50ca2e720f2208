#pragma once

#include "tetfem/model.hpp"

namespace tetfem::testing {

/// A random block on a base, with slivers and mixed materials, that is struck, poked or crushed with little or no
/// damping. The loads soon end, and it then rings.
[[nodiscard]] std::pair<TetMesh, Setup> rough_scene(unsigned seed);

}  // namespace tetfem::testing
