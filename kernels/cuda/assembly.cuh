#pragma once

// What the GPU's layouts share.

#include <cuda_runtime.h>

#include "gpu/launch.cuh"
#include "kernels/cuda/kernels.hpp"
#include "kernels/elements/schedule.hpp"
#include "kernels/partial_sums.hpp"

namespace tetfem::detail {

struct GpuAtomics {
  template <class Real>
  static __device__ __forceinline__ void add(Real* sum, Real contribution) {
    atomicAdd(sum, contribution);
  }
  template <class Real>
  static __device__ __forceinline__ void add(Vec4<Real>* sum, const Vec3<Real>& contribution) {
#if __CUDA_ARCH__ >= 900
    if constexpr (std::is_same_v<Real, float>) {
      atomicAdd(reinterpret_cast<float4*>(sum), make_float4(contribution.x, contribution.y, contribution.z, 0));
    } else
#endif
    {
      atomicAdd(&sum->x, contribution.x);
      atomicAdd(&sum->y, contribution.y);
      atomicAdd(&sum->z, contribution.z);
    }
  }
};

template <class Pass>
using GpuSums = PartialSums<ContributionOf<Pass>, GpuAtomics>;

/// The arguments of every kernel of a pass.
template <class Pass>
struct PassLaunch {
  Pass pass;
  Topology topology;
  Vec4<typename Pass::Real>* partials;
  cudaTextureObject_t connectivity;
  std::int64_t* progress;
  void* running_sums;
  unsigned* tickets;

  __device__ __forceinline__ GpuSums<Pass> sums() const {
    return {PartialArray<ContributionOf<Pass>>(partials), topology};
  }
};

/// With `only_translations`, a copy in which the compiler can see that flag, and so leave out the nodes' longer path.
template <bool only_translations, class Pass>
__device__ __forceinline__ decltype(auto) knowing(const Pass& pass) {
  if constexpr (only_translations) {
    Pass copy = pass;
    copy.nodes.only_translations = true;
    return copy;
  } else {
    return pass;
  }
}

/// 16 bytes of connectivity: through the texture if there is one.
__device__ __forceinline__ uint4 fetch_texel(cudaTextureObject_t texture, const void* plain, int index) {
  return texture != 0 ? tex1Dfetch<uint4>(texture, index) : __ldg(static_cast<const uint4*>(plain) + index);
}

template <bool with_pressure, class Real>
__device__ __forceinline__ Corner<Real> load_corner(const NodeFields<Real>& nodes, int node, int channel = 0) {
  const Vec4<Real> rest = nodes.rest[node];
  const Vec4<Real> displacement = nodes.displacement[node];
  return {xyz(rest), xyz(displacement), with_pressure ? pressure_at(nodes, node, channel) : Real(0)};
}

template <class Real>
__device__ __forceinline__ void count_inversions(unsigned long long* counter, Real count) {
  if (count > 0) atomicAdd(counter, static_cast<unsigned long long>(count));
}

/// For one thread of the grid. The count comes from device memory, since the host may read at any moment and a
/// read-modify-write on its memory would not be atomic.
template <class Real>
__device__ __forceinline__ void publish_progress(const StepRow<Real>& row, std::int64_t* progress) {
  if (row.publish != 0) asm volatile("st.release.sys.s64 [%0], %1;" ::"l"(progress), "l"(row.publish) : "memory");
}

inline constexpr int node_block_size = 128;

/// Blocks run from the last node to the first: the newest partial sums are still in the cache, and the nodes written
/// last are the first that the next pass reads.
/// Twelve loads in flight need some 80 registers, which the compiler spends only if told that 6 blocks are enough.
template <class Pass, int sources_in_flight, bool only_translations>
__global__ void __launch_bounds__(node_block_size, sources_in_flight > 4 && sizeof(typename Pass::Real) == 4 ? 6 : 0)
    finish_shared_nodes(const __grid_constant__ PassLaunch<Pass> launch) {
  const Pass& pass = knowing<only_translations>(launch.pass);
  const int node = launch.topology.first_shared_node + (gridDim.x - 1 - blockIdx.x) * node_block_size + threadIdx.x;
  const GpuSums<Pass> sums = launch.sums();
  typename GpuSums<Pass>::template Sources<sources_in_flight> sources{};
  const int end = end_of_shared_nodes(pass, launch.topology);
  if (node < end) sources = sums.template first_sources<sources_in_flight>(node);
  wait_for_previous_kernel();
  if (node < end) {
    const auto fetched = pass.fetch(node);
    pass.finish(node, fetched, sums.collect(node, sources));
  }
  if constexpr (requires { pass.step; }) {
    if (blockIdx.x == 0 && threadIdx.x == 0 && is_step(pass)) publish_progress(*pass.step.row, launch.progress);
  }
}

}  // namespace tetfem::detail
