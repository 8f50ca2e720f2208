#pragma once

// The nodes that a mesh starts from: on creases, on the rest of the surface, and in a lattice inside.

#include <map>

#include "meshing/domain.hpp"
#include "meshing/point_grid.hpp"

namespace tetfem::detail {

struct Samples {
  std::vector<Vec> on_creases;
  /// For two of those that follow each other, the point of the crease that is halfway between them.
  std::map<NodePair, Vec> crease_middles;
  std::vector<SurfacePoint> on_surface;
  std::vector<Vec> inside;
  std::vector<int> inside_regions;
};

[[nodiscard]] Samples sample_domain(const Domain& domain);

}  // namespace tetfem::detail
