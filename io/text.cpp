#include "io/text.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <vtkBase64Utilities.h>

#include <algorithm>

namespace tetfem::detail {
namespace {

template <class Item, class Label>
std::string short_list(const std::vector<Item>& items, Label label) {
  constexpr std::size_t most = 24;
  if (items.empty()) return "none";
  std::string list = label(items.front());
  for (std::size_t i = 1; i < std::min(items.size(), most); ++i) list += ", " + label(items[i]);
  return items.size() > most ? fmt::format("{} and {} more", list, items.size() - most) : list;
}

}  // namespace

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

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string text_of(const Vector& vector) { return fmt::format("({:.6g})", fmt::join(vector, ", ")); }

std::string text_of(const Box& box) { return fmt::format("from {} to {}", text_of(box.low), text_of(box.high)); }

std::string label_of(const Group& group) {
  std::string name = fmt::format(R"("{}")", plain_text(group.name));
  if (!group.tag) return name;
  return group.name.empty() ? std::to_string(*group.tag) : fmt::format("{} {}", *group.tag, name);
}

std::string list_of(const std::vector<Group>& groups) {
  return short_list(groups,
                    [](const Group& group) { return fmt::format("{} ({})", label_of(group), group.members.size()); });
}

std::string list_of(const std::vector<DataArray>& arrays) {
  return short_list(arrays, [](const DataArray& array) { return fmt::format(R"("{}")", plain_text(array.name)); });
}

std::string base64_of(std::span<const std::byte> bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  vtkBase64Utilities::Encode(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
                             reinterpret_cast<unsigned char*>(text.data()));
  return text;
}

}  // namespace tetfem::detail
