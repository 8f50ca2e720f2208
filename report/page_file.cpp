#include "report/page_file.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "io/files.hpp"
#include "io/text.hpp"

namespace tetfem::detail {

static_assert(std::endian::native == std::endian::little, "browsers read typed arrays in this order");

Quantised quantise(std::span<const double> values) {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  if (low >= high) return {low > high ? 0 : low, low > high ? 0 : low, ""};
  std::vector<std::uint16_t> levels(values.size());
  std::ranges::transform(values, levels.begin(), [&](double value) {
    const double share = (value - low) / (high - low);
    return static_cast<std::uint16_t>(std::isfinite(share) ? std::lround(65535 * share) : 0);
  });
  return {low, high, base64_of(std::as_bytes(std::span(levels)))};
}

void write_page(std::ostream& out, std::string_view json) {
  out << page_before_data;
  // In JSON a '<' can only be in a string. With none, no name can end the script element or open a comment.
  for (std::size_t next = 0; (next = json.find('<')) != std::string_view::npos; json.remove_prefix(next + 1)) {
    out << json.substr(0, next) << "\\u003c";
  }
  out << json << page_after_data;
}

void write_page(const std::filesystem::path& path, std::string_view json) {
  write_whole(path, [&](std::ostream& out) { write_page(out, json); });
}

}  // namespace tetfem::detail
