#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/files.hpp"
#include "io/outputs.hpp"
#include "io/scene/origins.hpp"
#include "io/scene/reader.hpp"
#include "io/text.hpp"
#include "solver/schema/checks.hpp"

namespace tetfem {
namespace {

using detail::Entry;
using detail::most_samples;
using detail::with_origin;

MeshingOptions read_meshing(const Entry& root, const SceneOverrides& overrides) {
  if (const std::optional<double> size = overrides.mesh_size; size && (!(*size > 0) || std::isinf(*size)))
    throw InputError(fmt::format("--mesh-size: must be above 0, not {}", *size));
  const std::optional<Entry> size = root.find("mesh_size");
  const std::optional<Entry> key = root.find("element");
  const Element element = overrides.element.value_or(key ? key->choice(detail::names_of(Element{})) : Element::anp);
  return {overrides.mesh_size.value_or(size ? size->positive_number() : 0), element == Element::t10};
}

void read_named_mesh(const Entry& name, double scale, const MeshingOptions& meshing, Scene& scene) {
  std::string text;
  std::vector<std::filesystem::path> paths;
  for (const Entry& item : name.one_or_more()) {
    text += item.text();
    paths.push_back(scene.path.parent_path() / item.text());
  }
  scene.mesh_path = paths.front();
  try {
    scene.mesh_file =
        paths.size() == 1 ? read_mesh(paths[0], scale, meshing) : mesh_surface_files(paths, scale, meshing);
  } catch (const InputError& error) {
    // In double quotes, the \t of a\tumour.vtk has become a tab.
    const bool backslashes = std::ranges::any_of(text, [](unsigned char c) { return c == '\\' || c < ' '; });
    name.refuse(detail::plain_text(error.what()) + (backslashes ? ". Write a path with / in place of \\" : ""));
  }
}

double read_scale(const Entry& root, std::optional<double> scale) {
  const std::optional<Entry> key = root.find("scale");
  const double factor = scale.value_or(key ? key->positive_number() : 1);
  if (!(factor > 0) || std::isinf(factor)) throw InputError(fmt::format("--scale: must be above 0, not {}", factor));
  return factor;
}

// The flag is the setting's last word, with hyphens.
template <class Value, class Target>
void override_setting(const std::optional<Value>& value, const std::string& setting, Target& target, Scene& scene) {
  if (!value) return;
  target = *value;
  std::string flag = "--" + setting.substr(setting.rfind('.') + 1);
  std::ranges::replace(flag, '_', '-');
  scene.origins[setting] = flag;
}

void override_materials(const SceneOverrides& overrides, Scene& scene) {
  for (std::size_t i = 0; i < scene.setup.materials.size(); ++i) {
    Material& material = scene.setup.materials[i];
    const auto set_parameter = [&](const std::optional<double>& value, const std::string& name) {
      if (!value) return;
      override_setting(std::optional(std::vector{*value}), fmt::format("material[{}].{}", i, name),
                       material.parameters[name], scene);
    };
    set_parameter(overrides.young, "young");
    set_parameter(overrides.poisson, "poisson");
    if (overrides.young) material.young_per_tet.clear();
    override_setting(overrides.density, fmt::format("material[{}].density", i), material.density, scene);
  }
}

void override_analysis(const SceneOverrides& overrides, Scene& scene) {
  Analysis& analysis = scene.setup.analysis;
  if (overrides.duration || overrides.steps) {
    analysis.type = AnalysisType::dynamics;
    analysis.duration = 0;
    analysis.steps = 0;
    scene.origins.erase("analysis.duration");
    scene.origins.erase("analysis.steps");
    scene.origins["analysis"] = overrides.duration ? "--duration" : "--steps";
  }
  override_setting(overrides.duration, "analysis.duration", analysis.duration, scene);
  override_setting(overrides.steps, "analysis.steps", analysis.steps, scene);
  override_setting(overrides.time_step, "analysis.time_step", analysis.time_step, scene);
  override_setting(overrides.damping, "analysis.damping", analysis.damping, scene);
  override_setting(overrides.max_added_mass, "analysis.max_added_mass", analysis.max_added_mass, scene);
  override_setting(overrides.tolerance, "analysis.tolerance", analysis.tolerance, scene);
  override_setting(overrides.solver, "analysis.solver", analysis.solver, scene);
  override_setting(overrides.samples, "analysis.samples", scene.samples, scene);
}

void settle_analysis(Scene& scene) {
  const auto samples = scene.origins.find("analysis.samples");
  if (samples != scene.origins.end() && (scene.samples < 1 || scene.samples > most_samples)) {
    throw InputError(
        fmt::format("{}: samples must be from 1 to {}, not {}", samples->second, most_samples, scene.samples));
  }
  Analysis& analysis = scene.setup.analysis;
  if (analysis.type == AnalysisType::statics) {
    analysis.steps = 0;
    analysis.energy_balance = false;
  }
}

}  // namespace

Scene read_scene(const std::filesystem::path& path, const SceneOverrides& overrides) {
  const bool is_scene = detail::extension_of(path) == ".toml";
  const toml::table document = is_scene ? detail::parse_toml(path) : toml::table{};
  const Entry root(document, path);
  root.allow_only(detail::scene_keys_of<Setup>());

  Scene scene{.path = path, .mesh_path = path};
  Setup& setup = scene.setup;
  root.list_origins(scene.origins);
  const double scale = read_scale(root, overrides.scale);
  const MeshingOptions meshing = read_meshing(root, overrides);
  if (is_scene) {
    read_named_mesh(root.at("mesh"), scale, meshing, scene);
  } else {
    scene.mesh_file = read_mesh(path, scale, meshing);
  }
  if (const auto name = root.find("region_array"))
    scene.mesh_file.regions = detail::regions_of_array(*name, scene.mesh_file);

  setup.analysis.energy_balance = true;
  detail::SceneReader reader(scene, scale);
  reader.read_setup(root, overrides.element);
  for (const std::string& side : overrides.fixed_sides) reader.fix_side(side);
  override_analysis(overrides, scene);
  settle_analysis(scene);
  override_materials(overrides, scene);
  override_setting(overrides.element, "element", setup.element, scene);
  override_setting(overrides.gravity, "gravity", setup.gravity, scene);
  scene.stretch_test = !detail::has_conditions(setup);
  if (scene.stretch_test) {
    setup.supports =
        with_origin(scene, [&] { return stretch_test_supports(detail::edited_mesh(scene.mesh_file.mesh, setup)); });
  }
  return scene;
}

Model build_model(const Scene& scene) {
  return with_origin(scene, [&] { return Model::build(scene.mesh_file.mesh, scene.setup); });
}

}  // namespace tetfem
