#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>

#include "solver/common/part.hpp"

namespace tetfem::detail {

/// What other threads share with a running analysis. A request to any rank stops them all.
class RunControl {
 public:
  explicit RunControl(const Part& part) : part_(part) {}

  void cancel() { requests_ |= cancel_request; }
  void pause() { requests_ |= pause_request; }
  [[nodiscard]] bool cancelled() const { return part_.any((requests_ & cancel_request) != 0); }
  /// Whether the run was cancelled or paused; the next one will not be.
  bool take_stop() { return part_.any(requests_.exchange(0) != 0); }

  /// The call is `fraction` done at step `step`, and each further step is expected to add `per_step`.
  void forecast(std::int64_t step, double fraction, double per_step = 0) {
    const std::scoped_lock lock(mutex_);
    step_ = step;
    fraction_ = fraction;
    per_step_ = per_step;
  }

  [[nodiscard]] double fraction_at(std::int64_t step) const {
    const std::scoped_lock lock(mutex_);
    return std::clamp(fraction_ + per_step_ * static_cast<double>(std::max<std::int64_t>(step - step_, 0)), 0.0, 1.0);
  }

 private:
  static constexpr int cancel_request = 1;
  static constexpr int pause_request = 2;

  const Part& part_;
  std::atomic<int> requests_ = 0;
  mutable std::mutex mutex_;
  std::int64_t step_ = 0;
  double fraction_ = 0;
  double per_step_ = 0;
};

}  // namespace tetfem::detail
