#pragma once

// Users' text, made safe for messages and for files.

#include <span>
#include <string>
#include <string_view>

#include "solver/common/text.hpp"

namespace tetfem::detail {

/// One line of valid UTF-8: other bytes become U+FFFD, and control characters spaces.
[[nodiscard]] std::string plain_text(std::string_view text);
/// For the inside of an attribute's double quotes.
[[nodiscard]] std::string xml_text(std::string_view text);
/// One cell, which a spreadsheet will not take for a formula.
[[nodiscard]] std::string csv_text(std::string_view text);
[[nodiscard]] std::string base64_of(std::span<const std::byte> bytes);

}  // namespace tetfem::detail
