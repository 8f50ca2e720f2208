#pragma once

#include <optional>

#include "gpu/gpu.hpp"
#include "solver/layout/tuning.hpp"

namespace tetfem::detail {

/// Where and how a simulation runs, with nothing left automatic.
struct Target {
  Options options;
  std::optional<GpuInfo> gpu;
  Tuning tuning;
};

[[nodiscard]] Target choose_target(const Options& options, const Tuning& tuning);

}  // namespace tetfem::detail
