#pragma once

// A tool as contact sees it. Its distances keep the solid's vertices out, and its points and lines keep the solid's
// faces and edges out.

#include "kernels/contact/data.hpp"
#include "solver/contact/distance_grid.hpp"

namespace tetfem::detail {

struct ToolGeometry {
  ToolBody body{};  // its grid has no values
  SampledDistances distances{};
  std::vector<ToolFeature> features{};
  double outer_radius = 0;
  double depth = 0;  // how far inside it a point can get, m
  MassProperties inertia{};
};

/// For a solid whose faces have about this `size`, m. Throws `SettingError`.
[[nodiscard]] ToolGeometry geometry_of(const Tool& tool, double size, const Setting& setting);

}  // namespace tetfem::detail
