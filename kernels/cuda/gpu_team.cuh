#pragma once

#include "kernels/contact/data.hpp"
#include "kernels/cuda/tile_memory.hpp"
#include "kernels/terms/phase.hpp"

namespace tetfem::detail {

/// For `GpuTeam::for_each_passing`.
struct WarpRoom {
  static constexpr int at_once = 4;

  int items[(at_once + 3) * 32];
};

/// In shared memory. All lanes of a warp make each call.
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

/// Most of a team of kernels/contact/program.hpp. Its blocks run together, since a launch of several is cooperative.
struct GpuTeam {
  unsigned* barrier;  // see `most_narrowings`
  WarpRoom* rooms;    // in shared memory, per warp
  int block, blocks;

  // Warps take turns over the blocks, so that a short loop is spread over all multiprocessors.
  __device__ int thread() const { return (threadIdx.x / 32 * blocks + block) * 32 + threadIdx.x % 32; }
  __device__ int threads() const { return blocks * blockDim.x; }
  __device__ bool narrow_to(int count) {
    const int few = multiprocessors_left_to_contact * 256 / blockDim.x;
    const int wanted = max(count - 1, 0) / blockDim.x + 1;
    // A force pass leaves room for a few. With any more, some of its blocks start only when those have ended.
    blocks = min(blocks, wanted <= 3 * few ? min(wanted, few) : wanted);
    ++barrier;
    return has_this_block();
  }
  __device__ bool has_this_block() const { return block < blocks; }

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
    constexpr int at_once = WarpRoom::at_once;
    WarpStack after_second{rooms[threadIdx.x / 32].items};
    WarpStack after_first{after_second.items + 2 * 32};
    for (int k = 0;;) {
      const bool has_more = __shfl_sync(~0U, own(k), 0) < count;
      if (after_second.size >= 32 || (!has_more && after_first.size == 0)) {
        if (after_second.size == 0) return;
        if (const int index = after_second.pop(); index >= 0) work(index);
      } else if (after_first.size >= 32 || !has_more) {
        const int index = after_first.pop();
        after_second.push(index, index >= 0 && second(index));
      } else {
        bool passes[at_once];
#pragma unroll
        for (int i = 0; i < at_once; ++i) passes[i] = first(min(own(k + i), count - 1)) && own(k + i) < count;
#pragma unroll
        for (int i = 0; i < at_once; ++i) after_first.push(own(k++), passes[i]);
      }
    }
  }
  __device__ int own(int k) const {
    constexpr int run = 4;
    const int lane = threadIdx.x % 32;
    return k * threads() + (lane / run * (threads() / 32) + thread() / 32) * run + lane % run;
  }
  __device__ int add_row(ContactStatus& status, int /*pairs*/) const { return next(status.row_count); }
  __device__ int count_own_rows(const ContactStatus& status) const {
    return (status.row_count - thread() + threads() - 1) / threads();
  }
  __device__ int place_of_row(int /*pairs*/, int k) const { return thread() + k * threads(); }

  // The blocks' additions come to 2^31, so the top bit flips when the last has come. A warp may not have
  // come together again after the calls of a search, and `__syncthreads` would need that.
  __device__ void sync() const {
    __barrier_sync(0);
    if (blocks == 1) return;
    if (threadIdx.x == 0) {
      const unsigned own = block == 0 ? 0x80000000U - (blocks - 1) : 1;
      unsigned before = 0;
      unsigned now = 0;
      asm volatile("atom.add.release.gpu.u32 %0, [%1], %2;" : "=r"(before) : "l"(barrier), "r"(own) : "memory");
      do {
        asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(now) : "l"(barrier) : "memory");
      } while (((before ^ now) >> 31) == 0);
    }
    __barrier_sync(0);
  }
  __device__ bool leads() const { return thread() == 0; }

  __device__ void add(std::int64_t& sum, std::int64_t term) const {
    asm volatile("red.global.add.u64 [%0], %1;" ::"l"(__cvta_generic_to_global(&sum)), "l"(term));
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

/// Every thread of a block calls it. The order is fixed. `partials` is shared memory, with a number for each thread.
__device__ __forceinline__ void sum_row_on_block(const Rows<double>& rows, int row, double* partials, double* totals) {
  const double* values = rows.values + rows.starts[row];
  const auto columns = static_cast<int>(rows.starts[row + 1] - rows.starts[row]);
  double own = 0;
#pragma unroll 8
  for (int column = threadIdx.x; column < columns; column += blockDim.x) own += values[column];
  partials[threadIdx.x] = own;
  for (int half = 512; half > 0; half /= 2) {
    __barrier_sync(0);
    if (threadIdx.x < half && threadIdx.x + half < blockDim.x) partials[threadIdx.x] += partials[threadIdx.x + half];
  }
  if (threadIdx.x == 0) totals[row] = partials[0];
  __barrier_sync(0);
}

}  // namespace tetfem::detail
