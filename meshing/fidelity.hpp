#pragma once

#include <string>

#include "meshing/working_mesh.hpp"

namespace tetfem::detail {

/// Where the mesh is not true to the shape. `faces` are its interfaces, `samples` lie all over the true surface, and
/// `size` is in m.
[[nodiscard]] std::vector<std::string> fidelity_warnings(const Domain& domain, const WorkingMesh& mesh,
                                                         std::span<const InterfaceFace> faces,
                                                         std::span<const SurfacePoint> samples, double size);

}  // namespace tetfem::detail
