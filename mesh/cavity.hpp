#pragma once

#include <vector>

#include "mesh/surface.hpp"
#include "tetfem/mesh.hpp"

namespace tetfem::detail {

/// `outside` is any void that reaches infinity, so also an open cavity.
enum class PointPlace { cavity, solid, outside };

struct CavityWall {
  PointPlace place;
  std::vector<Triangle> faces;  // anticlockwise from the void; empty unless `place` is `cavity`
};

/// The faces of a repaired mesh that bound the closed void round `point`, with those of the islands that float in it.
/// Voids that meet only along edges or at nodes are separate. A point on a face is in the void beside it, and one where
/// voids meet is in the smallest.
[[nodiscard]] CavityWall find_cavity(const TetMesh& mesh, const Vector& point);

}  // namespace tetfem::detail
