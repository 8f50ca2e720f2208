#pragma once

#include "meshing/working_mesh.hpp"

namespace tetfem::detail {

/// Smooths and reconnects, keeping to the surface. Only where that leaves bad angles does it give up some of the shape.
void improve(const Domain& domain, WorkingMesh& mesh);

/// Removes the pieces that are too small to stand for anything, and hang on the rest by no face. Returns how many
/// are left.
int remove_crumbs(WorkingMesh& mesh);

}  // namespace tetfem::detail
