#include "report/page_json.hpp"

#include "io/text.hpp"
#include "report/page_file.hpp"
#include "solver/common/names.hpp"
#include "solver/terms/term.hpp"

namespace tetfem::detail {
namespace {

template <class Rows>
Json column_json(const Rows& rows, std::size_t column) {
  std::vector<double> values;
  values.reserve(rows.size());
  for (const auto& row : rows) values.push_back(row[column]);
  Quantised packed = quantise(values);
  return {{"low", packed.low}, {"high", packed.high}, {"count", rows.size()}, {"levels", std::move(packed.base64)}};
}

template <class T>
std::string bytes_json(const std::vector<T>& values) {
  return base64_of(std::as_bytes(std::span(values)));
}

Json triangles_json(std::span<const Vector> vertices, const std::vector<Triangle>& triangles) {
  return {{"triangles", bytes_json(triangles)},
          {"axes", Json::array({column_json(vertices, 0), column_json(vertices, 1), column_json(vertices, 2)})}};
}

Json pose_json(const Pose& pose) { return {{"position", pose.position}, {"orientation", pose.orientation}}; }

Json tool_json(const Tool& tool) {
  return {{"name", tool.name},
          {"shape", name_of(tool.shape)},
          {"radius", tool.radius},
          {"length", tool.length},
          {"size", tool.size},
          {"friction", tool.friction},
          {"surface", triangles_json(tool.surface.vertices, tool.surface.triangles)},
          {"start", pose_json(tool.path.front())}};
}

// In the order of `DrawnLines`.
Json lines_json(const Setup& setup) {
  Json lines = Json::array();
  const auto add = [&](const char* kind, const std::vector<Vector>& points, const std::optional<Vector>& anchor) {
    lines.push_back({{"kind", kind}, {"points", points}, {"anchor", anchor ? Json(*anchor) : Json()}});
  };
  for (const Cable& cable : setup.cables) add("cable", cable.points, cable.anchor);
  for (const Spring& spring : setup.springs)
    add("spring", spring.to ? std::vector{spring.from, *spring.to} : std::vector{spring.from}, spring.anchor);
  return lines;
}

}  // namespace

std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string key_of_region(const Group& region) {
  return region.name.empty() ? std::to_string(region.tag.value_or(0)) : region.name;
}

Json scene_json(const Setup& setup, std::span<const Group> regions) {
  Json readings = Json::array();
  for (const auto& [path, column, values, unit] : readings_of(setup, {})) {
    if (unit != nullptr)
      readings.push_back({{"name", path[1]}, {"quantity", path.size() > 2 ? path[2] : "rotation"}, {"unit", unit}});
  }
  return {{"dynamic", setup.analysis.type == AnalysisType::dynamics},
          {"regions", list_json(regions.size() > most_drawn_regions ? regions.first(0) : regions, key_of_region)},
          {"tools", list_json(setup.tools, tool_json)},
          {"lines", lines_json(setup)},
          {"cuts", list_json(setup.cuts, [](const Cut& cut) { return cut.corners; })},
          {"readings", std::move(readings)}};
}

Json readings_json(const Setup& setup, const Measurements& measured) {
  Json list = Json::array();
  for (const Reading& reading : readings_of(setup, measured)) {
    if (reading.unit != nullptr) list.push_back(reading.values);
  }
  return list;
}

Json shape_json(const Patch& patch) {
  const std::size_t count = patch.tets.empty() ? patch.face_vertices : patch.nodes.size();
  std::vector<std::uint8_t> regions;
  for (const auto& zone : std::span(patch.zones).first(count)) regions.push_back(zone[0]);
  return {{"surface", triangles_json(std::span(patch.rest).first(patch.face_vertices), patch.faces)},
          {"interior", triangles_json(std::span(patch.rest).first(count).subspan(patch.face_vertices), {})["axes"]},
          {"flags", base64_of(std::as_bytes(std::span(patch.flags).first(patch.face_vertices)))},
          {"regions", bytes_json(regions)},
          {"nodes_per_tet", patch.nodes_per_tet},
          {"tets", bytes_json(patch.tets)}};
}

Json frame_json(const PatchFrame& frame, std::size_t fields) {
  Json json{{"time", frame.time},
            {"tools", list_json(frame.tools, pose_json)},
            {"line_points", frame.line_points},
            {"peaks", frame.peaks},
            {"has_interior", frame.has_interior}};
  for (std::size_t field = 0; field < fields; ++field)
    json[drawn_field_names[field]] = column_json(frame.per_vertex, field);
  return json;
}

}  // namespace tetfem::detail
