#pragma once

// A result as VTK holds and writes it.

#include <vtkSmartPointer.h>
#include <vtkUnstructuredGrid.h>

#include "tetfem/io.hpp"

namespace tetfem::detail {

/// A piece is XML too. Its arrays' types do not depend on their values, so that all pieces agree.
enum class GridFile { legacy, xml, piece };

[[nodiscard]] vtkSmartPointer<vtkUnstructuredGrid> result_grid(const MeshFile& mesh_file, const Result& result,
                                                               GridFile kind);
void write_grid(std::ostream& out, vtkUnstructuredGrid& grid, GridFile kind);

}  // namespace tetfem::detail
