#pragma once

// The dense products of the sparse factorisation; see `DenseKernels`. Included once per instruction set.

#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/pack.hpp"

namespace tetfem::detail {
namespace {

using Doubles = Pack<double>::Lanes;
inline constexpr int doubles = Pack<double>::width;

TETFEM_INLINE Doubles doubles_at(const double* from) {
  Doubles lanes;
  __builtin_memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

template <int rows, int packs>
TETFEM_INLINE void multiply_block(const double* a, int depth, const double* b, int columns, double* c) {
  Doubles sums[rows][packs]{};
  for (std::ptrdiff_t k = 0; k < depth; ++k) {
    TETFEM_UNROLL
    for (std::ptrdiff_t i = 0; i < rows; ++i) {
      TETFEM_UNROLL
      for (std::ptrdiff_t j = 0; j < packs; ++j)
        sums[i][j] += a[i * depth + k] * doubles_at(b + k * columns + j * doubles);
    }
  }
  TETFEM_UNROLL
  for (std::ptrdiff_t i = 0; i < rows; ++i) {
    TETFEM_UNROLL
    for (std::ptrdiff_t j = 0; j < packs; ++j)
      __builtin_memcpy(c + i * columns + j * doubles, &sums[i][j], sizeof(Doubles));
  }
}

template <int rows>
TETFEM_INLINE void multiply_rows(const double* a, int depth, const double* b, int columns, double* c) {
  int column = 0;
  for (; column + 2 * doubles <= columns; column += 2 * doubles)
    multiply_block<rows, 2>(a, depth, b + column, columns, c + column);
  if (column < columns) multiply_block<rows, 1>(a, depth, b + column, columns, c + column);
}

void multiply_dense(const double* a, int rows, int depth, const double* b, int columns, double* c) {
  std::ptrdiff_t row = 0;
  for (; row + 6 <= rows; row += 6) multiply_rows<6>(a + row * depth, depth, b, columns, c + row * columns);
  for (; row + 3 <= rows; row += 3) multiply_rows<3>(a + row * depth, depth, b, columns, c + row * columns);
  for (; row < rows; ++row) multiply_rows<1>(a + row * depth, depth, b, columns, c + row * columns);
}

void subtract_products(const double* a, int rows, int depth, const double* x, const std::int32_t* places, double* y) {
  for (int row = 0; row < rows; ++row, a += depth) {
    Doubles sums{};
    int k = 0;
    for (; k + doubles <= depth; k += doubles) sums += doubles_at(a + k) * doubles_at(x + k);
    double sum = 0;
    for (; k < depth; ++k) sum += a[k] * x[k];
    for (int lane = 0; lane < doubles; ++lane) sum += sums[lane];
    y[places[row]] -= sum;
  }
}

void subtract_rows(const double* a, int rows, int depth, const double* x, const std::int32_t* places, double* y) {
  for (int row = 0; row < rows; ++row, a += depth) {
    const double factor = x[places[row]];
    int k = 0;
    for (; k + doubles <= depth; k += doubles) {
      const Doubles left = doubles_at(y + k) - factor * doubles_at(a + k);
      __builtin_memcpy(y + k, &left, sizeof left);
    }
    for (; k < depth; ++k) y[k] -= factor * a[k];
  }
}

}  // namespace
}  // namespace tetfem::detail
