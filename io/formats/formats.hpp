#pragma once

#include "io/formats/input.hpp"
#include "tetfem/mesh_file.hpp"

namespace tetfem::detail {

/// `read_mesh`, with the files' bytes coming from `loader`.
[[nodiscard]] MeshFile parse_mesh(const std::filesystem::path& path, Input::Loader loader);

// Each throws `InputError` with the place and the cause. `parse_mesh` puts the file's name in front.
[[nodiscard]] MeshFile read_abaqus(Input& input);
[[nodiscard]] MeshFile read_febio(Input& input);
[[nodiscard]] MeshFile read_gmsh(Input& input);
[[nodiscard]] MeshFile read_medit(Input& input);
[[nodiscard]] MeshFile read_tetgen(Input& input);
[[nodiscard]] MeshFile read_vtk_legacy(Input& input);
[[nodiscard]] MeshFile read_vtk_xml(Input& input);

}  // namespace tetfem::detail
