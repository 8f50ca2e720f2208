#pragma once

// What the report and the live view both tell their page, as page/data.js reads it.

#include <nlohmann/json.hpp>

#include "report/patch.hpp"

namespace tetfem::detail {

using Json = nlohmann::ordered_json;

/// Valid UTF-8, though a mesh file's names may be in any encoding. On one line if `indent` is negative.
[[nodiscard]] std::string json_text(const Json& json, int indent = -1);

template <class Items, class Convert>
[[nodiscard]] Json list_json(const Items& items, Convert convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

/// Its name, or else its tag.
[[nodiscard]] std::string key_of_region(const Group& region);

/// The regions, tools, cables, springs and cuts that are drawn, and what the readings of a row are.
[[nodiscard]] Json scene_json(const Setup& setup, std::span<const Group> regions);
[[nodiscard]] Json readings_json(const Setup& setup, const Measurements& measured);
[[nodiscard]] Json shape_json(const Patch& patch);
/// With the first `fields` of `drawn_field_names`.
[[nodiscard]] Json frame_json(const PatchFrame& frame, std::size_t fields = drawn_field_names.size());

}  // namespace tetfem::detail
