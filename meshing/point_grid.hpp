#pragma once

#include <cmath>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "mesh/csr.hpp"
#include "meshing/arithmetic.hpp"

namespace tetfem::detail {

/// Finds the items near a point. Coordinates must be within a million cells of the origin.
class PointGrid {
 public:
  explicit PointGrid(double cell) : cell_(cell) {}

  void add(const Vec& point, int item) {
    cells_[key_of(index_of(point.x), index_of(point.y), index_of(point.z))].push_back(item);
  }

  /// Whether `holds(item)` for any item within `reach`. It may also ask about some that are further away.
  template <class Test>
  bool any_near(const Vec& point, double reach, Test holds) const {  // NOLINT(modernize-use-nodiscard)
    for (std::int64_t k = index_of(point.z - reach); k <= index_of(point.z + reach); ++k) {
      for (std::int64_t j = index_of(point.y - reach); j <= index_of(point.y + reach); ++j) {
        for (std::int64_t i = index_of(point.x - reach); i <= index_of(point.x + reach); ++i) {
          const auto cell = cells_.find(key_of(i, j, k));
          if (cell != cells_.end() && std::ranges::any_of(cell->second, holds)) return true;
        }
      }
    }
    return false;
  }

 private:
  [[nodiscard]] std::int64_t index_of(double x) const { return static_cast<std::int64_t>(std::floor(x / cell_)); }
  [[nodiscard]] static std::int64_t key_of(std::int64_t i, std::int64_t j, std::int64_t k) {
    return (k * (1 << 21) + j) * (1 << 21) + i;
  }

  double cell_;
  std::unordered_map<std::int64_t, std::vector<int>> cells_;
};

/// Points, and whether any is near another.
class PointSet {
 public:
  int add(const Vec& point) {
    grid_.add(point, count_of(points_));
    points_.push_back(point);
    return count_of(points_) - 1;
  }

  /// Of the nearest within `reach`, or -1.
  [[nodiscard]] int index_near(const Vec& point, double reach) const {
    int nearest = -1;
    for_each_near(point, reach, [&](int index) {
      if (nearest < 0 || square_of(points_[index] - point) < square_of(points_[nearest] - point)) nearest = index;
    });
    return nearest;
  }
  [[nodiscard]] bool has_near(const Vec& point, double reach) const {
    return grid_.any_near(point, reach, [&](int index) { return square_of(points_[index] - point) < reach * reach; });
  }
  template <class Visit>
  void for_each_near(const Vec& point, double reach, Visit visit) const {
    grid_.any_near(point, reach, [&](int index) {
      if (square_of(points_[index] - point) < reach * reach) visit(index);
      return false;
    });
  }
  [[nodiscard]] const std::vector<Vec>& points() const { return points_; }

 private:
  std::vector<Vec> points_;
  PointGrid grid_{2};
};

}  // namespace tetfem::detail
