#include <fmt/format.h>
#include <fmt/ranges.h>
#include <vtkCellArray.h>
#include <vtkDoubleArray.h>
#include <vtkPointData.h>
#include <vtkUnstructuredGrid.h>
#include <vtkUnstructuredGridWriter.h>
#include <vtkXMLUnstructuredGridWriter.h>

#include "io/files.hpp"
#include "io/vtk_messages.hpp"
#include "mesh/repair.hpp"
#include "tetfem/error.hpp"
#include "tetfem/io.hpp"

namespace tetfem {
namespace {

vtkSmartPointer<vtkDoubleArray> array_of(std::span<const Vector> values, const char* name) {
  auto array = vtkSmartPointer<vtkDoubleArray>::New();
  array->SetName(name);
  array->SetNumberOfComponents(3);
  array->SetNumberOfTuples(std::ssize(values));
  for (vtkIdType i = 0; i < std::ssize(values); ++i) array->SetTypedTuple(i, values[i].data());
  return array;
}

vtkSmartPointer<vtkUnstructuredGrid> grid_of(const TetMesh& mesh, std::span<const Vector> displacements) {
  const vtkNew<vtkPoints> points;
  points->SetData(array_of(mesh.nodes, "Points"));
  const vtkNew<vtkCellArray> cells;
  cells->AllocateExact(std::ssize(mesh.tets), 4 * std::ssize(mesh.tets));
  for (const Tet& tet : mesh.tets) cells->InsertNextCell({tet[0], tet[1], tet[2], tet[3]});
  auto grid = vtkSmartPointer<vtkUnstructuredGrid>::New();
  grid->SetPoints(points);
  grid->SetCells(VTK_TETRA, cells);
  grid->GetPointData()->SetVectors(array_of(displacements, "displacement"));
  return grid;
}

template <class Writer>
std::string serialized(vtkUnstructuredGrid* grid) {
  const detail::VtkMessages messages;
  const vtkNew<Writer> writer;
  writer->SetInputData(grid);
  writer->WriteToOutputStringOn();
  constexpr bool legacy = std::is_same_v<Writer, vtkUnstructuredGridWriter>;
  if constexpr (legacy) {
    writer->SetFileTypeToBinary();
    writer->SetFileVersion(42);  // many programs cannot read 5.1
  } else {
    writer->SetDataModeToBinary();
    writer->SetHeaderTypeToUInt64();
    writer->SetCompressionLevel(1);
  }
  if (writer->Write() != 1 || !messages.first().empty()) {
    throw SystemError("VTK could not write the result: " + messages.first());
  }
  if constexpr (legacy) {
    return writer->GetOutputStdString();
  } else {
    return writer->GetOutputString();
  }
}

void write_csv(std::ostream& out, std::span<const Vector> displacements) {
  out << "node,ux,uy,uz\n";
  for (std::size_t node = 0; node < displacements.size(); ++node) {
    out << fmt::format("{},{}\n", node, fmt::join(displacements[node], ","));
  }
}

}  // namespace

void check_result_path(const std::filesystem::path& path) {
  const std::string extension = detail::extension_of(path);
  if (extension != ".vtu" && extension != ".vtk" && extension != ".csv") {
    throw InputError(fmt::format("{}: a result's name must end in .vtu, .vtk or .csv", path.string()));
  }
  detail::check_writable(path);
}

void write_result(const std::filesystem::path& path, const TetMesh& mesh, std::span<const Vector> displacements) {
  check_result_path(path);
  detail::validate(mesh);
  if (displacements.size() != mesh.nodes.size()) {
    throw InputError(fmt::format("there are {} displacements for {} nodes", displacements.size(), mesh.nodes.size()));
  }
  const std::string extension = detail::extension_of(path);
  detail::write_whole(path, [&](std::ostream& out) {
    if (extension == ".csv") return write_csv(out, displacements);
    const auto grid = grid_of(mesh, displacements);
    out << (extension == ".vtk" ? serialized<vtkUnstructuredGridWriter>(grid)
                                : serialized<vtkXMLUnstructuredGridWriter>(grid));
  });
}

}  // namespace tetfem
