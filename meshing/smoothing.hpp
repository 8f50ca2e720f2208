#pragma once

#include "meshing/working_mesh.hpp"

namespace tetfem::detail {

[[nodiscard]] double energy_of_tets(const WorkingMesh& mesh, std::span<const int> tets);

/// Moves a node by one step of Newton's method, as its freedom allows, to lower the energy of its star. Returns how
/// far.
double smooth_node(const Domain& domain, WorkingMesh& mesh, int node);

/// The same, by at most `reach`, whatever its freedom.
void release_node(WorkingMesh& mesh, int node, double reach);

/// Moves a node by about `reach` at most, whatever its freedom, to mend the worst angle of its star. The least energy
/// need not have good angles.
void widen_angles(WorkingMesh& mesh, int node, double reach);

/// Smooths the `active` nodes on all threads, with the same result for any number of them. Those that have hardly
/// moved, nor had a neighbour move, are then no longer active.
void smooth_nodes(const Domain& domain, WorkingMesh& mesh, std::vector<char>& active);

}  // namespace tetfem::detail
