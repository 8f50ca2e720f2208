#include "io/result_grid.hpp"

#include <fmt/core.h>
#include <vtkCellData.h>
#include <vtkDoubleArray.h>
#include <vtkFloatArray.h>
#include <vtkIdTypeArray.h>
#include <vtkIntArray.h>
#include <vtkLongArray.h>
#include <vtkPointData.h>
#include <vtkUnsignedCharArray.h>
#include <vtkUnstructuredGridWriter.h>

#include <algorithm>
#include <cmath>

#include "io/result_arrays.hpp"
#include "io/vtk_messages.hpp"
#include "io/vtu_writer.hpp"
#include "mesh/edge_nodes.hpp"
#include "mesh/parallel.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

using ArrayPointer = vtkSmartPointer<vtkDataArray>;

// `row(i)` points to the components of item i.
template <class Array, class Row>
ArrayPointer make_array(const std::string& name, std::size_t items, int components, const Row& row) {
  auto array = vtkSmartPointer<Array>::New();
  array->SetName(name.c_str());
  array->SetNumberOfComponents(components);
  array->SetNumberOfTuples(static_cast<vtkIdType>(items));
  auto* const values = array->GetPointer(0);
  parallel_for(static_cast<std::int64_t>(items), light_work,
               [&](std::size_t i) { std::copy_n(row(i), components, values + i * components); });
  return array;
}

// Readers of legacy files take only about 250 characters of a name, as it is escaped there.
std::string storable_name(const std::string& name, bool legacy) {
  if (name.empty()) return "unnamed";
  if (!legacy) return name;
  std::string kept;
  int escaped_size = 0;
  for (const char c : name) {
    escaped_size += c > ' ' && c <= '~' && c != '"' && c != '%' ? 1 : 3;
    if (escaped_size > 250) break;
    kept += c;
  }
  return kept;
}

void add_input_array(const DataArray& array, std::size_t items, GridFile kind, vtkFieldData& target) {
  if (array.components < 1 || array.values.size() != items * array.components) {
    throw InputError(fmt::format(R"(the array "{}" does not fit the mesh)", array.name));
  }
  const std::string name = storable_name(array.name, kind == GridFile::legacy);
  const auto row = [&](std::size_t i) { return &array.values[i * array.components]; };
  const auto whole_below = [&](double limit) {
    return array.integer && std::ranges::all_of(array.values, [&](double x) { return std::abs(x) < limit; });
  };
  // meshio knows `long` in a version 4.2 file, but not `vtktypeint64`.
  target.AddArray(kind != GridFile::piece && whole_below(0x1p31)
                      ? make_array<vtkIntArray>(name, items, array.components, row)
                  : whole_below(0x1p63) ? make_array<vtkLongArray>(name, items, array.components, row)
                                        : make_array<vtkDoubleArray>(name, items, array.components, row));
}

void set_cells(const TetMesh& mesh, bool quadratic, vtkUnstructuredGrid& grid) {
  const int tets = count_of(mesh.tets);
  const vtkNew<vtkUnsignedCharArray> types;
  const vtkNew<vtkIdTypeArray> offsets;
  const vtkNew<vtkIdTypeArray> connectivity;
  types->SetNumberOfValues(tets);
  offsets->SetNumberOfValues(tets + vtkIdType{1});
  vtkIdType* const starts = offsets->GetPointer(0);
  starts[0] = 0;
  for (int tet = 0; tet < tets; ++tet) {
    const bool has_ten = quadratic && has_ten_nodes(mesh, tet);
    types->SetValue(tet, has_ten ? VTK_QUADRATIC_TETRA : VTK_TETRA);
    starts[tet + 1] = starts[tet] + (has_ten ? quadratic_nodes : 4);
  }
  connectivity->SetNumberOfValues(starts[tets]);
  parallel_for(tets, light_work, [&](int tet) {
    std::copy_n(nodes_of(mesh, tet).begin(), starts[tet + 1] - starts[tet], connectivity->GetPointer(starts[tet]));
  });
  const vtkNew<vtkCellArray> cells;
  cells->SetData(offsets, connectivity);
  grid.SetCells(types, cells);
}

void write_legacy(std::ostream& out, vtkUnstructuredGrid& grid) {
  const VtkMessages messages;
  const vtkNew<vtkUnstructuredGridWriter> writer;
  writer->SetInputData(&grid);
  writer->WriteToOutputStringOn();
  writer->SetFileTypeToBinary();
  writer->SetFileVersion(42);  // many programs cannot read 5.1
  if (writer->Write() != 1 || !messages.first().empty()) {
    throw SystemError("VTK could not write the result: " + messages.first());
  }
  out.write(writer->GetOutputString(), writer->GetOutputStringLength());
}

}  // namespace

vtkSmartPointer<vtkUnstructuredGrid> result_grid(const MeshFile& mesh_file, const Result& result, GridFile kind) {
  const TetMesh& mesh = mesh_of(mesh_file, result);
  const vtkNew<vtkPoints> points;
  points->SetData(
      make_array<vtkDoubleArray>("Points", mesh.nodes.size(), 3, [&](std::size_t i) { return mesh.nodes[i].data(); }));
  auto grid = vtkSmartPointer<vtkUnstructuredGrid>::New();
  grid->SetPoints(points);
  set_cells(mesh, &mesh == &result.mesh, *grid);

  // An array replaces an earlier one of its name.
  vtkPointData& point_data = *grid->GetPointData();
  vtkCellData& cell_data = *grid->GetCellData();
  for (const DataArray& array : mesh_file.point_arrays) {
    if (is_of_earlier_material(array)) continue;
    add_input_array(with_added_nodes(array, mesh_file.mesh.nodes.size(), mesh), mesh.nodes.size(), kind, point_data);
  }
  for (const DataArray& array : mesh_file.cell_arrays) add_input_array(array, mesh.tets.size(), kind, cell_data);
  for (const auto& [name, of_cells, components, in_double, row] : arrays_of(result)) {
    const std::string stored = storable_name(name, kind == GridFile::legacy);
    const std::size_t items = of_cells ? mesh.tets.size() : mesh.nodes.size();
    (of_cells ? static_cast<vtkFieldData&>(cell_data) : point_data)
        .AddArray(in_double || result.precision == Precision::float64
                      ? make_array<vtkDoubleArray>(stored, items, components, row)
                      : make_array<vtkFloatArray>(stored, items, components, row));
  }
  point_data.SetActiveVectors("displacement");
  return grid;
}

void write_grid(std::ostream& out, vtkUnstructuredGrid& grid, GridFile kind) {
  (kind == GridFile::legacy ? write_legacy : write_vtu)(out, grid);
}

}  // namespace tetfem::detail
