#pragma once

#include "gpu/gpu.hpp"
#include "gpu/runtime.hpp"
#include "kernels/batch/scene_stages.hpp"

namespace tetfem::detail {

/// Each block is a worker. `tile_bytes` is the most shared memory that a tile's passes need.
template <class Real>
[[nodiscard]] std::unique_ptr<SceneRunner<Real>> make_cuda_scene_runner(const GpuInfo& gpu, cudaStream_t stream,
                                                                        int tile_bytes);

}  // namespace tetfem::detail
