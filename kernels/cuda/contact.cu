#include <cooperative_groups.h>

#include <algorithm>

#include "gpu/launch.cuh"
#include "kernels/contact/program.hpp"
#include "kernels/cuda/node_kernels.hpp"

namespace tetfem::detail {
namespace {

constexpr int contact_threads = 256;
constexpr int nodes_per_block = 32;

// In shared memory. All lanes of a warp make each call.
struct WarpStack {
  int* items;
  int size = 0;

  __device__ __forceinline__ void push(int item, bool is_wanted) {
    const unsigned wanted = __ballot_sync(~0U, is_wanted);
    if (is_wanted) items[size + __popc(wanted & ((1U << threadIdx.x % 32) - 1))] = item;
    size += __popc(wanted);
    __syncwarp();
  }
  // One for each of the first lanes, and -1 for the rest.
  __device__ __forceinline__ int pop() {
    const int taken = min(size, 32);
    size -= taken;
    const int item = static_cast<int>(threadIdx.x % 32) < taken ? items[size + threadIdx.x % 32] : -1;
    __syncwarp();
    return item;
  }
};

// See kernels/contact/program.hpp. One block needs no cooperative launch, and has a much cheaper barrier.
struct GpuTeam {
  // Warps take turns over the blocks, so that a short loop is spread over all multiprocessors.
  __device__ static int thread() { return (threadIdx.x / 32 * gridDim.x + blockIdx.x) * 32 + threadIdx.x % 32; }
  __device__ static int threads() { return gridDim.x * blockDim.x; }

  template <class Work>
  __device__ __forceinline__ void for_each(int count, const Work& work) const {
    for (int index = thread(); index < count; index += threads()) work(index);
  }
  template <class Work>
  __device__ __forceinline__ void for_each_from_the_end(int count, const Work& work) const {
    for (int index = threads() - 1 - thread(); index < count; index += threads()) work(index);
  }
  // A warp takes its indices in runs, and packs those that pass each test, so that few of its lanes are idle.
  template <class First, class Second, class Work>
  __device__ __forceinline__ void for_each_passing(int count, const First& first, const Second& second,
                                                   const Work& work) const {
    constexpr int at_once = 4;
    __shared__ int room[contact_threads / 32][(at_once + 3) * 32];
    WarpStack after_second{room[threadIdx.x / 32]};
    WarpStack after_first{after_second.items + 2 * 32};
    for (int k = 0;;) {
      const bool has_more = __shfl_sync(~0U, own(count, k), 0) < count;
      if (after_second.size >= 32 || (!has_more && after_first.size == 0)) {
        if (after_second.size == 0) return;
        if (const int index = after_second.pop(); index >= 0) work(index);
      } else if (after_first.size >= 32 || !has_more) {
        const int index = after_first.pop();
        after_second.push(index, index >= 0 && second(index));
      } else {
        bool passes[at_once];
#pragma unroll
        for (int i = 0; i < at_once; ++i)
          passes[i] = first(min(own(count, k + i), count - 1)) && own(count, k + i) < count;
#pragma unroll
        for (int i = 0; i < at_once; ++i) after_first.push(own(count, k++), passes[i]);
      }
    }
  }
  __device__ static int own(int /*count*/, int k) {
    constexpr int run = 4;
    const int lane = threadIdx.x % 32;
    return k * threads() + (lane / run * (threads() / 32) + thread() / 32) * run + lane % run;
  }
  __device__ void wait_for_nodes() const { wait_for_previous_kernel(); }
  __device__ void sync() const {
    __syncwarp();
    gridDim.x == 1 ? __syncthreads() : cooperative_groups::this_grid().sync();
  }
  __device__ bool leads() const { return thread() == 0; }

  __device__ void add(std::int64_t& sum, std::int64_t term) const {
    atomicAdd(reinterpret_cast<unsigned long long*>(&sum), static_cast<unsigned long long>(term));
  }
  __device__ int next(int& counter, int count = 1) const { return atomicAdd(&counter, count); }
  __device__ void set(bool& flag) const { flag = true; }
  __device__ int exchange(int& place, int value) const { return atomicExch(&place, value); }
  // Such numbers are in the order of their bits.
  __device__ void raise(double& place, double value) const {
    if (value > 0 && value > __ldca(&place))
      atomicMax(reinterpret_cast<long long*>(&place), __double_as_longlong(value));
  }
  __device__ void raise_once(double& place, double value) const {
    if (!__any_sync(~0U, value > 0)) return;
    for (int apart = 16; apart > 0; apart /= 2) value = fmax(value, __shfl_xor_sync(~0U, value, apart));
    if (threadIdx.x % 32 == 0) atomicMax(reinterpret_cast<long long*>(&place), __double_as_longlong(value));
  }

  __device__ bool has_ranks() const { return false; }
  __device__ void sum_over_ranks(int /*side*/, Vote& /*vote*/) const {}
};

template <bool is_step>
__global__ void __launch_bounds__(contact_threads, 1)
    run_contact(const __grid_constant__ ContactData data, const __grid_constant__ ContactCall call) {
  // A step follows a kernel that leaves contact's own data alone, and that began only when all before it had ended.
  is_step ? __threadfence() : wait_for_previous_kernel();
  ContactProgram<GpuTeam, is_step>(data, call, {}).run();
}

}  // namespace

void launch_contact(const ContactData& data, const ContactCall& call, const LaunchContext& context) {
  const unsigned blocks = std::min<unsigned>(blocks_for(data.node_count, nodes_per_block), context.multiprocessors);
  launch("launching contact",
         {.stream = context.stream,
          .blocks = blocks,
          .threads = contact_threads,
          .overlap = context.overlap_launches && blocks == 1,
          .cooperative = blocks > 1},
         call.request.job == ContactJob::step ? run_contact<true> : run_contact<false>, data, call);
}

}  // namespace tetfem::detail
