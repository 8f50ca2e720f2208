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

/// The second half. `pairs` is a guess at how many are listed, and changes only the speed.
void launch_correction(const ContactData& data, const ContactCall& call, const LaunchContext& context, int pairs);

/// Any other job.
void launch_contact(const ContactData& data, const ContactCall& call, const LaunchContext& context);

template <class Real, bool loading>
void launch_transfer(const TransferStage<Real, loading>& stage, const LaunchContext& context);

void launch_row_sums(const Rows<double>& rows, double* totals, cudaStream_t stream);

/// Fixed, so that the order of the sums is the same on every GPU.
inline constexpr int reduction_blocks = 256;

struct ReductionRoom {
  Reduction of_blocks[reduction_blocks];
  unsigned arrivals;  // 0 between launches
};

/// In mapped host memory. The stamp is written last.
struct StampedReduction {
  Reduction reduction;
  std::uint64_t stamp;
};

struct WordCopy {
  std::uint64_t* to;
  const std::uint64_t* from;
  int words;
};

/// With no `total`, nothing is added up.
struct NodeSumsOut {
  ReductionRoom* room;
  StampedReduction* total;
  std::uint64_t stamp;
  WordCopy report;  // goes along
};

template <class Real>
void launch_node_task(const NodeFields<Real>& nodes, const NodeTask& task, const NodeSumsOut& out,
                      const LaunchContext& context);

/// From mapped memory. For a few kilobytes, a kernel starts sooner than the GPU's copy engine does.
void launch_copies_from_host(const WordCopy& first, const WordCopy& second, const LaunchContext& context);

/// As `launch_resident`.
[[nodiscard]] bool launch_resident_with_helpers(const Problem<float>& problem, const TermStages<float>& stages,
                                                const LaunchContext& context, ResidentLaunch& launch,
                                                const StepTable<float>& table, int steps);

}  // namespace tetfem::detail
