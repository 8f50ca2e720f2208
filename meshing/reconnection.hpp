#pragma once

// Every change of connectivity is one operation: the tetrahedra round a vertex, an edge or a face give way to a cone
// from one apex over their outer faces. That collapses the vertex, removes or splits the edge, or flips the face.

#include "meshing/working_mesh.hpp"

namespace tetfem::detail {

struct ReconnectionRules {
  double tolerance = 0.02;      // by how much faces may get further from the surface, in mesh sizes
  bool removes_fixed = false;   // whether a node of a crease may go
  bool smooths_to_try = false;  // tries operations that only pay once their nodes have been smoothed, which is slow
};

/// Makes the change at this tetrahedron that lowers the energy most, and returns the nodes that it affected, if any.
[[nodiscard]] std::vector<int> reconnect(const Domain& domain, WorkingMesh& mesh, int tet,
                                         const ReconnectionRules& rules);

}  // namespace tetfem::detail
