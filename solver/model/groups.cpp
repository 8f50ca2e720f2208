#include "solver/model/groups.hpp"

#include <fmt/core.h>

#include "solver/common/requirements.hpp"
#include "solver/common/text.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

std::string quoted_or_tag(const GroupName& wanted) {
  const auto* text = std::get_if<std::string>(&wanted);
  return text != nullptr ? fmt::format(R"("{}")", *text) : std::to_string(std::get<std::int64_t>(wanted));
}

// Null if there is none.
const Group* find_group(const GroupName& wanted, const std::vector<Group>& groups) {
  const auto* text = std::get_if<std::string>(&wanted);
  const std::string word = text != nullptr ? *text : quoted_or_tag(wanted);
  std::vector<const Group*> named;
  std::vector<const Group*> tagged;
  for (const Group& group : groups) {
    if (text != nullptr && !word.empty() && group.name == word) named.push_back(&group);
    if (group.tag && std::to_string(*group.tag) == word) tagged.push_back(&group);
  }
  const std::vector<const Group*>& found = named.empty() ? tagged : named;
  if (found.size() > 1) {
    throw InputError(
        fmt::format("{} could mean {} or {}", quoted_or_tag(wanted), label_of(*found[0]), label_of(*found[1])));
  }
  return found.empty() ? nullptr : found.front();
}

}  // namespace

const Group& find_region(const MeshFile& mesh_file, const GroupName& name) {
  const Group* region = find_group(name, mesh_file.regions);
  if (region == nullptr) {
    const bool could_choose = mesh_file.regions.empty() && !mesh_file.cell_arrays.empty();
    throw InputError(fmt::format(
        "the mesh has no region {}. Its regions: {}{}", quoted_or_tag(name), list_of(mesh_file.regions),
        could_choose ? ". region_array takes them from one of its cell arrays: " + list_of(mesh_file.cell_arrays)
                     : ""));
  }
  if (region->members.empty()) throw InputError(fmt::format("region {} has no tetrahedra", quoted_or_tag(name)));
  return *region;
}

NodeSet find_set(const MeshFile& mesh_file, const GroupName& name) {
  if (const Group* set = find_group(name, mesh_file.node_sets)) {
    return {set->members, set->faces, "of the node set " + label_of(*set)};
  }
  const Group* region = find_group(name, mesh_file.regions);
  if (region == nullptr) {
    throw InputError(fmt::format("the mesh has no set {}. Its node sets: {}. Its regions: {}", quoted_or_tag(name),
                                 list_of(mesh_file.node_sets), list_of(mesh_file.regions)));
  }
  NodeSet set{{}, {}, "of the region " + label_of(*region)};
  for (const int tet : region->members) {
    require_item(tet, mesh_file.mesh.tets.size(), "tetrahedron");
    set.nodes.insert(set.nodes.end(), mesh_file.mesh.tets[tet].begin(), mesh_file.mesh.tets[tet].end());
  }
  return set;
}

}  // namespace tetfem::detail
