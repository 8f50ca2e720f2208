#include <algorithm>

#include "io/scene/reader.hpp"
#include "kernels/materials/catalogue.hpp"

namespace tetfem::detail {
namespace {

Words parameters_of(const Entry& table) {
  Names<Words> models;
  for (const MaterialKind& kind : material_kinds()) models.emplace_back(kind.name, kind.parameter_names);
  if (const auto named = table.find("model")) return named->choice(models);
  return std::ranges::find(models, Material{}.model, &Names<Words>::value_type::first)->second;
}

}  // namespace

void SceneReader::read(const Entry& entry, std::vector<std::vector<Vector>>& fibres) {
  std::vector<Entry> families = entry.one_or_more();
  if (families.size() == 3 && !families[0].is_list() && !families[0].is_text()) families = {entry};  // one direction
  for (const Entry& family : families) {
    fibres.push_back(family.is_text() ? vectors_of(cell_array(family, 3, scene_.mesh_file))
                                      : std::vector{family.vector()});
  }
}

void SceneReader::read(const Entry& table, Material& material) {
  const Words parameters = parameters_of(table);
  Words keys = parameters;
  std::ranges::copy(keys_of<Material>(), std::back_inserter(keys));
  table.allow_only(keys);

  material.parameters.clear();
  for (const std::string& name : parameters) {
    const std::optional<Entry> value = table.find(name);
    if (!value) continue;
    if (name == "young" && value->is_text()) {
      material.young_per_tet = cell_array(*value, 1, scene_.mesh_file).values;
    } else {
      for (const Entry& term : value->one_or_more()) material.parameters[name].push_back(term.number());
    }
  }
  read_fields(table, material);
}

}  // namespace tetfem::detail
