#include <fmt/core.h>
#include <vtkCellTypes.h>
#include <vtkUnstructuredGrid.h>
#include <vtkUnstructuredGridReader.h>
#include <vtkXMLUnstructuredGridReader.h>

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "io/files.hpp"
#include "io/vtk_messages.hpp"
#include "mesh/repair.hpp"
#include "tetfem/error.hpp"
#include "tetfem/io.hpp"

namespace tetfem {
namespace {

using Grid = vtkSmartPointer<vtkUnstructuredGrid>;

constexpr const char* how_to_mesh = "tetfem needs a volume mesh of 4-node tetrahedra, which Gmsh or TetGen can make";

template <class Reader>
Grid read_with(const std::filesystem::path& path) {
  const detail::VtkMessages messages;
  const vtkNew<Reader> reader;
  reader->SetFileName(path.c_str());
  if constexpr (std::is_same_v<Reader, vtkUnstructuredGridReader>) {
    if (reader->IsFilePolyData()) throw InputError(fmt::format("this is a surface (POLYDATA); {}", how_to_mesh));
  }
  reader->Update();
  if (const std::string message = messages.first(); !message.empty()) {
    throw InputError("VTK cannot read it: " + message);
  }
  return reader->GetOutput();
}

// Points, lines and faces that meshers list beside the volume cells.
bool has_no_volume(int type) {
  return type <= VTK_QUAD || type == VTK_QUADRATIC_EDGE || type == VTK_QUADRATIC_TRIANGLE || type == VTK_QUADRATIC_QUAD;
}

TetMesh tetrahedra_of(vtkUnstructuredGrid& grid) {
  TetMesh mesh;
  mesh.nodes.resize(grid.GetNumberOfPoints());
  for (vtkIdType node = 0; node < grid.GetNumberOfPoints(); ++node) grid.GetPoint(node, mesh.nodes[node].data());
  for (vtkIdType cell = 0; cell < grid.GetNumberOfCells(); ++cell) {
    const int type = grid.GetCellType(cell);
    if (has_no_volume(type)) continue;
    if (type != VTK_TETRA) {
      throw InputError(fmt::format("cell {} is a {} (type {}); {}", cell, vtkCellTypes::GetClassNameFromTypeId(type),
                                   type, how_to_mesh));
    }
    vtkIdType count = 0;
    const vtkIdType* nodes = nullptr;
    grid.GetCellPoints(cell, count, nodes);
    if (count != 4) throw InputError(fmt::format("cell {} is a tetrahedron, but has {} nodes", cell, count));
    Tet& tet = mesh.tets.emplace_back();
    std::transform(nodes, nodes + 4, tet.begin(), [](vtkIdType node) {
      return static_cast<std::int32_t>(std::clamp<vtkIdType>(node, INT32_MIN, INT32_MAX));
    });
  }
  if (mesh.tets.empty()) throw InputError(fmt::format("it has no tetrahedra, or is cut short; {}", how_to_mesh));
  return mesh;
}

Grid read_grid(const std::filesystem::path& path) {
  if (!std::ifstream(path)) throw InputError("cannot be opened: " + std::generic_category().message(errno));
  const std::string extension = detail::extension_of(path);
  if (extension == ".vtk") return read_with<vtkUnstructuredGridReader>(path);
  if (extension == ".vtu") return read_with<vtkXMLUnstructuredGridReader>(path);
  throw InputError("the name must end in .vtk or .vtu");
}

}  // namespace

MeshFile read_mesh(const std::filesystem::path& path) {
  try {
    TetMesh mesh = tetrahedra_of(*read_grid(path));
    detail::validate(mesh);  // VTK lets bad indices and coordinates through
    return {std::move(mesh)};
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
}

}  // namespace tetfem
