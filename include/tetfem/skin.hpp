#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "tetfem/model.hpp"

namespace tetfem {

namespace detail {
struct SkinData;
}  // namespace detail

/// As a vertex buffer holds it.
using FloatVector = std::array<float, 3>;

/// Triangles that move with a solid, for drawing. It is immutable, cheap to copy, and may be shared between threads.
class Skin {
 public:
  /// The solid's own boundary, wound anticlockwise from outside.
  explicit Skin(const Model& model);
  /// Ties each vertex to the tetrahedron that it lies in, or else to the nearest. Throws `InputError`.
  Skin(const Model& model, TriangleMesh visual);

  [[nodiscard]] const TriangleMesh& rest() const;
  /// For the boundary, the node that each vertex is. Empty for a visual mesh.
  [[nodiscard]] std::span<const std::int32_t> nodes() const;

  /// From the displacements of all nodes, each vertex's position (m) and unit normal. `normals` may be empty.
  /// It allocates nothing.
  void deform(std::span<const Vector> displacements, std::span<FloatVector> positions,
              std::span<FloatVector> normals = {}) const;

 private:
  std::shared_ptr<const detail::SkinData> data_;
};

}  // namespace tetfem
