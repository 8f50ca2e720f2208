#pragma once

#include <memory>

#include "kernels/batch/scene_stages.hpp"
#include "kernels/cpu/kernels.hpp"

namespace tetfem::detail {

/// Each thread is a worker.
template <class Real>
[[nodiscard]] std::unique_ptr<SceneRunner<Real>> make_cpu_scene_runner(const Problem<Real>& problem,
                                                                       const CpuKernels<Real>& kernels, int threads);

}  // namespace tetfem::detail
