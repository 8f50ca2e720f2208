#pragma once

#include <map>
#include <vector>

#include "kernels/contact/data.hpp"
#include "solver/common/vectors.hpp"

namespace tetfem::detail {

/// The closed surface of a `mesh` tool. Neither the order of its triangles nor their winding matters.
class ToolSurface {
 public:
  /// `distances` tells the outside where the triangles are not all wound alike.
  ToolSurface(const TriangleMesh& surface, const DistanceGrid& distances);

  /// Lines for its long and sharp edges, and points about `spacing` apart wherever else it is convex. They lie
  /// `rounding` below it.
  [[nodiscard]] std::vector<ToolFeature> features(double spacing, double rounding) const;

  struct Moments {
    Vec centre;
    Matrix spread;  // the mean of r r^T about that
  };
  [[nodiscard]] Moments moments() const;

 private:
  using Corners = std::array<std::int32_t, 3>;

  [[nodiscard]] Vec normal_of(const Corners& triangle) const;

  std::vector<Vec> vertices_;       // rising, and with no repeats
  std::vector<Corners> triangles_;  // anticlockwise from outside
};

}  // namespace tetfem::detail
