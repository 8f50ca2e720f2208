#pragma once

#include <map>

#include "meshing/domain.hpp"
#include "meshing/point_grid.hpp"

namespace tetfem::detail {

/// The outer faces that meet at a convex crease. A concave one has none, since the end of a slit joins its two sides.
[[nodiscard]] std::vector<SurfacePoint> convex_sides_at(const Domain& domain, const Vec& point);
/// Whether any two do.
[[nodiscard]] bool face_each_other(std::span<const SurfacePoint> some, std::span<const SurfacePoint> others);

/// Points of creases, which keep the surface's samples at a distance, though not across a gap.
class CreasePoints {
 public:
  CreasePoints(const Domain& domain, PointSet points);

  [[nodiscard]] const std::vector<Vec>& points() const { return points_.points(); }

  /// Whether one within `reach` cannot lie across a gap.
  [[nodiscard]] bool surely_crowd(const Vec& position, double reach) const;
  /// Those within `reach` that no gap parts from the sample.
  [[nodiscard]] std::vector<Vec> beside(const SurfacePoint& sample, double reach) const;

 private:
  PointSet points_;
  std::vector<std::vector<SurfacePoint>> sides_;
};

/// The nodes. For two that follow each other, `middles` gets the point of the crease that is halfway between them.
[[nodiscard]] PointSet sample_creases(const Domain& domain, std::map<NodePair, Vec>& middles);

}  // namespace tetfem::detail
