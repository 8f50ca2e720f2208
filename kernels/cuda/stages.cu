#include <algorithm>
#include <bit>
#include <vector>

#include "gpu/launch.cuh"
#include "kernels/cuda/gpu_team.cuh"
#include "kernels/cuda/node_kernels.hpp"
#include "kernels/cuda/phase_launch.cuh"

namespace tetfem::detail {
namespace {

template <class Stage>
void launch_alone(const Stage& stage, const LaunchContext& context) {
  launch_phase(Phase<Stage>{stage}, context);
}

// Each row has `lanes` threads, a power of two within a warp.
template <class Kernel>
__global__ void __launch_bounds__(stage_block_size) multiply_rows(const __grid_constant__ Kernel kernel, int lanes) {
  wait_for_previous_kernel();
  const int row = blockIdx.x * (stage_block_size / lanes) + threadIdx.x / lanes;
  const int lane = threadIdx.x % lanes;
  Triple sum = row < kernel.size() ? kernel.matrix.row_times(row, kernel.x, lane, lanes) : Triple{};
  for (int apart = lanes / 2; apart > 0; apart /= 2) {
    sum = sum + Triple{__shfl_xor_sync(~0U, sum.x, apart), __shfl_xor_sync(~0U, sum.y, apart),
                       __shfl_xor_sync(~0U, sum.z, apart)};
  }
  if (row < kernel.size() && lane == 0) kernel.finish(row, sum);
}

template <class Kernel>
requires requires(Kernel kernel) { kernel.matrix; }
void launch_alone(const Kernel& kernel, const LaunchContext& context) {
  const int lanes =
      kernel.x == nullptr ? 1 : std::clamp<int>(std::bit_floor<unsigned>(kernel.matrix.mean_length / 2), 1, 32);
  launch("launching a sparse product",
         {context.stream, blocks_for(kernel.size(), stage_block_size / lanes), stage_block_size, 0,
          context.overlap_launches},
         multiply_rows<Kernel>, kernel, lanes);
}

constexpr int sum_threads = 1024;

__global__ void __launch_bounds__(sum_threads) sum_rows(Rows<double> rows, double* totals) {
  __shared__ double partials[sum_threads];
  sum_row_on_block(rows, blockIdx.x, partials, totals);
}

// See `run_stages`.
struct StagesOnStream {
  const LaunchContext& context;
  Communicator* communicator;

  template <class Stages>
  void phase(const Stages& stages) const {
    launch_phase(stages, context);
  }

  template <class Real>
  void finish(ActuatorStage<Real> stage, const StepInputs<Real>& step) const {
    if (!stage.across_ranks) return;
    sum_over_ranks(stage.totals, stage.fields.count);
    stage.in.step = step;
    launch_alone(ActuatorFinish<Real>{stage}, context);
  }
  void reduce(const Rows<double>& rows, double* sums) const {
    launch_row_sums(rows, sums, context.stream);
    sum_over_ranks(sums, rows.count);
  }
  void sum_over_ranks(double* sums, int count) const {
    if (communicator == nullptr) return;
    std::vector<double> on_host(count);
    copy_and_wait(on_host.data(), sums, count * sizeof(double), context.stream);
    communicator->sum(on_host);
    copy_and_wait(sums, on_host.data(), count * sizeof(double), context.stream);
  }
};

}  // namespace

template <class Real>
void launch_stages(const TermStages<Real>& stages, const StepInputs<Real>& step, const LaunchContext& context,
                   Communicator* communicator) {
  run_stages(stages, step, StagesOnStream{context, communicator});
}

template <class Real>
void launch_export(const ExportKernel<Real>& kernel, const LaunchContext& context) {
  launch_alone(kernel, context);
}

template <class Real, bool loading>
void launch_transfer(const TransferStage<Real, loading>& stage, const LaunchContext& context) {
  launch_alone(stage, context);
}

void launch_algebra(const AlgebraKernel& kernel, const LaunchContext& context) {
  std::visit([&](const auto& chosen) { launch_alone(chosen, context); }, kernel);
}

template <class Real, bool packing>
void launch_halo_stage(const HaloStage<Real, packing>& stage, const LaunchContext& context) {
  launch_alone(stage, context);
}

void launch_row_sums(const Rows<double>& rows, double* totals, cudaStream_t stream) {
  launch("launching a force term's sums", {stream, static_cast<unsigned>(rows.count), sum_threads}, sum_rows, rows,
         totals);
}

#define TETFEM_INSTANTIATE(Real)                                                                                      \
  template void launch_stages(const TermStages<Real>&, const StepInputs<Real>&, const LaunchContext&, Communicator*); \
  template void launch_export(const ExportKernel<Real>&, const LaunchContext&);                                       \
  template void launch_halo_stage(const HaloStage<Real, true>&, const LaunchContext&);                                \
  template void launch_halo_stage(const HaloStage<Real, false>&, const LaunchContext&);                               \
  template void launch_transfer(const TransferStage<Real, true>&, const LaunchContext&);                              \
  template void launch_transfer(const TransferStage<Real, false>&, const LaunchContext&);
TETFEM_INSTANTIATE(float)
TETFEM_INSTANTIATE(double)

}  // namespace tetfem::detail
