#pragma once

// The flat layout on the GPU: one element a thread.

#include "kernels/cuda/assembly.cuh"

namespace tetfem::detail {

inline constexpr int element_block_size = 128;

/// An element in global memory, as a fan of length 1.
template <class Pass>
struct LoneElement {
  using Real = typename Pass::Real;
  using Contribution = ContributionOf<Pass>;

  const PassLaunch<Pass>& launch;
  int element;
  uint4 texels[Pass::quadratic ? quadratic_texels : 1];
  Contribution balances[4];  // of the corners
  Real weight;

  __device__ __forceinline__ static constexpr int length() { return 1; }
  __device__ __forceinline__ ElementPlace place(int /*k*/) const { return {element, 0, 1}; }
  __device__ __forceinline__ int node(int corner) const {
    const uint4 nodes = texels[corner / 4];
    return static_cast<int>(corner % 4 == 0   ? nodes.x
                            : corner % 4 == 1 ? nodes.y
                            : corner % 4 == 2 ? nodes.z
                                              : nodes.w);
  }
  __device__ __forceinline__ Corner<Real> load(int corner) {
    if (corner < 4) balances[corner] = launch.sums().balance(node(corner));
    return load_corner<Pass::reads_pressure>(launch.pass.nodes, node(corner), channel_of(launch.pass, element));
  }
  __device__ __forceinline__ void store(int corner, const Contribution& contribution) const {
    const bool has_left = !Pass::quadratic && node(0) == node(1);
    launch.sums().deposit(flat_source(launch.topology.unit_count, element, corner), node(corner),
                          has_left          ? Contribution{}
                          : Pass::quadratic ? contribution
                                            : weight * contribution,
                          corner < 4 ? balances[corner] : launch.sums().balance(node(corner)));
  }
  __device__ __forceinline__ void store_ring(int /*k*/, const Contribution& contribution) const {
    store(2, contribution);
  }
  __device__ __forceinline__ void store_ends(const Contribution& origin, const Contribution& axis,
                                             const Contribution& last) const {
    store(0, origin);
    store(1, axis);
    store(3, last);
  }
};

template <class Pass>
__global__ void __launch_bounds__(element_block_size)
    sum_elements(const __grid_constant__ PassLaunch<Pass> launch, int first, int end) {
  const int element = first + blockIdx.x * element_block_size + threadIdx.x;
  LoneElement<Pass> access{launch, element, {}, {}, 1};
  if (element < end && launch.topology.weights != nullptr) access.weight = launch.topology.weights[element];
  constexpr int texels = sizeof access.texels / sizeof(uint4);
#pragma unroll
  for (int i = 0; i < texels; ++i) {
    if (element < end) access.texels[i] = fetch_texel(launch.connectivity, launch.topology.tets, texels * element + i);
  }
  wait_for_previous_kernel();
  if (element >= end) return;
  typename Pass::Real inversions = 0;
  walk(launch.pass, access, inversions);
  if (is_step(launch.pass) && 2 * access.weight > 1) count_inversions(launch.pass.nodes.inversions, inversions);
}

}  // namespace tetfem::detail
