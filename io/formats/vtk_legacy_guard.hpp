#pragma once

#include "io/formats/vtk_pieces.hpp"

namespace tetfem::detail {

/// A legacy file in the one spelling that VTK's reader takes safely, and where its parts lay in the original.
struct GuardedVtk {
  std::string bytes;  ///< Empty if there are no cells.
  VtkPlace points;
  VtkPlace types;
  VtkPlace offsets;
  VtkPlace connectivity;
  bool counts_in_connectivity = false;
};

/// VTK's legacy reader trusts every count: a wrong one makes it crash or misread. This checks that each section holds
/// what it declares, and copies the sections that tetfem uses.
[[nodiscard]] GuardedVtk guard_legacy_vtk(const Scanner& file, MeshBuilder& builder);

}  // namespace tetfem::detail
