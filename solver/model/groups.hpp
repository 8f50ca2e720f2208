#pragma once

// What a set-up calls by name in its mesh. A miss throws `InputError`, with a list of what the mesh has.

#include <variant>

#include "tetfem/mesh_file.hpp"

namespace tetfem::detail {

/// A tag or a name. Digits as text are a name if a group has it, and otherwise a tag.
using GroupName = std::variant<std::int64_t, std::string>;

/// It has tetrahedra.
[[nodiscard]] const Group& find_region(const MeshFile& mesh_file, const GroupName& name);

struct NodeSet {
  std::vector<std::int32_t> nodes;  // they may repeat
  std::vector<FaceNodes> faces;
  std::string how;  // such as "of the region 2"
};

/// A node set, or else the nodes of a region.
[[nodiscard]] NodeSet find_set(const MeshFile& mesh_file, const GroupName& name);

}  // namespace tetfem::detail
