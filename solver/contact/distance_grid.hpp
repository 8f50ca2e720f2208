#pragma once

#include <vector>

#include "kernels/contact/distance.hpp"
#include "solver/common/setting.hpp"

namespace tetfem::detail {

/// The contents of a `DistanceGrid`.
struct SampledDistances {
  std::vector<float> values;
  std::array<int, 3> points{};
  Vec low{};
  double spacing = 0;
};

/// Signed distances to a closed surface, wound either way, with `resolution` cells along its longest side and a margin
/// of two. Throws `SettingError`.
[[nodiscard]] SampledDistances sample_distances(const TriangleMesh& surface, int resolution, const Setting& setting);

}  // namespace tetfem::detail
