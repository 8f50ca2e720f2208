#pragma once

// What the CUDA executor launches besides the passes.

#include "kernels/auxiliary.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/halo.hpp"
#include "kernels/node_tasks.hpp"
#include "kernels/terms/stages.hpp"

namespace tetfem::detail {

template <class Real>
void launch_surface_stages(const NodeFields<Real>& nodes, const Surface<Real>& surface, const StepInputs<Real>& step,
                           const LaunchContext& context);

template <class Real>
void launch_bound_stages(const NodeFields<Real>& nodes, const Surface<Real>& surface, const LaunchContext& context);

template <class Real>
void launch_auxiliary(const AuxiliaryKernel<Real>& kernel, const LaunchContext& context);

template <class Real, bool packing>
void launch_halo_stage(const HaloStage<Real, packing>& stage, const LaunchContext& context);

/// `values` is [rows][columns]. `sums` may be mapped host memory.
template <class Real>
void launch_row_sums(const Real* values, int rows, int columns, double* sums, cudaStream_t stream);

/// Fixed, so that the order of the sums is the same on every GPU.
inline constexpr int reduction_blocks = 256;

/// `partials` is device memory for `reduction_blocks`. The total goes to `result`, which may be mapped host memory.
/// If that is null, nothing is added up.
template <class Real>
void launch_node_task(const NodeFields<Real>& nodes, const NodeTask& task, Reduction* partials, Reduction* result,
                      cudaStream_t stream);

}  // namespace tetfem::detail
