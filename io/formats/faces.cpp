#include "io/formats/faces.hpp"

#include <algorithm>

namespace tetfem::detail {

Outline outline_of_face(std::size_t nodes) {
  if (nodes == 3 || nodes == 6) return Outline::triangle;
  return nodes == 4 || nodes == 8 || nodes == 9 ? Outline::quadrilateral : Outline::none;
}

bool append_faces(std::vector<FaceNodes>& faces, Outline outline, std::span<const std::int32_t> nodes) {
  if (outline == Outline::none) return true;
  if (outline == Outline::polygon && nodes.size() > 4) return false;
  const auto add = [&](std::size_t a, std::size_t b, std::size_t c) {
    if (c >= nodes.size()) return;
    FaceNodes face{nodes[a], nodes[b], nodes[c]};
    std::ranges::sort(face);
    if (face[0] != face[1] && face[1] != face[2]) faces.push_back(face);
  };
  add(0, 1, 2);
  if (outline == Outline::strip) {
    for (std::size_t last = 3; last < nodes.size(); ++last) add(last - 2, last - 1, last);
  } else if (outline != Outline::triangle) {
    add(0, 1, 3);
    add(0, 2, 3);
    add(1, 2, 3);
  }
  return true;
}

}  // namespace tetfem::detail
