#pragma once

#include <vector>

#include "mesh/bisection.hpp"
#include "solver/common/vectors.hpp"

namespace tetfem::detail {

/// A material point. Outside the tetrahedron some weights are negative.
struct PlaceInTet {
  Tet nodes;
  std::array<double, 4> weights;
};

[[nodiscard]] PlaceInTet place_in(const TetMesh& mesh, int tet, const Vec& point);

/// Finds the tetrahedron nearest to a point, in a tree of boxes. The mesh must be repaired, and outlive it.
class Locator {
 public:
  struct Found {
    int tet;
    double distance;  // 0 inside, m
  };

  explicit Locator(const TetMesh& mesh);

  [[nodiscard]] Found nearest(const Vec& point) const;

 private:
  [[nodiscard]] std::span<const PlacedItem> tets_of(int leaf) const;
  [[nodiscard]] double distance_to_tet(int tet, const Vec& point) const;
  void search(int branch, const Vec& point, Found& best) const;

  const TetMesh& mesh_;
  int leaves_;  // a power of two
  std::vector<PlacedItem> tets_;
  std::vector<Box> boxes_;  // branch b has the branches 2 b and 2 b + 1. The root is 1, and the leaves come last
};

}  // namespace tetfem::detail
