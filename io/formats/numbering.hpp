#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "io/formats/scanner.hpp"

namespace tetfem::detail {

/// The numbers that a file gives its nodes or elements: in any order, with any gaps.
class Numbering {
 public:
  static constexpr std::int32_t absent = -1;

  /// `item` is for messages: "node" or "element".
  explicit Numbering(const char* item) : item_(item) {}

  /// Gives `id` the next position. Refuses a number that is negative or taken.
  void add(std::int64_t id, const Scanner& place);

  /// The position of `id`, or `absent`.
  [[nodiscard]] std::int32_t find(std::int64_t id) const {
    if (id >= 0 && id < std::ssize(dense_) && dense_[id] != absent) return dense_[id];
    const auto entry = sparse_.find(id);
    return entry == sparse_.end() ? absent : entry->second;
  }

  [[nodiscard]] std::int32_t at(std::int64_t id, const Scanner& place) const {
    const std::int32_t position = find(id);
    if (position == absent) place.fail("it refers to {} {}, which is not defined", item_, id);
    return position;
  }

  /// By position.
  [[nodiscard]] const std::vector<std::int64_t>& ids() const { return ids_; }

 private:
  // The standard hash of an integer is the integer, so evenly spaced numbers could share one bucket.
  struct Scatter {
    std::size_t operator()(std::int64_t id) const noexcept {
      return std::rotl(static_cast<std::uint64_t>(id) * 0x9E3779B97F4A7C15U, 32);
    }
  };

  const char* item_;
  std::vector<std::int64_t> ids_;
  std::vector<std::int32_t> dense_;  ///< By number, for numbers in proportion to the count.
  std::unordered_map<std::int64_t, std::int32_t, Scatter> sparse_;
};

}  // namespace tetfem::detail
