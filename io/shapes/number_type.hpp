#pragma once

#include "io/formats/scanner.hpp"

namespace tetfem::detail {

/// Of the numbers in a binary file.
struct NumberType {
  enum Kind { unsigned_integer, signed_integer, real } kind;
  int bytes;

  /// Calls `visit` with a 0 of the type.
  template <class Visit>
  auto visit(Visit visit) const {
    if (kind == real) return bytes == 4 ? visit(float{}) : visit(double{});
    const bool has_sign = kind == signed_integer;
    if (bytes == 1) return has_sign ? visit(std::int8_t{}) : visit(std::uint8_t{});
    if (bytes == 2) return has_sign ? visit(std::int16_t{}) : visit(std::uint16_t{});
    if (bytes == 4) return has_sign ? visit(std::int32_t{}) : visit(std::uint32_t{});
    return has_sign ? visit(std::int64_t{}) : visit(std::uint64_t{});
  }
};

}  // namespace tetfem::detail
