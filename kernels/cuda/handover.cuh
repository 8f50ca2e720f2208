#pragma once

// How resident tiles and their helper blocks take turns at the nodes that have loads. In each step:
//
// 1. The helpers read those nodes, and work out the stages' loads. They post `released`.
// 2. The tiles advance the nodes, write them to global memory, and add to `moves`.
// 3. With contact, the helpers post `untouched`, or correct the nodes and post `corrected`. The tiles then reload them.

#include "kernels/cuda/kernels.hpp"

namespace tetfem::detail {

enum class Notice : std::uint32_t { released = 1, untouched, corrected };

/// The counters only ever rise, and wrap around. Each function is for one thread of a block.
struct Handover {
  HandoverCounters* counters;
  std::uint32_t step;  // since the counters were 0
  std::uint32_t tiles;

  /// With `publishes`, what the helpers wrote before their last barrier goes along.
  __device__ __forceinline__ void post(Notice notice, bool publishes) const {
    store(&counters->notice, number_of(notice), publishes);
  }
  /// Returns whether it is the latest. Unless it `acquires`, the caller reads past its own cache.
  __device__ __forceinline__ bool wait_for(Notice notice, bool acquires) const {
    return wait_until(&counters->notice, number_of(notice), acquires) == number_of(notice);
  }

  __device__ __forceinline__ void add_move() const {
    asm volatile("red.add.release.gpu.u32 [%0], 1;" ::"l"(&counters->moves) : "memory");
  }
  __device__ __forceinline__ void wait_for_moves() const { wait_until(&counters->moves, (step + 1) * tiles, true); }

  // Among the helpers, of which some may have had no part in the end of the step.
  __device__ __forceinline__ void post_end() const { store(&counters->ends, step + 1, true); }
  __device__ __forceinline__ void wait_for_end() const { wait_until(&counters->ends, step + 1, true); }

 private:
  __device__ __forceinline__ std::uint32_t number_of(Notice notice) const {
    return 4 * step + static_cast<std::uint32_t>(notice);
  }
  static __device__ __forceinline__ void store(std::uint32_t* counter, std::uint32_t value, bool releases) {
    if (releases) {
      asm volatile("st.release.gpu.u32 [%0], %1;" ::"l"(counter), "r"(value) : "memory");
    } else {
      asm volatile("st.relaxed.gpu.u32 [%0], %1;" ::"l"(counter), "r"(value) : "memory");
    }
  }
  // Each load that acquires empties the multiprocessor's cache.
  static __device__ __forceinline__ std::uint32_t wait_until(const std::uint32_t* counter, std::uint32_t least,
                                                             bool acquires) {
    std::uint32_t now = 0;
    do {
      if (acquires) {
        asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(now) : "l"(counter) : "memory");
      } else {
        asm volatile("ld.relaxed.gpu.u32 %0, [%1];" : "=r"(now) : "l"(counter) : "memory");
      }
    } while (static_cast<std::int32_t>(now - least) < 0);
    return now;
  }
};

}  // namespace tetfem::detail
