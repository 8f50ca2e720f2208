#pragma once

// VTK's own XML writer compresses on one thread, which on a large mesh takes longer than the solve. This one uses a
// team, and its bytes do not depend on the team's size. Arrays are inline, as base64 of zlib's blocks.

#include <vtkUnstructuredGrid.h>

#include <ostream>

namespace tetfem::detail {

/// The attributes that give an array's type, name and width.
[[nodiscard]] std::string declaration_of(vtkDataArray& array);

void write_vtu(std::ostream& out, vtkUnstructuredGrid& grid);

}  // namespace tetfem::detail
