#pragma once

#include <xxhash.h>

#include <bit>
#include <cstdint>
#include <memory>
#include <ostream>
#include <span>
#include <string_view>

namespace tetfem::detail {

static_assert(std::endian::native == std::endian::little, "checkpoints store numbers as they lie in memory");

/// Encodes the words and records of docs/checkpoints.md, and hashes their bytes.
class RecordStream {
 public:
  /// With no `out`, it only hashes.
  explicit RecordStream(std::ostream* out = nullptr) : out_(out) {
    if (XXH3_64bits_reset(hash_.get()) != XXH_OK) throw std::bad_alloc();
  }

  void bytes(std::string_view data) {
    XXH3_64bits_update(hash_.get(), data.data(), data.size());
    if (out_ != nullptr) out_->write(data.data(), std::ssize(data));
  }
  void word(std::uint64_t value) { bytes({reinterpret_cast<const char*>(&value), sizeof value}); }
  void numbers(std::span<const double> values) {
    bytes({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  }
  /// `count` numbers must follow.
  void begin_record(std::string_view name, std::uint64_t count) {
    word(name.size());
    bytes(name);
    word(count);
  }

  /// Of all bytes so far.
  [[nodiscard]] std::uint64_t hash() const { return XXH3_64bits_digest(hash_.get()); }

 private:
  std::ostream* out_;
  std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> hash_{XXH3_createState(), XXH3_freeState};
};

}  // namespace tetfem::detail
