#pragma once

#include <span>
#include <vector>

#include "mesh/csr.hpp"
#include "tetfem/mesh.hpp"

namespace tetfem::detail {

/// The shape of a cell that is not a solid. Its corners come before its other nodes. Points and lines have `none`.
enum class Outline { none, triangle, quadrilateral, strip, polygon };

/// For a triangle or quadrilateral of first or second order, which the number of nodes tells apart. Otherwise `none`.
[[nodiscard]] Outline outline_of_face(std::size_t nodes);

/// Adds the triangles that a cell stands for, each with its corners rising, and leaves out any that repeats a corner.
/// A quadrilateral gives both halves along both diagonals. Returns false for a polygon of more than four corners,
/// whose triangles cannot be told.
bool append_faces(std::vector<FaceNodes>& faces, Outline outline, std::span<const std::int32_t> nodes);

}  // namespace tetfem::detail
