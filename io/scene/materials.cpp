#include <fmt/core.h>

#include <algorithm>

#include "io/scene/lookup.hpp"
#include "io/scene/parts.hpp"
#include "kernels/materials/catalogue.hpp"

namespace tetfem::detail {
namespace {

Words parameters_of(const Entry& table) {
  Names<Words> models;
  for (const MaterialKind& kind : material_kinds()) models.emplace_back(kind.name, kind.parameter_names);
  if (const auto named = table.find("model")) return named->choice(models);
  return std::ranges::find(models, Material{}.model, &Names<Words>::value_type::first)->second;
}

std::vector<Vector> read_fibre_family(const Entry& family, const MeshFile& mesh_file) {
  if (!family.is_text()) return {family.vector()};
  const std::vector<double>& values = cell_array(family, 3, mesh_file).values;
  std::vector<Vector> directions(values.size() / 3);
  for (std::size_t i = 0; i < values.size(); ++i) directions[i / 3][i % 3] = values[i];
  return directions;
}

Material read_material(const Entry& table, const MeshFile& mesh_file) {
  Material material;
  material.parameters.clear();
  if (const auto model = table.find("model")) material.model = model->text();
  const Words parameters = parameters_of(table);
  Words keys = parameters;
  keys.insert(keys.end(), {"region", "model", "density", "fibres", "prony"});
  table.allow_only(keys);

  for (const std::string& name : parameters) {
    const std::optional<Entry> value = table.find(name);
    if (!value) continue;
    if (name == "young" && value->is_text()) {
      material.young_per_tet = cell_array(*value, 1, mesh_file).values;
    } else {
      for (const Entry& term : value->one_or_more()) material.parameters[name].push_back(term.number());
    }
  }
  if (const auto region = table.find("region")) material.tets = tets_of_regions(*region, mesh_file);
  if (const auto density = table.find("density")) material.density = density->number();
  if (const auto fibres = table.find("fibres")) {
    std::vector<Entry> families = fibres->one_or_more();
    if (families.size() == 3 && !families[0].is_list() && !families[0].is_text())
      families = {*fibres};  // one direction
    for (const Entry& family : families) material.fibres.push_back(read_fibre_family(family, mesh_file));
  }
  if (const auto prony = table.find("prony")) {
    for (const Entry& term : prony->items()) {
      term.allow_only({"share", "time"});
      material.prony.push_back({term.at("share").number(), term.at("time").number()});
    }
  }
  return material;
}

}  // namespace

void read_materials(const Entry& root, Scene& scene) {
  const std::vector<Entry> tables = root.tables("material");
  scene.default_material = tables.empty();
  if (scene.default_material) return;
  scene.setup.materials.clear();
  for (const Entry& table : tables) scene.setup.materials.push_back(read_material(table, scene.mesh_file));
}

}  // namespace tetfem::detail
