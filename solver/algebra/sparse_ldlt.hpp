#pragma once

#include "kernels/cpu/kernels.hpp"
#include "solver/algebra/supernodes.hpp"

namespace tetfem::detail {

/// A sparse symmetric matrix, and then its factors L D L^T. It does not pivot, which suits matrices that are definite
/// but for a definite block of the other sign. Its bits do not depend on the count of threads.
class SparseLdlt {
 public:
  SparseLdlt(Supernodes shape, InstructionSet instruction_set);

  [[nodiscard]] const Supernodes& shape() const { return shape_; }
  [[nodiscard]] int unknowns() const { return count_of(shape_.of_unknown); }

  /// Makes it a matrix of zeros.
  void clear();
  /// A corner of the matrix on or below its diagonal, which runs through the unknowns of two vertices.
  struct Block {
    double* first;
    std::ptrdiff_t stride;

    [[nodiscard]] double& at(int row, int column) const { return first[row * stride + column]; }
  };
  /// From the first unknowns of the vertices.
  [[nodiscard]] Block block_at(int row, int column);

  /// Returns the count of negative pivots, or -1 if one is zero or not finite.
  [[nodiscard]] int factorise();
  void solve(std::span<double> values) const;

 private:
  struct Workspace;

  [[nodiscard]] const double* row_of(int supernode, int row) const;
  [[nodiscard]] double* row_of(int supernode, int row);
  void update_rows(int target, int first, int end, Workspace& room);
  void factorise_diagonal(int supernode);
  void scale_rows(int supernode, int first, int end, Workspace& room);

  Supernodes shape_;
  DenseKernels dense_;
  std::vector<double> entries_;  // a diagonal block of L is stored as its inverse
  std::vector<double> pivots_;
};

}  // namespace tetfem::detail
