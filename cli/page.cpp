#include "cli/page.hpp"

#include "cli/diagnosis.hpp"
#include "cli/summary.hpp"
#include "io/history.hpp"
#include "report/page_file.hpp"
#include "solver/common/names.hpp"
#include "solver/schema/schema.hpp"

namespace tetfem::cli {
namespace {

using detail::list_json;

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

Json settings_json(const Scene& scene, const Model& model) {
  const Setup& setup = scene.setup;
  const Analysis& analysis = setup.analysis;
  const auto name = [](const auto& item) { return item.name; };
  Json json{{"input", scene.path.string()},
            {"mesh", scene.mesh_path.string()},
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
            {"probes", list_json(setup.probes, name)}};
  json.update(detail::scene_json(setup, scene.mesh_file.regions));
  return json;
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
  json["readings"] = detail::readings_json(setup, measured);
  for (const auto& [name, value] : detail::named_energies(measured.energies)) json["energies"][name] = value;
  return json;
}

Json page_json(const Scene& scene, const Model& model, Json summary, const detail::Recording& recording) {
  const detail::Patch whole = detail::join_patches(recording.patches);
  Json page{
      {"version", TETFEM_VERSION},
      {"summary", std::move(summary)},
      {"settings", settings_json(scene, model)},
      {"sliver_shape", detail::sliver_shape},
      {"rows", list_json(recording.rows, [&](const detail::MeasuredRow& row) { return row_json(scene.setup, row); })},
      {"frames", Json::array()}};
  page.update(detail::shape_json(whole));
  for (const detail::PatchFrame& frame : whole.frames) page["frames"].push_back(detail::frame_json(frame));
  for (const detail::Patch& cut : recording.after_cuts) {
    page["frames"].push_back(detail::frame_json(cut.frames.front()));
    page["frames"].back().update(detail::shape_json(cut));
  }
  return page;
}

}  // namespace

void write_check_page(const std::filesystem::path& path, const Scene& scene, const Model& model) {
  const Json page = page_json(scene, model, problem_json("checked", scene, model),
                              detail::Recorder(model, scene.mesh_file.regions).take());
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
