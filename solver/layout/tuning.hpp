#pragma once

#include <cstdint>
#include <optional>

#include "kernels/cpu/kernels.hpp"

namespace tetfem::detail {

/// Choices that the library makes by itself. Tests and benchmarks set them to reach a particular path.
struct Tuning {
  int tets_per_part = 1 << 20;
  int fans_per_tile = 0;  // 0: the back end's choice, as for the next four
  int longest_fan = 0;
  int tile_multiple = 0;
  int tile_bytes = 0;
  bool allow_direct = true;
  bool allow_resident = true;
  bool contact_on_host = false;  // as for a GPU across ranks
  bool publish_progress = true;
  std::size_t texture_width_limit = SIZE_MAX;  // texels
  std::optional<InstructionSet> instruction_set{};
  bool measure_frequency = true;  // or else explicit dynamics steps by the stiffness bound alone
};

}  // namespace tetfem::detail
