#pragma once

#include <cstring>
#include <string>

#include "io/record_stream.hpp"

namespace tetfem::testing {

/// Mends the size and the checksum of a checkpoint that has been tampered with.
[[nodiscard]] inline std::string resealed(std::string bytes) {
  const std::uint64_t size = bytes.size();
  if (size < 32) return bytes;
  std::memcpy(&bytes[16], &size, sizeof size);
  const std::uint64_t checksum = XXH3_64bits(bytes.data(), size - 8);
  std::memcpy(&bytes[size - 8], &checksum, sizeof checksum);
  return bytes;
}

}  // namespace tetfem::testing
