#pragma once

#include "tetfem/io.hpp"

namespace tetfem::detail {

/// Puts each mid-side node of the result's nodal fields half-way between its edge's ends.
void interpolate_midside_nodes(const MeshFile& mesh_file, Result& result);

}  // namespace tetfem::detail
