#pragma once

#include "meshing/shells.hpp"
#include "meshing/triangle_tree.hpp"

namespace tetfem::detail {

/// Tells which shells enclose a point, by the parity of a ray's crossings.
class Enclosures {
 public:
  /// Its coordinates count from `origin`, in units of `size`.
  Enclosures(const Shells& shells, const Vec& origin, double size);

  [[nodiscard]] const TriangleTree& tree() const { return tree_; }
  [[nodiscard]] const std::array<int, 2>& shells_of_facet(int facet) const { return shells_of_facet_[facet]; }
  /// Rising.
  [[nodiscard]] std::vector<int> shells_around(const Vec& point) const;

 private:
  std::vector<std::array<int, 2>> shells_of_facet_;
  TriangleTree tree_;
};

/// A point of the surface between two regions.
struct SurfacePoint {
  Vec position;
  Vec normal;                  // from the first region to the second
  std::array<int, 2> regions;  // rising

  /// False for the two sides of a thin wall, a thin layer or a narrow gap.
  [[nodiscard]] bool is_on_sheet_of(const SurfacePoint& other) const {
    return regions == other.regions && dot(normal, other.normal) > -0.3;
  }
  /// Over empty space, as the two sides of a slit do.
  [[nodiscard]] bool faces(const SurfacePoint& other) const {
    return regions[0] == 0 && other.regions[0] == 0 && dot(normal, other.normal) < -0.7 &&
           dot(normal - other.normal, position - other.position) > 0;
  }
};

using Polyline = std::vector<Vec>;

/// The shape as the mesher asks about it. Lengths are in units of the mesh size, from the low corner of its box.
class Domain {
 public:
  Domain(const Shells& shells, const Box& bounds, double size);

  [[nodiscard]] const TriangleTree& surface() const { return enclosures_.tree(); }
  [[nodiscard]] const std::array<int, 2>& shells_of_facet(int facet) const {
    return enclosures_.shells_of_facet(facet);
  }
  [[nodiscard]] const Vec& extent() const { return extent_; }
  /// From corner to corner, or closed, and the longest first.
  [[nodiscard]] const std::vector<Polyline>& creases() const { return creases_; }
  [[nodiscard]] Vec in_metres(const Vec& point) const { return origin_ + size_ * point; }

  /// 0 is empty.
  [[nodiscard]] int region_at(const Vec& point) const;
  /// Of length 1, or 0 for a triangle with no area.
  [[nodiscard]] Vec normal_of(int facet) const;
  /// Nothing if the triangle has the same region on both sides there, as where shells overlap.
  [[nodiscard]] std::optional<SurfacePoint> surface_point(const Vec& position, int facet) const;
  /// At most `reach`.
  [[nodiscard]] double distance_to_surface(const Vec& point, double reach) const;

 private:
  Vec origin_;
  double size_;
  Vec extent_;
  std::vector<Shell> shells_;
  Enclosures enclosures_;
  std::vector<Polyline> creases_;
};

}  // namespace tetfem::detail
