#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstdint>

namespace tetfem::detail {

/// A histogram of durations from a microsecond to a minute. One thread adds, and any may read.
class Latencies {
 public:
  void add(double seconds) {
    worst_ = std::max(worst_.load(), seconds);
    ++counts_[static_cast<int>(std::clamp(std::ceil(std::log(seconds / shortest) / width), 0.0, bins - 1.0))];
    ++total_;
  }

  [[nodiscard]] std::int64_t count() const { return total_; }

  /// What this share of the durations did not exceed, rounded up to the end of a bin. 0 if there are none.
  [[nodiscard]] double percentile(double share) const {
    auto left = static_cast<std::int64_t>(std::ceil(share * static_cast<double>(count())));
    for (int bin = 0; bin < bins - 1; ++bin) {
      if ((left -= counts_[bin]) <= 0) return std::min(shortest * std::exp(bin * width), worst_.load());
    }
    return worst_;
  }

 private:
  static constexpr double shortest = 1e-6;
  static constexpr double width = 0.009;  // of a bin, in the logarithm
  static constexpr int bins = 2000;

  std::array<std::atomic<std::int64_t>, bins> counts_{};
  std::atomic<std::int64_t> total_ = 0;
  std::atomic<double> worst_ = 0;
};

}  // namespace tetfem::detail
