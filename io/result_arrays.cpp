#include "io/result_arrays.hpp"

#include <fmt/core.h>

#include "mesh/edge_nodes.hpp"
#include "mesh/repair.hpp"
#include "solver/common/requirements.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

// Each takes as much room as the fields of the whole body.
constexpr std::size_t most_materials_with_arrays = 8;

void check_count(std::size_t count, const char* what, std::size_t wanted, const char* items) {
  if (count != wanted) throw InputError(fmt::format("there are {} {} for {} {}", count, what, wanted, items));
}

// `at(i)` gives the result of an item.
template <class At>
void add_fields(const std::string& prefix, const std::string& suffix, bool of_cells, At at,
                std::vector<ResultArray>& arrays) {
  const auto add = [&](const char* name, int components, auto first_value) {
    arrays.push_back(
        {prefix + name + suffix, of_cells, components, false, [=](std::size_t i) { return first_value(at(i)); }});
  };
  add("stress", 6, [](const ElementResult& it) { return it.stress.data(); });
  add("von_mises", 1, [](const ElementResult& it) { return &it.von_mises; });
  add("strain", 6, [](const ElementResult& it) { return it.strain.data(); });
  add("volume_ratio", 1, [](const ElementResult& it) { return &it.volume_ratio; });
  add("pressure", 1, [](const ElementResult& it) { return &it.pressure; });
}

auto items_of(const std::vector<ElementResult>& results) {
  return [&results](std::size_t i) -> const ElementResult& { return results[i]; };
}

// Its other nodes are at rest.
auto items_of(const MaterialStresses& material) {
  return [&material](std::size_t node) -> const ElementResult& {
    static const ElementResult at_rest;
    const auto found = std::ranges::lower_bound(material.nodes, static_cast<std::int32_t>(node));
    if (found == material.nodes.end() || *found != static_cast<std::int32_t>(node)) return at_rest;
    return material.values[found - material.nodes.begin()];
  };
}

}  // namespace

void check_result(const MeshFile& mesh_file, const Result& result) {
  const TetMesh& mesh = mesh_of(mesh_file, result);
  validate(mesh);
  check_count(mesh.tets.size(), "tetrahedra in the result", mesh_file.mesh.tets.size(), "in the mesh");
  const auto check = [](const auto& values, const char* what, std::size_t wanted, const char* items) {
    if (!values.empty()) check_count(values.size(), what, wanted, items);
  };
  const std::size_t nodes = std::max(mesh.nodes.size(), mesh_file.mesh.nodes.size());
  check_count(result.displacements.size(), "displacements", nodes, "nodes");
  check(result.mesh.nodes, "nodes in the result", nodes, "in the mesh");
  check(result.velocities, "velocities", nodes, "nodes");
  check(result.elements, "element results", mesh.tets.size(), "tetrahedra");
  check(result.stresses.nodes, "nodal stresses", nodes, "nodes");
  check(result.stresses.contact_pressures, "contact pressures", nodes, "nodes");
  check(result.stresses.element_errors, "element errors", mesh.tets.size(), "tetrahedra");
  for (const MaterialStresses& material : result.stresses.materials)
    check_count(material.values.size(), "stresses of a material", material.nodes.size(), "of its nodes");
}

std::vector<ResultArray> arrays_of(const Result& result) {
  std::vector<ResultArray> arrays{
      {"displacement", false, 3, true, [&](std::size_t i) { return result.displacements[i].data(); }}};
  if (!result.velocities.empty())
    arrays.push_back({"velocity", false, 3, true, [&](std::size_t i) { return result.velocities[i].data(); }});
  if (!result.elements.empty()) add_fields("", "", true, items_of(result.elements), arrays);
  const Stresses& stresses = result.stresses;
  if (!stresses.nodes.empty()) add_fields("nodal_", "", false, items_of(stresses.nodes), arrays);
  if (stresses.materials.size() <= most_materials_with_arrays) {
    for (const MaterialStresses& material : stresses.materials)
      add_fields("nodal_", "." + material.name, false, items_of(material), arrays);
  }
  if (!stresses.contact_pressures.empty())
    arrays.push_back(
        {"contact_pressure", false, 1, false, [&](std::size_t i) { return &stresses.contact_pressures[i]; }});
  if (!stresses.element_errors.empty())
    arrays.push_back({"error_estimate", true, 1, false, [&](std::size_t i) { return &stresses.element_errors[i]; }});
  return arrays;
}

bool is_of_earlier_material(const DataArray& array) {
  std::vector<ResultArray> prefixes;
  const std::vector<ElementResult> none;
  add_fields("nodal_", ".", false, items_of(none), prefixes);
  return std::ranges::any_of(prefixes, [&](const ResultArray& prefix) { return array.name.starts_with(prefix.name); });
}

DataArray with_added_nodes(DataArray array, std::size_t given, const TetMesh& simulated) {
  const auto width = static_cast<std::size_t>(array.components);
  if (given >= simulated.nodes.size() || array.values.size() != given * width) return array;
  array.values.resize(simulated.nodes.size() * width);
  for (std::size_t tet = 0; tet < simulated.edge_nodes.size(); ++tet) {
    for (int edge = 0; edge < 6; ++edge) {
      const int node = simulated.edge_nodes[tet][edge];
      if (node < static_cast<int>(given)) continue;
      const auto [first, second] = ends_of(simulated.tets[tet], edge);
      for (std::size_t i = 0; i < width; ++i) {
        const double a = array.values[first * width + i];
        const double b = array.values[second * width + i];
        array.values[node * width + i] = array.integer && a != b ? -1 : (a + b) / 2;
      }
    }
  }
  return array;
}

bool has_ten_nodes(const TetMesh& mesh, std::size_t tet) {
  return !mesh.edge_nodes.empty() && std::ranges::min(mesh.edge_nodes[tet]) >= 0;
}

}  // namespace tetfem::detail
