#pragma once

// What a scene calls by name in its mesh. A miss is refused with a list of what the mesh has.

#include "io/scene/entry.hpp"
#include "solver/model/groups.hpp"

namespace tetfem::detail {

[[nodiscard]] GroupName group_name(const Entry& name);

/// The tetrahedra of a region, given by tag or name, or of a list of regions. Rising.
[[nodiscard]] std::vector<std::int32_t> tets_of_regions(const Entry& regions, const MeshFile& mesh_file);

/// A node's number, counted from 0.
[[nodiscard]] std::int32_t read_node(const Entry& node, const TetMesh& mesh);

[[nodiscard]] const DataArray& cell_array(const Entry& name, int components, const MeshFile& mesh_file);
[[nodiscard]] const DataArray& point_array(const Entry& name, int components, const MeshFile& mesh_file);
/// Of an array with three components.
[[nodiscard]] std::vector<Vector> vectors_of(const DataArray& array);

/// One region for each value of a cell array.
[[nodiscard]] std::vector<Group> regions_of_array(const Entry& name, const MeshFile& mesh_file);

}  // namespace tetfem::detail
