#include <fmt/format.h>
#include <fmt/ranges.h>
#include <vtkPointData.h>

#include "io/cut_result.hpp"
#include "io/files.hpp"
#include "io/result_arrays.hpp"
#include "io/result_grid.hpp"
#include "tetfem/error.hpp"
#include "tetfem/io.hpp"

namespace tetfem {
namespace {

void write_csv(std::ostream& out, std::span<const Vector> displacements) {
  out << "node,ux,uy,uz\n";
  for (std::size_t node = 0; node < displacements.size(); ++node) {
    out << fmt::format("{},{}\n", node, fmt::join(displacements[node], ","));
  }
}

std::string result_extension(const std::filesystem::path& path) {
  std::string extension = detail::extension_of(path);
  if (extension != ".vtu" && extension != ".vtk" && extension != ".csv") {
    throw InputError(
        fmt::format("{}: a result's name must end in .vtu, .vtk or .csv, or a time series' in .pvd; fem_solve also "
                    "writes .pvtu pieces",
                    path.string()));
  }
  return extension;
}

}  // namespace

void check_result_path(const std::filesystem::path& path) {
  result_extension(path);
  detail::check_writable(path);
}

void write_mesh(const std::filesystem::path& path, const MeshFile& mesh_file) {
  const std::string extension = detail::extension_of(path);
  if (extension != ".vtu" && extension != ".vtk")
    throw InputError(path.string() + ": a mesh's name must end in .vtu or .vtk");
  const Result shape{.displacements = std::vector<Vector>(mesh_file.mesh.nodes.size()), .mesh = mesh_file.mesh};
  detail::check_result(mesh_file, shape);
  const auto kind = extension == ".vtk" ? detail::GridFile::legacy : detail::GridFile::xml;
  const auto grid = result_grid(mesh_file, shape, kind);
  grid->GetPointData()->RemoveArray("displacement");
  detail::write_whole(path, [&](std::ostream& out) { write_grid(out, *grid, kind); });
}

void write_result(const std::filesystem::path& path, const MeshFile& mesh_file, const Result& result) {
  const std::string extension = result_extension(path);
  detail::check_result(mesh_file, result);
  if (result.cut && extension != ".csv") {
    const detail::MeshWithResult cut = detail::as_cut(mesh_file, *result.cut, result.precision);
    return write_result(path, cut.file, cut.result);
  }
  detail::write_whole(path, [&](std::ostream& out) {
    if (extension == ".csv") return write_csv(out, std::span(result.displacements).first(mesh_file.mesh.nodes.size()));
    const auto kind = extension == ".vtk" ? detail::GridFile::legacy : detail::GridFile::xml;
    write_grid(out, *result_grid(mesh_file, result, kind), kind);
  });
}

}  // namespace tetfem
