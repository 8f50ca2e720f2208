#pragma once

#include "meshing/sampling.hpp"
#include "meshing/working_mesh.hpp"

namespace tetfem::detail {

/// The Delaunay tetrahedra of the samples that lie in the solid, with more nodes wherever an edge crossed the surface.
[[nodiscard]] WorkingMesh conforming_mesh(const Domain& domain, Samples samples);

}  // namespace tetfem::detail
