#pragma once

// Flat faces are chords of a curved surface. Each of these makes up for that.

#include "meshing/working_mesh.hpp"

namespace tetfem::detail {

/// For each edge of the faces, the point of the surface that is halfway along it.
[[nodiscard]] std::map<NodePair, Vec> surface_middles(const Domain& domain, const WorkingMesh& mesh,
                                                      std::span<const InterfaceFace> faces);

/// Moves the faces' nodes just off the surface, so that the faces lie as much outside it as inside. Flat parts stay.
void balance_faces(WorkingMesh& mesh, std::span<const InterfaceFace> faces, const std::map<NodePair, Vec>& middles);

/// Between a face and the surface, positive outside the face. The mean over the edges is exact for a quadratic.
[[nodiscard]] double mean_gap(const WorkingMesh& mesh, const Triangle& face, const std::map<NodePair, Vec>& middles);

}  // namespace tetfem::detail
