#pragma once

// What the CUDA executor launches besides the passes.

#include "kernels/contact/transfer.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/export.hpp"
#include "kernels/halo.hpp"
#include "kernels/implicit/algebra.hpp"
#include "kernels/node_tasks.hpp"
#include "kernels/terms/stages.hpp"

namespace tetfem::detail {

/// With a communicator, the host waits for the reductions and adds up those of all ranks.
template <class Real>
void launch_stages(const TermStages<Real>& stages, const StepInputs<Real>& step, const LaunchContext& context,
                   Communicator* communicator);

template <class Real>
void launch_export(const ExportKernel<Real>& kernel, const LaunchContext& context);

void launch_algebra(const AlgebraKernel& kernel, const LaunchContext& context);

template <class Real, bool packing>
void launch_halo_stage(const HaloStage<Real, packing>& stage, const LaunchContext& context);

/// The first half of a time step's contact. It lets the next kernel start as soon as it has read the nodes. Unless it
/// `follows_step`, the kernel ahead of it leaves them alone, and it reads them meanwhile.
void launch_detection(const ContactData& data, const ContactCall& call, const LaunchContext& context,
                      bool follows_step);

/// Any other job.
void launch_contact(const ContactData& data, const ContactCall& call, const LaunchContext& context);

template <class Real, bool loading>
void launch_transfer(const TransferStage<Real, loading>& stage, const LaunchContext& context);

void launch_row_sums(const Rows<double>& rows, double* totals, cudaStream_t stream);

/// Fixed, so that the order of the sums is the same on every GPU.
inline constexpr int reduction_blocks = 256;

/// `partials` is device memory for `reduction_blocks`. The total goes to `result`, which may be mapped host memory.
/// If that is null, nothing is added up.
template <class Real>
void launch_node_task(const NodeFields<Real>& nodes, const NodeTask& task, Reduction* partials, Reduction* result,
                      cudaStream_t stream);

}  // namespace tetfem::detail
