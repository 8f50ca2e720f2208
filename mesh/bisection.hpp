#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace tetfem::detail {

using Position = std::array<float, 3>;

struct PlacedItem {
  Position position;
  std::int32_t id;
};

/// Where leaf number `leaf` starts when `count` items are split evenly into `leaves`.
[[nodiscard]] constexpr int leaf_start(std::int64_t count, std::int64_t leaves, std::int64_t leaf) {
  return static_cast<int>(count * leaf / leaves);
}

/// Recursive coordinate bisection: reorders `sites` into `leaves` compact groups, laid out as `leaf_start` says.
/// The result does not depend on the thread count.
void bisect(std::span<PlacedItem> sites, int leaves);

}  // namespace tetfem::detail
