#pragma once

// The nodes of a `CutPool` on the GPU. Each has a few lanes of a warp, so that all its loads are in flight together.

#include "kernels/cuda/assembly.cuh"
#include "kernels/cutting/pool_passes.hpp"

namespace tetfem::detail {

inline constexpr int lanes_per_pooled_node = 8;

template <class Real>
__device__ __forceinline__ Real sum_over_lanes(Real value) {
#pragma unroll
  for (int apart = lanes_per_pooled_node / 2; apart > 0; apart /= 2) value += __shfl_xor_sync(~0U, value, apart);
  return value;
}

template <class Real>
__device__ __forceinline__ Vec3<Real> sum_over_lanes(const Vec3<Real>& value) {
  return {sum_over_lanes(value.x), sum_over_lanes(value.y), sum_over_lanes(value.z)};
}

/// It follows the kernel of the pieces, which moves no node.
template <class Real>
__global__ void __launch_bounds__(node_block_size) add_dashpots(const __grid_constant__ DashpotStage<Real> stage) {
  const int piece = blockIdx.x * node_block_size + threadIdx.x;
  if (piece < stage.pool.piece_count) see_earlier_kernels(stage.rest);
  const auto forces = piece < stage.pool.piece_count ? stage.find(piece) : typename DashpotStage<Real>::Forces{};
  wait_for_previous_kernel();
  stage.add(piece, forces);
}

template <class Pass>
__global__ void __launch_bounds__(node_block_size) gather_pool(const __grid_constant__ PoolPass<Pass> gather) {
  constexpr int at_once = 4;
  const int thread = blockIdx.x * node_block_size + threadIdx.x;
  const int index = thread / lanes_per_pooled_node;
  const PooledNode at = index < gather.pool.node_count ? gather.pool.nodes[index] : PooledNode{};
  const int first = at.first + thread % lanes_per_pooled_node;
  int uses[at_once];
#pragma unroll
  for (int i = 0; i < at_once; ++i) {
    const int place = first + i * lanes_per_pooled_node;
    uses[i] = place < at.end ? gather.pool.uses[place] : 0;
  }
  ContributionOf<Pass> total{};
  wait_for_previous_kernel();
  ContributionOf<Pass> parts[at_once];
#pragma unroll
  for (int i = 0; i < at_once; ++i)
    parts[i] = first + i * lanes_per_pooled_node < at.end ? gather.of_use(uses[i]) : ContributionOf<Pass>{};
#pragma unroll
  for (int i = 0; i < at_once; ++i) total = total + parts[i];
#pragma unroll 1
  for (int place = first + at_once * lanes_per_pooled_node; place < at.end; place += lanes_per_pooled_node)
    total = total + gather.of_use(gather.pool.uses[place]);
  total = sum_over_lanes(total);
  if (index < gather.pool.node_count && first == at.first) gather.pass.add_pool(at.node, total);
}

}  // namespace tetfem::detail
