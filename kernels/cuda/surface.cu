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

}  // namespace

template <class Real>
void launch_surface_stages(const NodeFields<Real>& nodes, const Surface<Real>& surface, const LaunchContext& context) {
  run_surface_stages(nodes, surface, [&]<class Stage>(const Stage& stage) {
    launch("launching a surface kernel",
           {context.stream, blocks_for(stage.size(), block_size), block_size, 0, context.overlap_launches},
           run_stage<Stage>, stage);
  });
}

template void launch_surface_stages(const NodeFields<float>&, const Surface<float>&, const LaunchContext&);
template void launch_surface_stages(const NodeFields<double>&, const Surface<double>&, const LaunchContext&);

}  // namespace tetfem::detail
