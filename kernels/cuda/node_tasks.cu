#include <algorithm>

#include "gpu/launch.cuh"
#include "kernels/cuda/node_kernels.hpp"

namespace tetfem::detail {
namespace {

constexpr int block_size = 256;
static_assert(tally_blocks <= block_size);

// A fixed tree. Every thread of the block calls it.
__device__ void write_block_total(const Tally& own, Tally* total) {
  __shared__ Tally tallies[block_size];
  tallies[threadIdx.x] = own;
  for (int half = block_size / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) tallies[threadIdx.x] = merge(tallies[threadIdx.x], tallies[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) *total = tallies[0];
}

template <class Real>
__global__ void __launch_bounds__(block_size) visit_nodes(NodeFields<Real> nodes, NodeTask task, Tally* totals) {
  Tally tally{};
  for (int node = blockIdx.x * block_size + threadIdx.x; node < nodes.count; node += gridDim.x * block_size) {
    visit_node(task, nodes, node, tally);
  }
  if (totals != nullptr) write_block_total(tally, totals + blockIdx.x);
}

__global__ void __launch_bounds__(block_size) merge_tallies(const Tally* partials, int count, Tally* total) {
  write_block_total(threadIdx.x < count ? partials[threadIdx.x] : Tally{}, total);
}

}  // namespace

bool launches_can_overlap() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, merge_tallies), "loading the kernels for this GPU");
  return attributes.ptxVersion >= 90;
}

template <class Real>
void launch_node_task(const NodeFields<Real>& nodes, const NodeTask& task, Tally* partials, Tally* result,
                      cudaStream_t stream) {
  const unsigned blocks = std::min<unsigned>(blocks_for(nodes.count, block_size), tally_blocks);
  const bool merges = blocks > 1 && result != nullptr;
  constexpr const char* doing = "launching a sum over the nodes";
  launch(doing, {stream, blocks, block_size}, visit_nodes<Real>, nodes, task, merges ? partials : result);
  if (merges) launch(doing, {stream, 1, block_size}, merge_tallies, partials, blocks, result);
}

template void launch_node_task(const NodeFields<float>&, const NodeTask&, Tally*, Tally*, cudaStream_t);
template void launch_node_task(const NodeFields<double>&, const NodeTask&, Tally*, Tally*, cudaStream_t);

}  // namespace tetfem::detail
