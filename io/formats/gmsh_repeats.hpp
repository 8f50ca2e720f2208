#pragma once

#include <span>

#include "tetfem/mesh_file.hpp"

namespace tetfem::detail {

/// Before version 4, Gmsh lists an element once for each physical group that has it. This keeps the first listing, as
/// a member of them all. `tags` has the group of each listing. Repeats within one group are left for the repair.
void merge_repeated_tets(MeshFile& file, std::span<const std::int64_t> tags);

}  // namespace tetfem::detail
