#pragma once

#include "capi/boundary.hpp"
#include "tetfem/options.hpp"

namespace tetfem::capi {

inline constexpr Constants devices{"TETFEM_DEVICE_", std::array{Device::automatic, Device::cpu, Device::cuda}};
inline constexpr Constants assemblies{
    "TETFEM_ASSEMBLY_", std::array{Assembly::automatic, Assembly::atomic, Assembly::colored, Assembly::gather}};
inline constexpr Constants layouts{"TETFEM_LAYOUT_", std::array{Layout::automatic, Layout::flat, Layout::tiled}};
inline constexpr Constants precisions{"TETFEM_PRECISION_", std::array{Precision::float32, Precision::float64}};

inline Options options_of(const tetfem_options* options) {
  if (!options) return {};
  const tetfem_options& given = sized(options, "options");
  return {.device = devices.from_c(given.device),
          .gpu = given.gpu,
          .assembly = assemblies.from_c(given.assembly),
          .layout = layouts.from_c(given.layout),
          .precision = precisions.from_c(given.precision),
          .threads = given.threads,
          .stream = given.stream};
}

}  // namespace tetfem::capi
