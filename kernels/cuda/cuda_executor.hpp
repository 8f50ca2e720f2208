#pragma once

#include <cstdint>
#include <memory>

#include "gpu/gpu.hpp"
#include "kernels/executor.hpp"

namespace tetfem::detail {

struct CudaSettings {
  bool resident = false;                       // the tiles were shaped to stay in shared memory
  std::size_t texture_width_limit = SIZE_MAX;  // texels; the GPU's own limit applies too
  void* stream = nullptr;                      // see `Options`
  int helpers = 0;                             // see `ResidentLaunch`
};

/// Throws `SystemError` in a build without CUDA.
template <class Real>
[[nodiscard]] std::unique_ptr<Executor<Real>> make_cuda_executor(const GpuInfo& gpu, const CudaSettings& settings);

}  // namespace tetfem::detail
