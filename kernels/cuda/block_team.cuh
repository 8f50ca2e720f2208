#pragma once

#include "kernels/cuda/gpu_team.cuh"

namespace tetfem::detail {

/// Contact may leave a warp split; see `GpuTeam::sync`. With CUDA 13.0, the barrier alone lets such warps get out of
/// step in this kernel, so each comes together first. The mask is all ones, in a form that the compiler cannot drop.
__device__ __forceinline__ void sync_block() {
  __syncwarp(0U - blockDim.y);
  __barrier_sync(0);
  __syncwarp(0U - blockDim.y);
}

/// One block as the team of a scene's contact. The `ContactStatus` is in shared memory, and all else in global memory.
struct BlockTeam : GpuTeam {
  static constexpr bool waits_for_nodes = false;

  bool is_last_step;

  __device__ explicit BlockTeam(bool is_last = false) : GpuTeam{nullptr, nullptr, 0, 1}, is_last_step(is_last) {}

  template <class Work>
  __device__ __forceinline__ void for_each(int count, const Work& work) const {
    for (int index = threadIdx.x; index < count; index += blockDim.x) work(index);
  }
  // A scene has too few pairs to gain from packing them.
  template <class First, class Second, class Work>
  __device__ __forceinline__ void for_each_passing(int count, const First& first, const Second& second,
                                                   const Work& work) const {
    for_each(count, [&](int index) {
      if (first(index) && second(index)) work(index);
    });
  }
  template <class Work>
  __device__ __forceinline__ void for_each_from_the_end(int count, const Work& work) const {
    for (int index = blockDim.x - 1 - threadIdx.x; index < count; index += blockDim.x) work(index);
  }
  __device__ int count_own_rows(const ContactStatus& status) const {
    return (status.row_count - threadIdx.x + blockDim.x - 1) / blockDim.x;
  }
  __device__ int place_of_row(int /*pairs*/, int k) const { return threadIdx.x + k * blockDim.x; }
  // So few threads do not wait for each other, but would for a first look at the place.
  __device__ void raise(double& place, double value) const {
    if (!(value > 0)) return;
    asm volatile("red.global.max.s64 [%0], %1;" ::"l"(__cvta_generic_to_global(&place)),
                 "l"(__double_as_longlong(value)));
  }
  // Shared memory has a quick maximum only for 32 bits, which are the upper half of such a number.
  __device__ void raise_once(double& place, double value) const {
    if (!(value > 0)) return;
    asm volatile("red.shared.max.s32 [%0 + 4], %1;" ::"r"(static_cast<unsigned>(__cvta_generic_to_shared(&place))),
                 "r"(__double2hiint(least(value, 1e300)) + 1)
                 : "memory");
  }
  __device__ bool reports_tools() const { return is_last_step; }
  __device__ bool leads() const { return threadIdx.x == 0; }
  __device__ void sync() const { sync_block(); }
  __device__ bool narrow_to(int /*threads*/) const { return true; }
  __device__ void wait_for_nodes() const {}
  __device__ void release_nodes() const {}
};

}  // namespace tetfem::detail
