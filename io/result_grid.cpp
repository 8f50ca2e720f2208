#include "io/result_grid.hpp"

#include <fmt/core.h>
#include <vtkCellArray.h>
#include <vtkCellData.h>
#include <vtkDoubleArray.h>
#include <vtkFloatArray.h>
#include <vtkIntArray.h>
#include <vtkLongArray.h>
#include <vtkPointData.h>
#include <vtkUnstructuredGridWriter.h>
#include <vtkXMLUnstructuredGridWriter.h>

#include <algorithm>
#include <cmath>

#include "io/text.hpp"
#include "io/vtk_messages.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

using ArrayPointer = vtkSmartPointer<vtkDataArray>;

// `row(i)` points to the components of item i.
template <class Array, class Row>
ArrayPointer make_array(const std::string& name, std::size_t items, int components, Row row) {
  auto array = vtkSmartPointer<Array>::New();
  array->SetName(name.c_str());
  array->SetNumberOfComponents(components);
  array->SetNumberOfTuples(static_cast<vtkIdType>(items));
  for (std::size_t i = 0; i < items; ++i) std::copy_n(row(i), components, array->GetPointer(0) + i * components);
  return array;
}

ArrayPointer vectors_array(const std::string& name, const std::vector<Vector>& values) {
  return make_array<vtkDoubleArray>(name, values.size(), 3, [&](std::size_t i) { return values[i].data(); });
}

// VTK's XML writer does not escape names. Its legacy writer does, but readers take only about 250 characters.
std::string storable_name(const std::string& name, bool legacy) {
  if (name.empty()) return "unnamed";
  if (!legacy) return xml_text(name);
  std::string kept;
  int escaped_size = 0;
  for (const char c : name) {
    escaped_size += c > ' ' && c <= '~' && c != '"' && c != '%' ? 1 : 3;
    if (escaped_size > 250) break;
    kept += c;
  }
  return kept;
}

void add_input_arrays(const std::vector<DataArray>& arrays, std::size_t items, GridFile kind, vtkFieldData& target) {
  for (const DataArray& array : arrays) {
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
}

template <class Array>
void add_element_arrays(const std::vector<ElementResult>& elements, vtkFieldData& target) {
  const auto add = [&](const char* name, int components, auto first_value) {
    target.AddArray(
        make_array<Array>(name, elements.size(), components, [&](std::size_t i) { return first_value(elements[i]); }));
  };
  add("stress", 6, [](const ElementResult& element) { return element.stress.data(); });
  add("von_mises", 1, [](const ElementResult& element) { return &element.von_mises; });
  add("strain", 6, [](const ElementResult& element) { return element.strain.data(); });
  add("volume_ratio", 1, [](const ElementResult& element) { return &element.volume_ratio; });
  add("pressure", 1, [](const ElementResult& element) { return &element.pressure; });
}

template <class Writer>
std::string written_by(vtkUnstructuredGrid& grid) {
  constexpr bool legacy = std::is_same_v<Writer, vtkUnstructuredGridWriter>;
  const VtkMessages messages;
  const vtkNew<Writer> writer;
  writer->SetInputData(&grid);
  writer->WriteToOutputStringOn();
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

}  // namespace

vtkSmartPointer<vtkUnstructuredGrid> result_grid(const MeshFile& mesh_file, const Result& result, GridFile kind) {
  const TetMesh& mesh = mesh_file.mesh;
  const vtkNew<vtkPoints> points;
  points->SetData(vectors_array("Points", mesh.nodes));
  const vtkNew<vtkCellArray> cells;
  cells->AllocateExact(std::ssize(mesh.tets), 4 * std::ssize(mesh.tets));
  for (const Tet& tet : mesh.tets) cells->InsertNextCell({tet[0], tet[1], tet[2], tet[3]});
  auto grid = vtkSmartPointer<vtkUnstructuredGrid>::New();
  grid->SetPoints(points);
  grid->SetCells(VTK_TETRA, cells);

  // An array replaces an earlier one of its name.
  vtkPointData& point_data = *grid->GetPointData();
  vtkCellData& cell_data = *grid->GetCellData();
  add_input_arrays(mesh_file.point_arrays, mesh.nodes.size(), kind, point_data);
  add_input_arrays(mesh_file.cell_arrays, mesh.tets.size(), kind, cell_data);
  point_data.SetVectors(vectors_array("displacement", result.displacements));
  if (!result.velocities.empty()) point_data.AddArray(vectors_array("velocity", result.velocities));
  if (result.elements.empty()) return grid;
  if (result.precision == Precision::float32) {
    add_element_arrays<vtkFloatArray>(result.elements, cell_data);
  } else {
    add_element_arrays<vtkDoubleArray>(result.elements, cell_data);
  }
  return grid;
}

std::string serialized(vtkUnstructuredGrid& grid, GridFile kind) {
  return kind == GridFile::legacy ? written_by<vtkUnstructuredGridWriter>(grid)
                                  : written_by<vtkXMLUnstructuredGridWriter>(grid);
}

}  // namespace tetfem::detail
