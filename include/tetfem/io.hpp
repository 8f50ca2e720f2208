#pragma once

#include <filesystem>
#include <span>

#include "tetfem/mesh_file.hpp"

namespace tetfem {

/// Reads a VTK, Gmsh, TetGen, Medit or Abaqus mesh. Throws `InputError`, naming the file, the place and the cause.
[[nodiscard]] MeshFile read_mesh(const std::filesystem::path& path);

/// Throws `InputError` if `write_result` would not take this path. Call it before a long run.
void check_result_path(const std::filesystem::path& path);

/// Writes the mesh with the point array `displacement` (`.vtk`, `.vtu`), or the rows `node,ux,uy,uz` (`.csv`).
/// The file appears whole or not at all.
void write_result(const std::filesystem::path& path, const TetMesh& mesh, std::span<const Vector> displacements);

}  // namespace tetfem
