#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/files.hpp"
#include "io/result_grid.hpp"
#include "mesh/repair.hpp"
#include "tetfem/error.hpp"
#include "tetfem/io.hpp"

namespace tetfem {
namespace {

void write_csv(std::ostream& out, const std::vector<Vector>& displacements) {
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

void check_count(std::size_t count, const char* what, std::size_t wanted, const char* items) {
  if (count != wanted) throw InputError(fmt::format("there are {} {} for {} {}", count, what, wanted, items));
}

}  // namespace

void check_result_path(const std::filesystem::path& path) {
  result_extension(path);
  detail::check_writable(path);
}

void write_result(const std::filesystem::path& path, const MeshFile& mesh_file, const Result& result) {
  const std::string extension = result_extension(path);
  const TetMesh& mesh = mesh_file.mesh;
  detail::validate(mesh);
  check_count(result.displacements.size(), "displacements", mesh.nodes.size(), "nodes");
  if (!result.velocities.empty()) check_count(result.velocities.size(), "velocities", mesh.nodes.size(), "nodes");
  if (!result.elements.empty()) check_count(result.elements.size(), "element results", mesh.tets.size(), "tetrahedra");
  detail::write_whole(path, [&](std::ostream& out) {
    if (extension == ".csv") return write_csv(out, result.displacements);
    const auto kind = extension == ".vtk" ? detail::GridFile::legacy : detail::GridFile::xml;
    out << serialized(*result_grid(mesh_file, result, kind), kind);
  });
}

}  // namespace tetfem
