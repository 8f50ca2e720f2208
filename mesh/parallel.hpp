#pragma once

#include <omp.h>

#include <algorithm>
#include <cstdint>
#include <exception>

namespace tetfem::detail {

/// Calls `body(i)` for i in [0, count) on OpenMP's threads, `grain` indices at a time. An exception, which may not
/// leave an OpenMP region, is thrown again afterwards.
template <class Body>
void parallel_for(std::int64_t count, std::int64_t grain, Body body) {
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) if (count > grain)
  for (std::int64_t begin = 0; begin < count; begin += grain) {
    try {
      const std::int64_t end = std::min(count, begin + grain);
      for (std::int64_t i = begin; i < end; ++i) body(static_cast<int>(i));
    } catch (...) {
#pragma omp critical(tetfem_parallel_for)
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

/// For a scope, sets the size of `parallel_for`'s team, which is a setting of the calling thread.
class TeamSize {
 public:
  explicit TeamSize(int threads) { omp_set_num_threads(threads); }
  TeamSize(const TeamSize&) = delete;
  TeamSize& operator=(const TeamSize&) = delete;
  ~TeamSize() { omp_set_num_threads(previous_); }

 private:
  int previous_ = omp_get_max_threads();
};

/// The grain for loops whose body takes nanoseconds.
inline constexpr int light_work = 16384;

}  // namespace tetfem::detail
