#include <vtkCellData.h>
#include <vtkCharArray.h>
#include <vtkPointData.h>
#include <vtkUnsignedCharArray.h>
#include <vtkUnstructuredGrid.h>
#include <vtkUnstructuredGridReader.h>

#include "io/formats/formats.hpp"
#include "io/formats/vtk_legacy_guard.hpp"
#include "io/vtk_messages.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

vtkSmartPointer<vtkUnstructuredGrid> decode(std::string bytes) {
  const VtkMessages messages;
  const vtkNew<vtkCharArray> source;
  source->SetArray(bytes.data(), std::ssize(bytes), /*save=*/1);
  const vtkNew<vtkUnstructuredGridReader> reader;
  reader->ReadFromInputStringOn();
  reader->SetInputArray(source);
  reader->ReadAllFieldsOn();
  reader->Update();
  vtkUnstructuredGrid* grid = reader->GetOutput();
  const std::string message = messages.first();
  if (!message.empty() || grid->GetPoints() == nullptr || grid->GetCellTypesArray() == nullptr) {
    throw InputError("VTK cannot read it: " + message);
  }
  return grid;
}

std::vector<VtkArray> arrays_of(vtkFieldData& data, const VtkPlace& place) {
  std::vector<VtkArray> arrays;
  for (int i = 0; i < data.GetNumberOfArrays(); ++i) {
    vtkDataArray* array = data.GetArray(i);
    const bool integer = array->GetDataType() != VTK_FLOAT && array->GetDataType() != VTK_DOUBLE;
    arrays.push_back({array, place, array->GetName() != nullptr ? array->GetName() : "", integer});
  }
  return arrays;
}

}  // namespace

MeshFile read_vtk_legacy(Input& input) {
  MeshBuilder builder(input);
  GuardedVtk file = guard_legacy_vtk(input.open(), builder);
  if (!file.bytes.empty()) {
    const auto grid = decode(std::move(file.bytes));
    const VtkPiece piece{.points = {grid->GetPoints()->GetData(), file.points},
                         .types = {grid->GetCellTypesArray(), file.types},
                         .offsets = {grid->GetCells()->GetOffsetsArray(), file.offsets},
                         .connectivity = {grid->GetCells()->GetConnectivityArray(), file.connectivity},
                         .counts_in_connectivity = file.counts_in_connectivity,
                         .point_arrays = arrays_of(*grid->GetPointData(), file.points),
                         .cell_arrays = arrays_of(*grid->GetCellData(), file.types)};
    add_vtk_pieces({&piece, 1}, builder);
  }
  return std::move(builder).finish();
}

}  // namespace tetfem::detail
