#include <algorithm>

#include "gpu/launch.cuh"
#include "kernels/cuda/node_kernels.hpp"

namespace tetfem::detail {
namespace {

constexpr int block_size = 256;
static_assert(reduction_blocks <= block_size);

// A fixed tree. Every thread of the block calls it.
__device__ void write_block_total(Reduction own, Reduction* total) {
  __shared__ Reduction upper[block_size / 2];
  for (int half = block_size / 2; half > 0; half /= 2) {
    if (threadIdx.x >= half && threadIdx.x < 2 * half) upper[threadIdx.x - half] = own;
    __syncthreads();
    if (threadIdx.x < half) own = merge(own, upper[threadIdx.x]);
    __syncthreads();
  }
  if (threadIdx.x == 0) *total = own;
}

template <class Real>
__global__ void __launch_bounds__(block_size) visit_nodes(NodeFields<Real> nodes, NodeTask task, Reduction* totals) {
  Reduction reduction{};
  for (int node = blockIdx.x * block_size + threadIdx.x; node < nodes.count; node += gridDim.x * block_size) {
    visit_node(task, nodes, node, reduction);
  }
  if (totals != nullptr) write_block_total(reduction, totals + blockIdx.x);
}

__global__ void __launch_bounds__(block_size) merge_reductions(const Reduction* partials, int count, Reduction* total) {
  write_block_total(threadIdx.x < count ? partials[threadIdx.x] : Reduction{}, total);
}

}  // namespace

bool launches_can_overlap() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, merge_reductions), "loading the kernels for this GPU");
  return attributes.ptxVersion >= 90;
}

template <class Real>
void launch_node_task(const NodeFields<Real>& nodes, const NodeTask& task, Reduction* partials, Reduction* result,
                      cudaStream_t stream) {
  const unsigned blocks = std::min<unsigned>(blocks_for(nodes.count, block_size), reduction_blocks);
  const bool merges = blocks > 1 && result != nullptr;
  constexpr const char* doing = "launching a sum over the nodes";
  launch(doing, {stream, blocks, block_size}, visit_nodes<Real>, nodes, task, merges ? partials : result);
  if (merges) launch(doing, {stream, 1, block_size}, merge_reductions, partials, blocks, result);
}

template void launch_node_task(const NodeFields<float>&, const NodeTask&, Reduction*, Reduction*, cudaStream_t);
template void launch_node_task(const NodeFields<double>&, const NodeTask&, Reduction*, Reduction*, cudaStream_t);

}  // namespace tetfem::detail
