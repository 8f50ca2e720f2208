#include "io/scene/lookup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/formats/mesh_builder.hpp"
#include "io/text.hpp"
#include "mesh/csr.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

// `site` is "cell" or "point", and `item` what has the numbers.
const DataArray& find_array(const Entry& name, int components, const std::vector<DataArray>& arrays, const char* site,
                            const char* item) {
  const auto array = std::ranges::find(arrays, name.text(), &DataArray::name);
  if (array == arrays.end()) {
    name.refuse(fmt::format(R"(text in quotes names a {0} array here, and the mesh has no "{1}". Its {0} arrays: {2})",
                            site, name.text(), list_of(arrays)));
  }
  if (array->components != components) {
    name.refuse(fmt::format(R"(the {} array "{}" must have {} for each {}, but has {})", site, name.text(),
                            counted(components, "number"), item, array->components));
  }
  return *array;
}

}  // namespace

GroupName group_name(const Entry& name) { return name.is_text() ? GroupName(name.text()) : GroupName(name.integer()); }

std::vector<std::int32_t> tets_of_regions(const Entry& regions, const MeshFile& mesh_file) {
  std::vector<std::int32_t> tets;
  for (const Entry& wanted : regions.one_or_more()) {
    const GroupName name = group_name(wanted);
    try {
      std::ranges::copy(find_region(mesh_file, name).members, std::back_inserter(tets));
    } catch (const InputError& error) {
      wanted.refuse(error.what());
    }
  }
  make_rising(tets);
  return tets;
}

std::int32_t read_node(const Entry& node, const TetMesh& mesh) {
  const std::int64_t number = node.integer();
  if (number < 0 || number >= std::ssize(mesh.nodes)) {
    node.refuse(fmt::format("there is no node {}: the mesh has {}, numbered from 0", number, mesh.nodes.size()));
  }
  return static_cast<std::int32_t>(number);
}

const DataArray& cell_array(const Entry& name, int components, const MeshFile& mesh_file) {
  return find_array(name, components, mesh_file.cell_arrays, "cell", "element");
}

const DataArray& point_array(const Entry& name, int components, const MeshFile& mesh_file) {
  return find_array(name, components, mesh_file.point_arrays, "point", "node");
}

std::vector<Vector> vectors_of(const DataArray& array) {
  std::vector<Vector> vectors(array.values.size() / 3);
  for (std::size_t i = 0; i < array.values.size(); ++i) vectors[i / 3][i % 3] = array.values[i];
  return vectors;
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
