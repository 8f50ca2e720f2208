#pragma once

// The page as a file, and arrays as the text that page/data.js reads.

#include <filesystem>
#include <ostream>
#include <span>
#include <string>
#include <string_view>

namespace tetfem::detail {

/// The page with its scripts, before and after its data. embed.cmake defines them.
extern const std::string_view page_before_data;
extern const std::string_view page_after_data;

/// Numbers in 16 bits each: 0 is `low`, and 65535 is `high`. If those are equal, there is no text.
struct Quantised {
  double low = 0;
  double high = 0;
  std::string base64;
};

/// What is not finite becomes `low`.
[[nodiscard]] Quantised quantise(std::span<const double> values);

void write_page(std::ostream& out, std::string_view json);
/// Whole or not at all. Throws `SystemError`.
void write_page(const std::filesystem::path& path, std::string_view json);

}  // namespace tetfem::detail
