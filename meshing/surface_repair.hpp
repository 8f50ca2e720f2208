#pragma once

#include "meshing/shells.hpp"
#include "meshing/triangle_tree.hpp"

namespace tetfem::detail {

struct RepairedSurface {
  std::vector<Vec> vertices;
  /// Each is closed, and wound alike throughout, as most of its area was.
  std::vector<std::vector<Triangle>> shells;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
  bool has_turned = false;  // any triangle

  [[nodiscard]] Facet facet_of(const Triangle& triangle) const {
    return {vertices[triangle[0]], vertices[triangle[1]], vertices[triangle[2]]};
  }
};

/// Joins vertices, drops repeated triangles, turns flipped ones and fills small holes. Throws `InputError` for a
/// surface that stays open.
[[nodiscard]] RepairedSurface repair_surface(const TriangleMesh& surface);

}  // namespace tetfem::detail
