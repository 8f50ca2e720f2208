#pragma once

// Counters in global memory, by which blocks that run at the same time wait for each other. They only rise, and may
// wrap around. One thread of a block makes each call, and a barrier extends it to the others.

#include <cstdint>

namespace tetfem::detail {

/// What the block has written goes along.
__device__ __forceinline__ void count_up(std::uint32_t* counter) {
  asm volatile("red.add.release.gpu.u32 [%0], 1;" ::"l"(counter) : "memory");
}

/// Only the last load acquires, since that empties the multiprocessor's cache.
__device__ __forceinline__ void wait_for_count(const std::uint32_t* counter, std::uint32_t least) {
  std::uint32_t now = 0;
  do {
    asm volatile("ld.relaxed.gpu.u32 %0, [%1];" : "=r"(now) : "l"(counter) : "memory");
  } while (static_cast<std::int32_t>(now - least) < 0);
  asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(now) : "l"(counter) : "memory");
}

}  // namespace tetfem::detail
