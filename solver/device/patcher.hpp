#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

#include "kernels/executor.hpp"

namespace tetfem::detail {

/// Changes scattered items in a device's memory, when they are sent. Between two flushes, no word may be written twice,
/// or be both read and written. Only its constructor and `keep` allocate.
class Patcher {
 public:
  /// Asked before a list that is full gets sent unbidden. From its return until `send`, the device must take no steps.
  class Gate {
   public:
    virtual void wait_for_device() = 0;

   protected:
    ~Gate() = default;
  };

  /// The executor must outlive it.
  Patcher(ContactExecutor& executor, int wanted_capacity)
      : executor_(executor),
        capacity_(std::clamp(wanted_capacity, 1 << 15, 1 << 18)),
        patches_(reinterpret_cast<WordPatch*>(executor.allocate_for_contact(capacity_ * sizeof(WordPatch), true))) {
    flushes_.reserve(most_flushes);
  }

  /// While it has one, another thread may use the device. It must have nothing to send.
  void set_gate(Gate* gate) {
    gate_ = gate;
    if (gate != nullptr && end_ > capacity_ / 2) start_again();
  }

  template <class T>
  void write(const T* to, const std::type_identity_t<T>& value) {
    std::uint32_t words[words_in<T>];
    std::memcpy(words, &value, sizeof words);
    for (int i = 0; i < words_in<T>; ++i) add(to, i, std::uint64_t{words[i]} << 32 | 1);
  }

  template <class T>
  void copy(const T* to, const T* from, int count = 1) {
    for (int i = 0; i < count * words_in<T>; ++i)
      add(to, i, reinterpret_cast<std::uintptr_t>(from) + std::size_t{4} * i);
  }
  void flush() {
    if (end_ > (flushes_.empty() ? first_ : flushes_.back())) flushes_.push_back(end_);
  }
  void send() {
    flush();
    for (const int end : flushes_) {
      executor_.start_patches({patches_ + first_, end - first_, end == end_});
      first_ = end;
    }
    flushes_.clear();
  }

  /// Returns a copy of an array as it is now, which `restore` puts back.
  template <class T>
  std::span<const T> keep(const T* array, std::size_t count) {
    Kept& kept =
        kept_.emplace_back(const_cast<T*>(array), std::vector<std::byte>(array != nullptr ? count * sizeof(T) : 0));
    executor_.copy(kept.second.data(), array, kept.second.size());
    return {reinterpret_cast<const T*>(kept.second.data()), kept.second.size() / sizeof(T)};
  }
  void restore() {
    send();
    for (const auto& [array, bytes] : kept_) executor_.copy(array, bytes.data(), bytes.size());
  }

 private:
  using Kept = std::pair<void*, std::vector<std::byte>>;
  static constexpr std::size_t most_flushes = 64;
  template <class T>
  requires(sizeof(T) % 4 == 0) static constexpr int words_in = sizeof(T) / 4;

  void start_again() {
    send();
    executor_.wait();
    first_ = end_ = 0;
  }

  void add(const void* to, int word, std::uint64_t source) {
    if (end_ == capacity_ || flushes_.size() + 1 == most_flushes) [[unlikely]] {
      if (gate_ != nullptr) gate_->wait_for_device();
      start_again();
    }
    patches_[end_++] = {static_cast<std::uint32_t*>(const_cast<void*>(to)) + word, source};
  }

  ContactExecutor& executor_;
  Gate* gate_ = nullptr;
  int capacity_;
  WordPatch* patches_;  // in host memory. Those before the first have been launched
  int first_ = 0, end_ = 0;
  std::vector<int> flushes_;  // where each ended
  std::vector<Kept> kept_;
};

/// Places lists that grow and shrink in one array. Only its constructor allocates.
class ListPlaces {
 public:
  /// The array has `capacity` places, which is enough for all lists at any time.
  ListPlaces(std::size_t lists = 0, int capacity = 0) : rooms_(lists), capacity_(capacity) {}  // NOLINT(*-explicit-*)

  /// Says where a list is to begin with. Such lists come one after the other.
  void start(int list, int count) { rooms_[list] = {std::exchange(end_, end_ + count), count}; }
  /// Returns where the list now starts. With -1 the array is used up: `clear` it, and place every list `tightly`.
  [[nodiscard]] int place(int list, int count, bool tightly) {
    constexpr int multiple = 8;
    if (count <= rooms_[list].second) return rooms_[list].first;
    const int room = tightly ? count : (count + multiple - 1) / multiple * multiple;
    if (end_ + room > capacity_) return -1;
    start(list, room);
    return rooms_[list].first;
  }
  void clear() {
    std::ranges::fill(rooms_, std::pair{0, 0});
    end_ = 0;
  }

 private:
  std::vector<std::pair<int, int>> rooms_;  // the start and the size
  int capacity_;
  int end_ = 0;
};

}  // namespace tetfem::detail
