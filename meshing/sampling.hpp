#pragma once

// The nodes that a mesh starts from: on creases, on the rest of the surface, in a lattice inside, and just outside.

#include <map>

#include "meshing/crease_sampling.hpp"

namespace tetfem::detail {

/// From the surface, of the samples that are outside the solid, in mesh sizes.
inline constexpr double outside_distance = 0.9;

struct Samples {
  std::vector<Vec> on_creases;
  /// For two of those that follow each other, the point of the crease that is halfway between them.
  std::map<NodePair, Vec> crease_middles;
  std::vector<SurfacePoint> on_surface;
  std::vector<Vec> off_surface;
  std::vector<int> regions;  // of those
};

[[nodiscard]] Samples sample_domain(const Domain& domain);

}  // namespace tetfem::detail
