#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>

#include "mesh/team.hpp"

namespace tetfem::detail {

/// Calls `body(i)` for i in [0, count) on up to `TeamSize::current()` threads, `grain` indices at a time. An exception
/// is thrown again afterwards.
template <class Body>
void parallel_for(std::int64_t count, std::int64_t grain, Body body) {
  std::exception_ptr failure;
  std::atomic_flag has_failed;
  std::atomic<std::int64_t> next = 0;
  const std::int64_t threads = count > grain ? std::min<std::int64_t>(TeamSize::current(), (count - 1) / grain + 1) : 1;
  run_team(static_cast<int>(threads), [&] {
    for (std::int64_t begin = next.fetch_add(grain); begin < count; begin = next.fetch_add(grain)) {
      try {
        const std::int64_t end = std::min(count, begin + grain);
        for (std::int64_t i = begin; i < end; ++i) body(static_cast<int>(i));
      } catch (...) {
        if (!has_failed.test_and_set()) failure = std::current_exception();
      }
    }
  });
  if (failure) std::rethrow_exception(failure);
}

/// The grain for loops whose body takes nanoseconds.
inline constexpr int light_work = 16384;

}  // namespace tetfem::detail
