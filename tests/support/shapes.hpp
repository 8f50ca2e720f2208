#pragma once

// Closed surfaces and label images whose volumes are known.

#include <cmath>
#include <functional>
#include <numbers>

#include "mesh/geometry.hpp"
#include "tetfem/meshing.hpp"

namespace tetfem::testing {

/// The faces of the cube from -1 to 1, each of `cells` squared cells with vertices of their own, after `place`.
[[nodiscard]] inline TriangleMesh mapped_cube(int cells, const std::function<Vector(const Vector&)>& place) {
  TriangleMesh surface;
  for (int face = 0; face < 6; ++face) {
    const int first = static_cast<int>(surface.vertices.size());
    for (int point = 0; point < (cells + 1) * (cells + 1); ++point) {
      const int row = point / (cells + 1);
      const int column = point % (cells + 1);
      Vector at;
      at[face / 2] = face % 2 == 0 ? 1 : -1;
      at[(face / 2 + 1 + face % 2) % 3] = 2.0 * column / cells - 1;
      at[(face / 2 + 2 - face % 2) % 3] = 2.0 * row / cells - 1;
      surface.vertices.push_back(place(at));
      if (row == cells || column == cells) continue;
      const int corner = first + point;
      surface.triangles.push_back({corner, corner + 1, corner + cells + 2});
      surface.triangles.push_back({corner, corner + cells + 2, corner + cells + 1});
    }
  }
  return surface;
}

[[nodiscard]] inline TriangleMesh ball_surface(double radius, const Vector& centre = {}, int cells = 16) {
  return mapped_cube(cells, [&](const Vector& at) { return detail::along(centre, radius / detail::norm(at), at); });
}

[[nodiscard]] inline TriangleMesh box_surface(const Vector& low, const Vector& high) {
  return mapped_cube(1, [&](Vector at) {
    for (int axis = 0; axis < 3; ++axis) at[axis] = at[axis] < 0 ? low[axis] : high[axis];
    return at;
  });
}

[[nodiscard]] inline TriangleMesh together(TriangleMesh first, const TriangleMesh& second, bool turned = false) {
  const int shift = static_cast<int>(first.vertices.size());
  first.vertices.insert(first.vertices.end(), second.vertices.begin(), second.vertices.end());
  for (const auto [a, b, c] : second.triangles)
    first.triangles.push_back({shift + a, shift + (turned ? c : b), shift + (turned ? b : c)});
  return first;
}

[[nodiscard]] inline double enclosed_volume(const TriangleMesh& surface) {
  double volume = 0;
  for (const auto [a, b, c] : surface.triangles)
    volume += detail::dot(surface.vertices[a], detail::cross(surface.vertices[b], surface.vertices[c])) / 6;
  return volume;
}

/// `label` is asked about the centre of each voxel.
[[nodiscard]] inline LabelImage image_of(LabelImage image, const std::function<int(const Vector&)>& label) {
  const auto [nx, ny, nz] = image.shape;
  for (std::int64_t voxel = 0; voxel < nx * ny * nz; ++voxel) {
    const std::array index{voxel % nx, voxel / nx % ny, voxel / nx / ny};
    Vector at = image.origin;
    for (int axis = 0; axis < 3; ++axis) at = detail::along(at, static_cast<double>(index[axis]), image.steps[axis]);
    image.labels.push_back(label(at));
  }
  return image;
}

}  // namespace tetfem::testing
