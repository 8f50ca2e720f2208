#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <thread>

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

  /// The watcher is told of each sound state, with the count of force passes so far. It may be empty.
  void set_watcher(std::function<void(std::int64_t)> watcher) { watcher_ = std::move(watcher); }
  void show_state(std::int64_t passes) const {
    if (watcher_) watcher_(passes);
  }

  /// The call is `fraction` done at step `step`, and each further step is expected to add `per_step`.
  void forecast(std::int64_t step, double fraction, double per_step = 0) {
    ++version_;
    step_ = step;
    fraction_ = fraction;
    per_step_ = per_step;
    ++version_;
  }

  [[nodiscard]] double fraction_at(std::int64_t step) const {
    for (;; std::this_thread::yield()) {
      const std::uint64_t version = version_;
      const double fraction = fraction_ + per_step_ * static_cast<double>(std::max<std::int64_t>(step - step_, 0));
      if (version % 2 == 0 && version == version_) return std::clamp(fraction, 0.0, 1.0);
    }
  }

 private:
  static constexpr int cancel_request = 1;
  static constexpr int pause_request = 2;

  const Part& part_;
  std::function<void(std::int64_t)> watcher_;
  std::atomic<int> requests_ = 0;
  // A sequence lock, so that the running thread never waits for a reader. The version is odd during a change.
  std::atomic<std::uint64_t> version_ = 0;
  std::atomic<std::int64_t> step_ = 0;
  std::atomic<double> fraction_ = 0;
  std::atomic<double> per_step_ = 0;
  static_assert(std::atomic<double>::is_always_lock_free);
};

}  // namespace tetfem::detail
