#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "tetfem/mesh_file.hpp"

namespace tetfem {

struct MeshingOptions {
  double size = 0;  ///< The edge length to aim for, m. 0 chooses one.
  bool quadratic =
      false;  ///< Gives every edge a node, for `Element::t10`. All nodes of a face then lie on the surface.
};

/// A segmentation. The centre of voxel (i, j, k) is at `origin + i steps[0] + j steps[1] + k steps[2]`, in metres.
struct LabelImage {
  std::array<std::int64_t, 3> shape{};
  std::vector<std::uint16_t> labels{};  ///< With i running fastest. 0 is empty.
  Vector origin{};
  std::array<Vector, 3> steps{};
};

// Both fill a shape with tetrahedra, and give the same mesh for the same input. The result's `warnings` tell of
// features that the size is too coarse for. They throw `InputError`. docs/meshing.md has the rules.

/// One closed surface gives a region for each of its solid shells, from the largest. Several give a region each, in
/// their order. Regions are numbered from 1.
[[nodiscard]] MeshFile mesh_surfaces(std::span<const TriangleMesh> surfaces, const MeshingOptions& options = {});

/// Each label becomes a region with that tag.
[[nodiscard]] MeshFile mesh_labels(const LabelImage& image, const MeshingOptions& options = {});

}  // namespace tetfem
