#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "solver/common/vectors.hpp"

namespace tetfem::detail {

/// A Delaunay tetrahedralisation, by the method of Bowyer and Watson. Points are rounded to a grid of 2^20 cells along
/// the box, on which its tests are exact.
class Delaunay {
 public:
  /// For points from 0 to `extent` along each axis.
  explicit Delaunay(double extent);

  /// They are numbered in their order, after the earlier ones. One that repeats another stays unused.
  void insert(std::span<const Vec> points);
  /// Positively oriented.
  [[nodiscard]] std::vector<Tet> tets() const;

 private:
  using GridPoint = std::array<std::int64_t, 3>;
  static constexpr int outer_points = 4;  // of a tetrahedron round the box

  struct Cell {
    Tet corners;                    // the first is -1 in a free cell
    std::array<int, 4> neighbours;  // opposite each corner
  };

  void insert_one(int point);
  [[nodiscard]] int locate(int point) const;
  [[nodiscard]] bool is_in_sphere(int cell, int point) const;
  void fill_cavity(int point);

  double scale_;
  std::vector<GridPoint> points_;
  std::vector<Cell> cells_;
  std::vector<int> free_cells_;
  int last_cell_ = 0;

  // Of the present insertion.
  std::vector<int> marks_;  // per cell: twice the point that last tested it, and 1 more if that is in its sphere
  std::vector<int> cavity_;
  std::vector<std::array<int, 2>> rim_;  // a cell of the cavity, and the corner opposite its face
};

}  // namespace tetfem::detail
