#pragma once

#include "kernels/cutting/pool.hpp"

namespace tetfem::detail {

enum class InstructionSet { baseline, avx2, avx512 };

/// One thread's copy of a tile node.
template <class Real>
struct alignas(8 * sizeof(Real)) LocalNode {
  Vec4<Real> rest;  // w: nodal pressure
  Vec4<Real> displacement;
};

/// One thread's scratch memory: an entry for each node of the largest tile, and one more.
template <class Real>
struct TileScratch {
  LocalNode<Real>* nodes;
  Vec4<Real>* sums;
};

/// For the sparse factorisation. Matrices are stored by rows, and `a` is [rows][depth].
struct DenseKernels {
  static constexpr int multiple = 8;

  /// c = a b, where `columns` is a `multiple`.
  void (*multiply)(const double* a, int rows, int depth, const double* b, int columns, double* c);
  /// y[places] -= a x.
  void (*subtract_products)(const double* a, int rows, int depth, const double* x, const std::int32_t* places,
                            double* y);
  /// y -= a^T x[places].
  void (*subtract_rows)(const double* a, int rows, int depth, const double* x, const std::int32_t* places, double* y);
};

/// The CPU's passes, compiled for one instruction set. Every thread of a team must make the same call.
template <class Real>
struct CpuKernels {
  void (*run_pass)(const Problem<Real>&, const PassTask<Real>&, const TileScratch<Real>&);
  void (*run_pool_pass)(const Problem<Real>&, const CutPool<Real>&, const PassTask<Real>&);
  DenseKernels dense;
};

template <class Real, InstructionSet>
CpuKernels<Real> cpu_kernels();

/// The widest that both this CPU and this build have. Throws `SystemError` if they have none in common.
[[nodiscard]] InstructionSet best_instruction_set();

/// Throws `SystemError` if this CPU or this build lacks the instruction set.
template <class Real>
[[nodiscard]] CpuKernels<Real> kernels_for(InstructionSet instruction_set);

}  // namespace tetfem::detail
