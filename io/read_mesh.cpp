#include <fmt/core.h>

#include <cmath>

#include "io/files.hpp"
#include "io/formats/conversions.hpp"
#include "io/formats/formats.hpp"
#include "io/formats/mesh_builder.hpp"
#include "io/shapes/shapes.hpp"
#include "mesh/repair.hpp"
#include "mesh/surface.hpp"
#include "tetfem/error.hpp"
#include "tetfem/io.hpp"

namespace tetfem {
namespace detail {
namespace {

namespace fs = std::filesystem;

MeshFile read_by_format(Input& input) {
  const std::string extension = extension_of(input.path());
  if (extension == ".vtk" || extension == ".vtu") {
    return input.open().peek().starts_with('<') ? read_vtk_xml(input) : read_vtk_legacy(input);
  }
  if (extension == ".msh") return read_gmsh(input);
  if (extension == ".node" || extension == ".ele") return read_tetgen(input);
  if (extension == ".mesh") return read_medit(input);
  if (extension == ".inp") return read_abaqus(input);
  if (extension == ".feb") return read_febio(input);
  if (const auto advice = how_to_convert(input.path(), extension)) throw InputError(*advice);
  if (extension == ".off" || extension == ".vtp")
    throw InputError(fmt::format("{} files hold a surface with no volume; {}", extension, how_to_mesh));
  throw InputError(
      "the name must end in .vtk, .vtu, .msh, .node, .ele, .mesh, .inp or .feb for a mesh; in .stl, .obj or .ply for a "
      "surface; or in .nii, .nii.gz, .nrrd, .nhdr, .mha or .mhd for a label image. meshio converts many other formats");
}

std::optional<std::string> load(const fs::path& path, const fs::path& named_by_user) {
  std::error_code ignored;
  if (fs::status(path, ignored).type() == fs::file_type::not_found) return std::nullopt;
  return path == named_by_user ? read_whole(path) : naming_file(path, [&] { return read_whole(path); });
}

// It lists each file that it reads in `sources`.
Input::Loader loader_for(const fs::path& path, std::vector<fs::path>& sources) {
  return [&](const fs::path& file) {
    std::optional<std::string> bytes = load(file, path);
    if (bytes) sources.push_back(file);
    return bytes;
  };
}

void scale_points(std::span<Vector> points, double scale) {
  if (!(scale > 0) || std::isinf(scale)) throw InputError(fmt::format("the scale must be above 0, not {}", scale));
  for (Vector& point : points) {
    for (double& coordinate : point) coordinate *= scale;
  }
}

MeshFile mesh_image_file(const fs::path& path, double scale, const MeshingOptions& meshing) {
  std::vector<fs::path> sources;
  auto [image, names] = [&] {
    Input input(path, loader_for(path, sources));
    return parse_image(input);
  }();
  scale_points(image.steps, scale);
  scale_points({&image.origin, 1}, scale);
  MeshFile file = mesh_labels(image, meshing);
  for (Group& region : file.regions) region.name = names[*region.tag];
  file.sources = std::move(sources);
  return file;
}

}  // namespace

MeshFile parse_mesh(const fs::path& path, Input::Loader loader) {
  return naming_file(path, [&] {
    Input input(path, std::move(loader));
    return read_by_format(input);
  });
}

}  // namespace detail

TriangleMesh read_surface(const std::filesystem::path& path, double scale) {
  if (!detail::is_surface_file(path)) {
    TetMesh mesh = read_mesh(path, scale).mesh;
    mesh.edge_nodes = {};
    detail::naming_file(path, [&] { return detail::repair(mesh); });
    return detail::boundary_of(mesh).surface;
  }
  TriangleMesh surface = detail::naming_file(path, [&] {
    detail::Input input(path, [&](const std::filesystem::path& file) { return detail::load(file, path); });
    return detail::parse_surface(input);
  });
  detail::scale_points(surface.vertices, scale);
  return surface;
}

MeshFile mesh_surface_files(std::span<const std::filesystem::path> paths, double scale, const MeshingOptions& meshing) {
  std::vector<TriangleMesh> surfaces;
  for (const std::filesystem::path& path : paths) surfaces.push_back(read_surface(path, scale));
  const auto mesh = [&] { return mesh_surfaces(surfaces, meshing); };
  MeshFile file = paths.size() == 1 ? detail::naming_file(paths[0], mesh) : mesh();
  if (paths.size() > 1) {
    for (Group& region : file.regions) region.name = paths[*region.tag - 1].stem().string();
  }
  file.sources.assign(paths.begin(), paths.end());
  return file;
}

MeshFile read_mesh(const std::filesystem::path& path, double scale) { return read_mesh(path, scale, {}); }

MeshFile read_mesh(const std::filesystem::path& path, double scale, const MeshingOptions& meshing) {
  if (detail::is_surface_file(path)) return mesh_surface_files({&path, 1}, scale, meshing);
  if (detail::is_image_file(path))
    return detail::naming_file(path, [&] { return detail::mesh_image_file(path, scale, meshing); });
  std::vector<std::filesystem::path> sources;
  MeshFile mesh_file = detail::parse_mesh(path, detail::loader_for(path, sources));
  if (meshing.size != 0)
    throw InputError(path.string() +
                     ": it has its tetrahedra already, and mesh_size is only for surfaces and label images");
  mesh_file.sources = std::move(sources);
  detail::scale_points(mesh_file.mesh.nodes, scale);
  return mesh_file;
}

}  // namespace tetfem
