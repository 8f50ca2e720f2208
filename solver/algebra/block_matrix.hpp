#pragma once

// Sparse matrices of 3 x 3 blocks, on the host.

#include "mesh/csr.hpp"
#include "solver/common/unset_vector.hpp"
#include "solver/common/vectors.hpp"

namespace tetfem::detail {

using Block3 = Mat3<double>;

[[nodiscard]] inline Block3 identity_times(double factor) { return {{factor, 0, 0}, {0, factor, 0}, {0, 0, factor}}; }

/// Of a symmetric block that is at least semidefinite. That of zeros is zeros.
[[nodiscard]] Block3 regularised_inverse(const Block3& block);

struct BlockMatrix {
  Csr pattern;  // each row's columns, rising
  UnsetVector<Block3> blocks{};
  int columns = 0;

  [[nodiscard]] int rows() const { return pattern.rows(); }
  /// It must be in the pattern.
  [[nodiscard]] std::size_t place_of(int row, int column) const {
    return pattern.offsets[row] + (std::ranges::lower_bound(pattern[row], column) - pattern[row].begin());
  }
};

[[nodiscard]] BlockMatrix zeros_in(Csr pattern, int columns);
[[nodiscard]] BlockMatrix transpose_of(const BlockMatrix& matrix);
[[nodiscard]] BlockMatrix product_of(const BlockMatrix& a, const BlockMatrix& b);

/// An estimate from above of the largest eigenvalue of D^-1 A.
[[nodiscard]] double jacobi_radius(const BlockMatrix& matrix, std::span<const Block3> inverse_diagonal);

}  // namespace tetfem::detail
