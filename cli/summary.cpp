#include "cli/summary.hpp"

#include "cli/diagnosis.hpp"
#include "io/files.hpp"
#include "io/history.hpp"
#include "io/result_arrays.hpp"
#include "mesh/repair.hpp"
#include "solver/common/names.hpp"
#include "solver/model/mesh_edits.hpp"
#include "solver/model/quadratic_mesh.hpp"
#include "solver/terms/term.hpp"

namespace tetfem::cli {
namespace {

using detail::name_of;

Json element_json(const Scene& scene, std::int64_t index) {
  const ElementPlace place = locate_element(scene.mesh_file, index);
  Json element{{"index", place.index}, {"position", place.position}};
  if (place.id) element["element_id"] = *place.id;
  return element;
}

Json groups_json(const std::vector<Group>& groups) {
  Json list = Json::array();
  for (const Group& group : groups) {
    Json& entry = list.emplace_back();
    if (group.tag) entry["tag"] = *group.tag;
    if (!group.name.empty()) entry["name"] = group.name;
    entry["size"] = group.members.size();
    if (!group.faces.empty()) entry["faces"] = group.faces.size();
  }
  return list;
}

Json arrays_json(const std::vector<DataArray>& arrays) {
  Json list = Json::array();
  for (const DataArray& array : arrays) list.push_back({{"name", array.name}, {"components", array.components}});
  return list;
}

void add_measurements(Json& summary, const Setup& setup, const Measurements& measured) {
  for (const char* key : {"reactions", "torques", "probes", "tools", "energies"}) summary[key] = Json::object();
  for (const detail::Reading& reading : detail::readings_of(setup, measured)) {
    Json* place = &summary;
    for (const std::string& key : reading.path) place = &(*place)[key];
    *place = reading.values.size() == 1 ? Json(reading.values[0]) : Json(reading.values);
  }
  for (const auto& [name, value] : detail::named_energies(measured.energies)) summary["energies"][name] = value;
}

void add_stresses(Json& summary, const Setup& setup, const StressFacts& stresses) {
  Json& probes = summary["probe_stresses"] = Json::object();
  for (std::size_t i = 0; i < stresses.probes.size(); ++i) probes[setup.probes[i].name] = stresses.probes[i];
  for (const auto& [region, peak] : stresses.peak_von_mises) summary["peak_von_mises"][region] = peak;
}

Json quality_json(const Scene& scene, const detail::MeshQuality& quality) {
  return {{"least_shape", quality.least_shape},
          {"median_shape", quality.median_shape},
          {"least_altitude", quality.least_altitude},
          {"median_altitude", quality.median_altitude},
          {"slivers", quality.slivers},
          {"worst_element", element_json(scene, quality.worst_element)}};
}

// Of the simulated tetrahedra, with the curved edges of t10.
Json volumes_json(const Scene& scene, const Model& model) {
  const MeshFile& file = scene.mesh_file;
  const TetMesh mesh = detail::edited_mesh(file.mesh, scene.setup);
  std::vector<double> volumes = detail::solid_volumes(mesh);
  for (int tet = 0; tet < detail::count_of(volumes); ++tet) {
    if (model.setup().element == Element::t10 && volumes[tet] != 0 && detail::has_ten_nodes(mesh, tet))
      volumes[tet] = detail::curved_volume(mesh, tet);
  }
  Json json = Json::object();
  for (const Group& region : file.regions) {
    double volume = 0;
    for (const int tet : region.members) volume += std::abs(volumes[tet]);
    json[detail::key_of_region(region)] = volume;
  }
  return json;
}

void write(const std::filesystem::path& path, const Json& summary) {
  detail::write_whole(path, [&](std::ostream& out) { out << json_text(summary, 2) << '\n'; });
}

}  // namespace

Json problem_json(const std::string& status, const Scene& scene, const Model& model) {
  const MeshReport& mesh = model.report();
  const TimeStepReport& step = model.time_step_report();
  const detail::MeshQuality quality = simulated_quality(scene);
  return {{"status", status},
          {"mesh",
           {{"nodes", mesh.nodes},
            {"tets", mesh.tets},
            {"volume", mesh.volume},
            {"reoriented", mesh.reoriented},
            {"degenerate", mesh.degenerate},
            {"duplicates", mesh.duplicates},
            {"unused_nodes", mesh.unused_nodes},
            {"left_out", mesh.left_out},
            {"merged_nodes", mesh.merged_nodes},
            {"added_nodes", mesh.added_nodes},
            {"bodies", mesh.bodies},
            {"bounds", {mesh.bounds.low, mesh.bounds.high}},
            {"region_volumes", volumes_json(scene, model)},
            {"least_dihedral", quality.least_dihedral},
            {"greatest_dihedral", quality.greatest_dihedral},
            {"notes", scene.mesh_file.notes}}},
          {"quality", quality_json(scene, quality)},
          {"stable_time_step", step.time_step},
          {"unscaled_time_step", step.unscaled_time_step},
          {"added_mass", step.added_mass},
          {"largest_mass_factor", step.largest_mass_factor},
          {"limiting_element", element_json(scene, step.limiting_element)},
          {"warnings", problem_warnings(scene, model)}};
}

void write_check_summary(const std::filesystem::path& path, const Scene& scene, const Model& model) {
  const MeshFile& file = scene.mesh_file;
  Json summary = problem_json("checked", scene, model);
  summary["mesh"].update({{"regions", groups_json(file.regions)},
                          {"node_sets", groups_json(file.node_sets)},
                          {"point_arrays", arrays_json(file.point_arrays)},
                          {"cell_arrays", arrays_json(file.cell_arrays)}});
  write(path, summary);
}

Json run_json(const Scene& scene, const Model& model, const Outcome& outcome) {
  const StepReport& report = outcome.report;
  Json summary = problem_json(name_of(report.status), scene, model);
  for (const std::string& warning : run_warnings(scene, model, outcome)) summary["warnings"].push_back(warning);
  summary.update({{"device", name_of(outcome.options.device)},
                  {"device_name", outcome.device_name},
                  {"assembly", name_of(outcome.options.assembly)},
                  {"layout", name_of(outcome.options.layout)},
                  {"precision", name_of(outcome.options.precision)},
                  {"in_double", report.in_double},
                  {"element", name_of(model.setup().element)},
                  {"solver", name_of(report.solver)},
                  {"force_evaluations", report.force_evaluations},
                  {"steps", report.steps},
                  {"time", report.time},
                  {"setup_seconds", outcome.setup_seconds},
                  {"solve_seconds", outcome.solve_seconds},
                  {"recovery_seconds", outcome.recovery_seconds},
                  {"inverted_elements", report.inverted_elements},
                  {"max_displacement", outcome.max_displacement}});
  if (scene.setup.analysis.type == AnalysisType::statics) {
    summary["residual"] = report.residual;
    summary["error_estimate"] = outcome.stresses.error_estimate;
  } else {
    summary["time_step"] = report.time_step;
  }
  if (outcome.pieces) summary.update({{"pieces", *outcome.pieces}, {"cutting_stopped", report.cutting_stopped}});
  if (report.failing_element >= 0) summary["failing_element"] = element_json(scene, report.failing_element);
  add_measurements(summary, scene.setup, outcome.measurements);
  add_stresses(summary, scene.setup, outcome.stresses);
  for (const RankFacts& rank : outcome.ranks) {
    summary["ranks"].push_back({{"tets", rank.tets},
                                {"nodes", rank.nodes},
                                {"neighbours", rank.neighbours},
                                {"halo_nodes", rank.halo_nodes},
                                {"resident_bytes", rank.resident_bytes},
                                {"sends_from_gpu", rank.sends_from_gpu}});
  }
  return summary;
}

void write_run_summary(const std::filesystem::path& path, const Scene& scene, const Model& model,
                       const Outcome& outcome) {
  write(path, run_json(scene, model, outcome));
}

}  // namespace tetfem::cli
