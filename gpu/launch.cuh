#pragma once

#include <cuda_runtime.h>

#include "gpu/runtime.hpp"

namespace tetfem::detail {

struct LaunchShape {
  cudaStream_t stream;
  unsigned blocks;
  unsigned threads;
  std::size_t shared_bytes = 0;
  bool overlap = false;      // the kernel may start before its predecessor ends, and waits for it itself
  bool cooperative = false;  // all its blocks run at once
  bool as_cluster = false;   // the same for up to 8 blocks, from sm_90 on. Unlike that, it can overlap
};

/// Checks this launch alone: the thread's last error could be the application's.
template <class... Parameters, class... Arguments>
void launch(const char* doing, const LaunchShape& shape, void (*kernel)(Parameters...), const Arguments&... arguments) {
  cudaLaunchAttribute attributes[3]{};
  unsigned count = 0;
  if (shape.overlap) {
    attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[count++].val.programmaticStreamSerializationAllowed = 1;
  }
  if (shape.cooperative) {
    attributes[count].id = cudaLaunchAttributeCooperative;
    attributes[count++].val.cooperative = 1;
  }
  if (shape.as_cluster) {
    attributes[count].id = cudaLaunchAttributeClusterDimension;
    attributes[count++].val.clusterDim = {shape.blocks, 1, 1};
  }
  const cudaLaunchConfig_t config{shape.blocks, shape.threads, shape.shared_bytes, shape.stream, attributes, count};
  check(cudaLaunchKernelEx(&config, kernel, arguments...), doing);
}

__device__ __forceinline__ void wait_and_hold_next_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

__device__ __forceinline__ void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

/// Every thread of a kernel launched with overlap calls this before it touches anything that kernels write. So when a
/// kernel starts, all have ended but the one ahead of it.
__device__ __forceinline__ void wait_for_previous_kernel() {
  wait_and_hold_next_kernel();
  let_next_kernel_start();
}

/// For a thread that reads what those others wrote, without that wait. It drops stale lines from the cache. Some thread
/// of the kernel must still wait before it ends.
__device__ __forceinline__ void see_earlier_kernels(const void* any_word) {
  asm volatile("{ .reg .b32 word; ld.acquire.gpu.global.b32 word, [%0]; }" ::"l"(any_word) : "memory");
}

}  // namespace tetfem::detail
