#pragma once

#include "meshing/shells.hpp"

namespace tetfem::detail {

/// A shell for each label, with no triangles, as the voxels give them. Throws `InputError` for an image that is
/// malformed, empty or no segmentation.
[[nodiscard]] std::vector<Shell> measure_labels(const LabelImage& image);

/// The smoothest surfaces that keep the voxels' centres on their own sides. `size` is that of the mesh, in m.
[[nodiscard]] Shells shells_of(const LabelImage& image, std::vector<Shell> labels, double size);

}  // namespace tetfem::detail
