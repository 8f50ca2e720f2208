#include "solver/model/model_data.hpp"

#include "solver/model/cutting.hpp"

namespace tetfem::detail {

int ModelData::node_capacity() const { return count_of(mesh.nodes) + (cutting ? cutting->nodes : 0); }

std::size_t ModelData::item_count(std::string_view domain) const {
  if (domain == StateField::over_nodes) return node_capacity();
  if (domain == StateField::over_spare_pieces) return cutting->pieces;
  if (domain == StateField::over_tets) return mesh.tets.size();
  const auto found = conditions.tables.by_name.find(domain);
  assert_that(found != conditions.tables.by_name.end(), "a domain is the nodes, the tetrahedra or a table");
  return found->second.rows();
}

const StateField& ModelData::field(std::string_view name) const {
  const auto found = std::ranges::find(conditions.fields, name, &StateField::name);
  assert_that(found != conditions.fields.end(), "a field is declared before it is used");
  return *found;
}

std::span<const double> ModelData::stored(const StateField& of, const RecordReader& reader,
                                          const std::string& prefix) const {
  if (of.is_optional && reader.optional_list(prefix + of.name).empty()) return {};
  if (of.domain != StateField::listed) return reader.list(prefix + of.name, size_of(of));
  const std::span rows = reader.optional_list(prefix + of.name);
  RecordReader::require(rows.size() % of.width == 0, prefix + of.name);
  return rows;
}

void ModelData::count_from_mesh(std::span<Vector> displacements) const {
  for (int node = 0; node < count_of(prestress.displacements); ++node) {
    if (masses[node] > 0) displacements[node] = array_of(vec_of(displacements[node]) - initial_displacement(node));
  }
}

void ModelData::add_load(const NodalLoad& load) {
  assert_that(masses[load.nodes[0]] > 0 && load.value >= 0 && load.value < conditions.value_count,
              "a load is on a simulated node, and has a boundary value");
  conditions.tables.append(load_table, {&load, 1});
}

void ModelData::add_load(int node, int control, const Vec& weight) {
  add_load({.nodes = {node}, .value = conditions.controls[control].first_value, .control = control, .weight = weight});
}

void ModelData::add_stiffness(int node, double stiffness) {
  conditions.stiffnesses.resize(masses.size());
  conditions.stiffnesses[node] += stiffness;
}

MaterialSet ModelData::materials_of(const Setup& changed) const {
  MaterialSet set = assign_materials(changed, mesh, given_nodes(), original_tet, input_tets);
  for (std::size_t i = 0; i < set.arrays.entries.size(); ++i)
    set.arrays.entries[i].active_value = materials.arrays.entries[i].active_value;
  return set;
}

}  // namespace tetfem::detail
