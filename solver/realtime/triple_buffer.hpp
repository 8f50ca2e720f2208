#pragma once

#include <array>
#include <atomic>

namespace tetfem::detail {

/// Hands the latest value from one writing thread to one reading thread. Neither ever waits: each has a slot to itself,
/// and swaps it for the third.
template <class T>
class TripleBuffer {
 public:
  /// `make()` gives each slot its first value.
  explicit TripleBuffer(const auto& make) : slots_{{{make()}, {make()}, {make()}}} {}

  /// The writer's slot. It holds some older value.
  [[nodiscard]] T& draft() { return slots_[writing_].value; }
  void publish() { writing_ = spare_.exchange(writing_ | unread, std::memory_order_acq_rel) & ~unread; }

  /// For the reader. Returns whether `current` has changed.
  bool update() {
    if ((spare_.load(std::memory_order_relaxed) & unread) == 0) return false;
    reading_ = spare_.exchange(reading_, std::memory_order_acq_rel) & ~unread;
    return true;
  }
  [[nodiscard]] const T& current() const { return slots_[reading_].value; }

 private:
  static constexpr int unread = 4;
  static constexpr int cache_line = 64;
  struct alignas(cache_line) Slot {
    T value;
  };

  std::array<Slot, 3> slots_;
  alignas(cache_line) int writing_ = 0;
  alignas(cache_line) std::atomic<int> spare_ = 1;
  alignas(cache_line) int reading_ = 2;
};

}  // namespace tetfem::detail
