#include "gpu/launch.cuh"
#include "kernels/cuda/node_kernels.hpp"

namespace tetfem::detail {
namespace {

constexpr int block_size = 128;

template <class Stage>
__global__ void __launch_bounds__(block_size) run_stage(const __grid_constant__ Stage stage) {
  wait_for_previous_kernel();
  const int index = blockIdx.x * block_size + threadIdx.x;
  if (index < stage.size()) stage(index);
}

struct LaunchStage {
  const LaunchContext& context;

  template <class Stage>
  void operator()(const Stage& stage) const {
    if (stage.size() == 0) return;  // in a part with no surface
    launch("launching a surface kernel",
           {context.stream, blocks_for(stage.size(), block_size), block_size, 0, context.overlap_launches},
           run_stage<Stage>, stage);
  }
};

constexpr int sum_threads = 1024;

// A block takes a row, and adds it up in a fixed tree.
template <class Real>
__global__ void __launch_bounds__(sum_threads) sum_rows(const Real* values, int columns, double* sums) {
  __shared__ double partials[sum_threads];
  const Real* row = values + std::ptrdiff_t{columns} * blockIdx.x;
  double own = 0;
#pragma unroll 8
  for (int column = threadIdx.x; column < columns; column += sum_threads) own += row[column];
  partials[threadIdx.x] = own;
  for (int half = sum_threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partials[threadIdx.x] += partials[threadIdx.x + half];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partials[0];
}

}  // namespace

template <class Real>
void launch_surface_stages(const NodeFields<Real>& nodes, const Surface<Real>& surface, const StepInputs<Real>& step,
                           const LaunchContext& context) {
  run_surface_stages(nodes, surface, step, LaunchStage{context});
}

template <class Real>
void launch_bound_stages(const NodeFields<Real>& nodes, const Surface<Real>& surface, const LaunchContext& context) {
  run_bound_stages(nodes, surface, LaunchStage{context});
}

template <class Real>
void launch_auxiliary(const AuxiliaryKernel<Real>& kernel, const LaunchContext& context) {
  std::visit(LaunchStage{context}, kernel);
}

template <class Real, bool packing>
void launch_halo_stage(const HaloStage<Real, packing>& stage, const LaunchContext& context) {
  LaunchStage{context}(stage);
}

template <class Real>
void launch_row_sums(const Real* values, int rows, int columns, double* sums, cudaStream_t stream) {
  launch("launching a sum over the surface", {stream, static_cast<unsigned>(rows), sum_threads}, sum_rows<Real>, values,
         columns, sums);
}

template void launch_surface_stages(const NodeFields<float>&, const Surface<float>&, const StepInputs<float>&,
                                    const LaunchContext&);
template void launch_bound_stages(const NodeFields<float>&, const Surface<float>&, const LaunchContext&);
template void launch_auxiliary(const AuxiliaryKernel<float>&, const LaunchContext&);
template void launch_halo_stage(const HaloStage<float, true>&, const LaunchContext&);
template void launch_halo_stage(const HaloStage<float, false>&, const LaunchContext&);
template void launch_row_sums(const float*, int, int, double*, cudaStream_t);
template void launch_surface_stages(const NodeFields<double>&, const Surface<double>&, const StepInputs<double>&,
                                    const LaunchContext&);
template void launch_bound_stages(const NodeFields<double>&, const Surface<double>&, const LaunchContext&);
template void launch_auxiliary(const AuxiliaryKernel<double>&, const LaunchContext&);
template void launch_halo_stage(const HaloStage<double, true>&, const LaunchContext&);
template void launch_halo_stage(const HaloStage<double, false>&, const LaunchContext&);
template void launch_row_sums(const double*, int, int, double*, cudaStream_t);

}  // namespace tetfem::detail
