#include "cli/page.hpp"

#include <nlohmann/json.hpp>

#include "cli/diagnosis.hpp"
#include "cli/summary.hpp"
#include "io/history.hpp"
#include "io/text.hpp"
#include "report/drawn_surface.hpp"
#include "report/page_file.hpp"
#include "solver/common/names.hpp"
#include "solver/schema/schema.hpp"
#include "solver/terms/term.hpp"

namespace tetfem::cli {
namespace {

Json quantised_json(std::span<const double> values) {
  const detail::Quantised packed = detail::quantise(values);
  return {{"low", packed.low}, {"high", packed.high}, {"levels", packed.base64}};
}

Json triangles_json(const TriangleMesh& mesh) {
  Json json{{"triangles", detail::base64_of(std::as_bytes(std::span(mesh.triangles)))}};
  std::vector<double> along(mesh.vertices.size());
  for (int axis = 0; axis < 3; ++axis) {
    std::ranges::transform(mesh.vertices, along.begin(), [&](const Vector& vertex) { return vertex[axis]; });
    json["axes"].push_back(quantised_json(along));
  }
  return json;
}

Json pose_json(const Pose& pose) { return {{"position", pose.position}, {"orientation", pose.orientation}}; }

Json tool_json(const Tool& tool) {
  return {{"name", tool.name},
          {"shape", detail::name_of(tool.shape)},
          {"radius", tool.radius},
          {"length", tool.length},
          {"size", tool.size},
          {"friction", tool.friction},
          {"surface", triangles_json(tool.surface)},
          {"start", pose_json(tool.path.front())}};
}

Json material_json(const Material& material) {
  Json json{{"model", material.model},
            {"parameters", material.parameters},
            {"density", material.density},
            {"tets", material.tets.size()},
            {"young_by_element", !material.young_per_tet.empty()},
            {"fibre_families", material.fibres.size()},
            {"long_term", material.moduli == Moduli::long_term},
            {"prony", Json::array()}};
  if (material.active) json["active_stress"] = material.active->stress;
  for (const PronyTerm& term : material.prony) json["prony"].push_back({{"share", term.share}, {"time", term.time}});
  return json;
}

template <class Item, class Convert>
Json list_json(const std::vector<Item>& items, Convert convert) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(convert(item));
  return list;
}

// What the supports and loads were given, where it has a unit and is not zero: [label, numbers, unit].
Json loads_json(const Setup& setup) {
  Json rows = Json::array();
  const auto add = [&]<class T>(const std::string& label, const detail::Key& key, const T& value) {
    if constexpr (std::same_as<T, std::optional<double>> || std::same_as<T, std::optional<Vector>>) {
      if (*key.unit != 0 && value) rows.push_back({label, *value, key.unit});
    } else if constexpr (std::same_as<T, double> || std::same_as<T, Vector>) {
      if (*key.unit != 0 && value != T{}) rows.push_back({label, value, key.unit});
    }
  };
  detail::for_each_field(setup, [&](const detail::Key& /*list*/, const auto& items) {
    if constexpr (
        requires { items[0].nodes; } || requires { items[0].anchor; }) {
      for (std::size_t i = 0; i < items.size(); ++i) {
        const std::string title = std::string(detail::Schema<std::remove_cvref_t<decltype(items[i])>>::name) + ' ' +
                                  (items[i].name.empty() ? std::to_string(i + 1) : items[i].name);
        detail::for_each_field(items[i], [&](const detail::Key& key, const auto& value) {
          add(title + ": " + key.setting_name(), key, value);
        });
      }
    }
  });
  return rows;
}

// What a row's readings are.
Json readings_json(const Setup& setup) {
  Json list = Json::array();
  for (const auto& [path, column, values, unit] : detail::readings_of(setup, {})) {
    if (unit != nullptr)
      list.push_back({{"name", path[1]}, {"quantity", path.size() > 2 ? path[2] : "rotation"}, {"unit", unit}});
  }
  return list;
}

Json settings_json(const Scene& scene, const Model& model) {
  const Setup& setup = scene.setup;
  const Analysis& analysis = setup.analysis;
  const auto name = [](const auto& item) { return item.name; };
  return {{"input", scene.path.string()},
          {"mesh", scene.mesh_path.string()},
          {"dynamic", analysis.type == AnalysisType::dynamics},
          {"duration", analysis.duration},
          {"steps", analysis.steps},
          {"damping", analysis.damping},
          {"tolerance", analysis.tolerance},
          {"element", detail::name_of(model.setup().element)},
          {"gravity", setup.gravity},
          {"prestress", setup.prestress},
          {"stretch_test", scene.stretch_test},
          {"selections", scene.selections},
          {"materials", list_json(setup.materials, material_json)},
          {"loads", loads_json(setup)},
          {"supports", list_json(setup.supports, name)},
          {"probes", list_json(setup.probes, name)},
          {"readings", readings_json(setup)},
          {"tools", list_json(setup.tools, tool_json)}};
}

// Lists in the order of the set-up, since names that are not UTF-8 may come out the same.
Json row_json(const Setup& setup, const detail::MeasuredRow& row) {
  const Measurements& measured = row.measurements;
  Json json{{"time", row.time},
            {"probes", measured.probes},
            {"reactions", list_json(measured.reactions, [](const Reaction& reaction) { return reaction.force; })},
            {"torques", list_json(measured.reactions, [](const Reaction& reaction) { return reaction.torque; })},
            {"tool_forces", list_json(measured.tools, [](const Wrench& tool) { return tool.force; })},
            {"tool_positions", list_json(measured.tools, [](const Wrench& tool) { return tool.position; })}};
  for (const detail::Reading& reading : detail::readings_of(setup, measured)) {
    if (reading.unit != nullptr) json["readings"].push_back(reading.values);
  }
  for (const auto& [name, value] : detail::named_energies(measured.energies)) json["energies"][name] = value;
  return json;
}

Json surface_json(const detail::DrawnSurface& surface) {
  return {{"surface", triangles_json(surface.rest)},
          {"held", detail::base64_of(std::as_bytes(std::span(surface.held)))}};
}

Json frame_json(const detail::PatchFrame& moment, const detail::DrawnSurface::Fields& fields) {
  Json frame{{"time", moment.time}, {"tools", list_json(moment.tools, pose_json)}};
  for (std::size_t field = 0; field < fields.size(); ++field)
    frame[detail::drawn_field_names[field]] = quantised_json(fields[field]);
  return frame;
}

Json page_json(const Scene& scene, const Model& model, Json summary, const detail::Recording& recording) {
  const detail::DrawnSurface surface = detail::join_patches(recording.patches);
  Json page{
      {"version", TETFEM_VERSION},
      {"summary", std::move(summary)},
      {"settings", settings_json(scene, model)},
      {"sliver_shape", detail::sliver_shape},
      {"rows", list_json(recording.rows, [&](const detail::MeasuredRow& row) { return row_json(scene.setup, row); })},
      {"frames", Json::array()}};
  page.update(surface_json(surface));
  for (std::size_t i = 0; i < surface.frames.size(); ++i)
    page["frames"].push_back(frame_json(recording.patches.front().frames[i], surface.frames[i]));
  for (const detail::Patch& patch : recording.after_cuts) {
    const detail::DrawnSurface cut = detail::join_patches({patch});
    page["frames"].push_back(frame_json(patch.frames.front(), cut.frames.front()));
    page["frames"].back().update(surface_json(cut));
  }
  return page;
}

}  // namespace

void write_check_page(const std::filesystem::path& path, const Scene& scene, const Model& model) {
  const Json page = page_json(scene, model, problem_json("checked", scene, model), detail::Recorder(model).take());
  detail::write_page(path, json_text(page));
}

void write_run_page(const std::filesystem::path& path, const Scene& scene, const Model& model, const Outcome& outcome,
                    const detail::Recording& recording) {
  Json page = page_json(scene, model, run_json(scene, model, outcome), recording);
  page["shortfall"] = explain_shortfall(scene, model, outcome);
  page["first_step"] = outcome.first_step;
  detail::write_page(path, json_text(page));
}

}  // namespace tetfem::cli
