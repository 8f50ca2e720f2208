#pragma once

// What a scene calls by name in its mesh. A miss is refused with a list of what the mesh has.

#include "io/scene/entry.hpp"
#include "tetfem/mesh_file.hpp"

namespace tetfem::detail {

struct Selection {
  std::vector<std::int32_t> nodes;
  std::string how;  ///< Such as "in the box".
};

/// The tetrahedra of a region, given by tag or name, or of a list of regions. Rising.
[[nodiscard]] std::vector<std::int32_t> tets_of_regions(const Entry& regions, const MeshFile& mesh_file);

/// The nodes of a node set, or else of a region, given by tag or name. They may repeat.
[[nodiscard]] Selection nodes_of_set(const Entry& set, const MeshFile& mesh_file);

[[nodiscard]] const DataArray& cell_array(const Entry& name, int components, const MeshFile& mesh_file);

/// One region for each value of a cell array.
[[nodiscard]] std::vector<Group> regions_of_array(const Entry& name, const MeshFile& mesh_file);

}  // namespace tetfem::detail
