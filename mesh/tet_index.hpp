#pragma once

#include <vector>

#include "mesh/csr.hpp"

namespace tetfem::detail {

/// Finds tetrahedra by their nodes, in any order. The mesh must outlive it, unchanged.
class TetIndex {
 public:
  explicit TetIndex(const TetMesh& mesh);

  /// The first with these nodes. There must be one.
  [[nodiscard]] int find(const Tet& nodes) const;
  /// Per tetrahedron, 1 if an earlier one has the same nodes.
  [[nodiscard]] std::vector<char> repeats() const;

 private:
  [[nodiscard]] Tet key_of(int tet) const;

  const TetMesh& mesh_;
  Csr by_lowest_node_;  // each row in the order of the keys
};

}  // namespace tetfem::detail
