#include "io/text.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <vtkBase64Utilities.h>

#include <algorithm>

namespace tetfem::detail {

std::string plain_text(std::string_view text) {
  using Json = nlohmann::json;
  auto valid = Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace)).get<std::string>();
  std::ranges::replace_if(
      valid, [](unsigned char c) { return c < ' '; }, ' ');
  return valid;
}

std::string xml_text(std::string_view text) {
  constexpr std::string_view markup = "&<>\"";
  std::string escaped;
  for (const char c : plain_text(text)) {
    escaped += markup.find(c) == markup.npos ? std::string(1, c) : fmt::format("&#{};", static_cast<int>(c));
  }
  return escaped;
}

std::string csv_text(std::string_view text) {
  std::string cell = plain_text(text);
  if (cell.find_first_of("=+-@ ") == 0) cell.insert(cell.begin(), '\'');
  if (cell.find_first_of(",;\"") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string base64_of(std::span<const std::byte> bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  vtkBase64Utilities::Encode(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
                             reinterpret_cast<unsigned char*>(text.data()));
  return text;
}

}  // namespace tetfem::detail
