#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "kernels/executor.hpp"

namespace tetfem::detail {

/// Gathers arrays into one allocation, so that a shortage of memory is known, with its size, before anything is copied.
/// Each `pointer` is set by `place`: to null if its array is empty.
class Arena {
 public:
  template <class T>
  void add_unset(T*& pointer, std::size_t count, const void* contents = nullptr) {
    pointer = nullptr;
    if (count == 0) return;
    arrays_.push_back({bytes_, count * sizeof(T), contents, std::is_const_v<T>,
                       [&pointer](std::byte* at) { pointer = reinterpret_cast<T*>(at); }});
    bytes_ += (count * sizeof(T) + array_alignment - 1) / array_alignment * array_alignment;
  }

  /// `contents` must last until `place`.
  template <class T, class Host>
  void add(T*& pointer, const std::vector<Host>& contents) {
    static_assert(sizeof(T) == sizeof(Host));
    add_unset(pointer, contents.size(), contents.data());
  }

  template <class T, class Host>
  void add(T*& pointer, std::vector<Host>&& contents) {
    add(pointer, keep(std::move(contents)));
  }

  template <class T>
  void add_zeros(T*& pointer, std::size_t count) {
    add(pointer, std::vector<T>(count));
  }

  /// Keeps `contents` until `place`, which copies an array only after it has set the pointers of all earlier ones.
  template <class T>
  std::vector<T>& keep(std::vector<T> contents) {
    const auto kept = std::make_shared<std::vector<T>>(std::move(contents));
    kept_.push_back(kept);
    return *kept;
  }

  /// For pointers into other arrays.
  void after_placing(std::function<void()> link) { links_.push_back(std::move(link)); }

  /// Returns the bytes taken.
  template <class Real>
  std::size_t place(Executor<Real>& executor) const {
    place_at(executor.allocate(bytes_), executor);
    return bytes_;
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  void place_at(std::byte* memory, ContactExecutor& executor) const {
    for (const Array& array : arrays_) {
      array.point(memory + array.offset);
      executor.placed_arrays.push_back({memory + array.offset, array.bytes, array.is_constant});
      if (array.contents != nullptr) executor.copy(memory + array.offset, array.contents, array.bytes);
    }
    for (const auto& link : links_) link();
  }

 private:
  struct Array {
    std::size_t offset;
    std::size_t bytes;
    const void* contents;
    bool is_constant;
    std::function<void(std::byte*)> point;
  };
  std::vector<Array> arrays_;
  std::vector<std::shared_ptr<void>> kept_;
  std::vector<std::function<void()>> links_;
  std::size_t bytes_ = 0;
};

}  // namespace tetfem::detail
