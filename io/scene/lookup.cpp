#include "io/scene/lookup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/formats/mesh_builder.hpp"
#include "io/text.hpp"
#include "mesh/csr.hpp"

namespace tetfem::detail {
namespace {

std::string quoted_or_tag(const Entry& wanted) {
  return wanted.is_text() ? fmt::format(R"("{}")", wanted.text()) : std::to_string(wanted.integer());
}

// Null if there is none. Digits in quotes are a name if a group has it, and otherwise a tag.
const Group* find_group(const Entry& wanted, const std::vector<Group>& groups) {
  const std::string word = wanted.is_text() ? wanted.text() : std::to_string(wanted.integer());
  std::vector<const Group*> named;
  std::vector<const Group*> tagged;
  for (const Group& group : groups) {
    if (wanted.is_text() && !word.empty() && group.name == word) named.push_back(&group);
    if (group.tag && std::to_string(*group.tag) == word) tagged.push_back(&group);
  }
  const std::vector<const Group*>& found = named.empty() ? tagged : named;
  if (found.size() > 1) {
    wanted.refuse(
        fmt::format("{} could mean {} or {}", quoted_or_tag(wanted), label_of(*found[0]), label_of(*found[1])));
  }
  return found.empty() ? nullptr : found.front();
}

}  // namespace

std::vector<std::int32_t> tets_of_regions(const Entry& regions, const MeshFile& mesh_file) {
  std::vector<std::int32_t> tets;
  for (const Entry& wanted : regions.one_or_more()) {
    const Group* region = find_group(wanted, mesh_file.regions);
    if (region == nullptr) {
      const bool could_choose = mesh_file.regions.empty() && !mesh_file.cell_arrays.empty();
      wanted.refuse(fmt::format(
          "the mesh has no region {}. Its regions: {}{}", quoted_or_tag(wanted), list_of(mesh_file.regions),
          could_choose ? ". region_array takes them from one of its cell arrays: " + list_of(mesh_file.cell_arrays)
                       : ""));
    }
    if (region->members.empty()) wanted.refuse(fmt::format("region {} has no tetrahedra", quoted_or_tag(wanted)));
    tets.insert(tets.end(), region->members.begin(), region->members.end());
  }
  make_rising(tets);
  return tets;
}

Selection nodes_of_set(const Entry& set, const MeshFile& mesh_file) {
  if (const Group* node_set = find_group(set, mesh_file.node_sets)) {
    return {node_set->members, "of the node set " + label_of(*node_set)};
  }
  const Group* region = find_group(set, mesh_file.regions);
  if (region == nullptr) {
    set.refuse(fmt::format("the mesh has no set {}. Its node sets: {}. Its regions: {}", quoted_or_tag(set),
                           list_of(mesh_file.node_sets), list_of(mesh_file.regions)));
  }
  std::vector<std::int32_t> nodes;
  for (const int tet : region->members) {
    nodes.insert(nodes.end(), mesh_file.mesh.tets[tet].begin(), mesh_file.mesh.tets[tet].end());
  }
  return {std::move(nodes), "of the region " + label_of(*region)};
}

const DataArray& cell_array(const Entry& name, int components, const MeshFile& mesh_file) {
  const auto array = std::ranges::find(mesh_file.cell_arrays, name.text(), &DataArray::name);
  if (array == mesh_file.cell_arrays.end()) {
    name.refuse(fmt::format(R"(text in quotes names a cell array here, and the mesh has no "{}". Its cell arrays: {})",
                            name.text(), list_of(mesh_file.cell_arrays)));
  }
  if (array->components != components) {
    name.refuse(fmt::format(R"(the cell array "{}" must have {} for each element, but has {})", name.text(),
                            counted(components, "number"), array->components));
  }
  return *array;
}

std::vector<Group> regions_of_array(const Entry& name, const MeshFile& mesh_file) {
  const std::vector<double>& tags = cell_array(name, 1, mesh_file).values;
  std::map<std::int64_t, std::vector<std::int32_t>> members;
  for (int tet = 0; tet < count_of(tags); ++tet) {
    if (!is_tag(tags[tet])) {
      name.refuse(
          fmt::format(R"(regions need whole numbers, but "{}" is {} at element {})", name.text(), tags[tet], tet));
    }
    members[static_cast<std::int64_t>(tags[tet])].push_back(tet);
  }
  std::vector<Group> regions;
  regions.reserve(members.size());
  for (auto& [tag, tets] : members) regions.push_back({.tag = tag, .members = std::move(tets)});
  return regions;
}

}  // namespace tetfem::detail
