#pragma once

// The shape to be meshed, as closed shells of triangles.

#include <span>
#include <string>
#include <vector>

#include "mesh/edge_nodes.hpp"
#include "solver/common/vectors.hpp"
#include "tetfem/meshing.hpp"

namespace tetfem::detail {

struct Shell {
  int region = 0;     // of what it encloses; 0 for a cavity
  double volume = 0;  // enclosed, m^3
  double area = 0;    // m^2
};

/// A point belongs to the smallest shell that encloses it.
struct Shells {
  std::vector<Vec> vertices;  // m
  std::vector<Triangle> triangles;
  std::vector<std::array<int, 2>> shells_of_triangle;  // -1 for none
  std::vector<Shell> shells;
  std::vector<NodePair> creases;  // edges that the mesh is to keep
  std::vector<int> tips;          // vertices that it is to keep, such as that of a cone
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
};

/// Repairs the surfaces, and tells solids from cavities. It finds no creases. Throws `InputError` for an open one.
[[nodiscard]] Shells shells_of(std::span<const TriangleMesh> surfaces);

/// One use of an edge by a triangle.
struct EdgeUse {
  NodePair ends;  // rising
  int triangle;
  bool is_forward;  // the triangle runs from the lower end to the higher

  auto operator<=>(const EdgeUse&) const = default;
};

/// Calls `visit(uses)` for each edge.
template <class Visit>
void for_each_edge(std::span<const Triangle> triangles, Visit visit) {
  std::vector<EdgeUse> uses;
  uses.reserve(3 * triangles.size());
  for (int index = 0; index < count_of(triangles); ++index) {
    for (int side = 0; side < 3; ++side) {
      const int from = triangles[index][side];
      const int to = triangles[index][(side + 1) % 3];
      uses.push_back({{std::min(from, to), std::max(from, to)}, index, from < to});
    }
  }
  std::ranges::sort(uses);
  for (std::size_t first = 0, end = 0; first < uses.size(); first = end) {
    while (end < uses.size() && uses[end].ends == uses[first].ends) ++end;
    visit(std::span<const EdgeUse>(uses).subspan(first, end - first));
  }
}

}  // namespace tetfem::detail
