#pragma once

// Names and numbers as text, for people and for files.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tetfem/mesh_file.hpp"

namespace tetfem::detail {

/// One line of valid UTF-8: other bytes become U+FFFD, and control characters spaces.
[[nodiscard]] std::string plain_text(std::string_view text);
/// For the inside of an attribute's double quotes.
[[nodiscard]] std::string xml_text(std::string_view text);
/// One cell, which a spreadsheet will not take for a formula.
[[nodiscard]] std::string csv_text(std::string_view text);
[[nodiscard]] std::string base64_of(std::span<const std::byte> bytes);

/// "1 node", "2 nodes".
[[nodiscard]] std::string counted(std::int64_t count, std::string_view noun);
[[nodiscard]] std::string text_of(const Vector& vector);
[[nodiscard]] std::string text_of(const Box& box);

[[nodiscard]] std::string label_of(const Group& group);
/// The first few, or "none".
[[nodiscard]] std::string list_of(const std::vector<Group>& groups);
[[nodiscard]] std::string list_of(const std::vector<DataArray>& arrays);

}  // namespace tetfem::detail
