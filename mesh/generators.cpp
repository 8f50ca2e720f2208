#include "mesh/generators.hpp"

#include <algorithm>
#include <random>

#include "mesh/geometry.hpp"

namespace tetfem::detail {
namespace {

using Cell = std::array<int, 3>;

template <class Visit>
void for_each_below(const Cell& end, Visit visit) {
  for (int k = 0; k < end[2]; ++k) {
    for (int j = 0; j < end[1]; ++j) {
      for (int i = 0; i < end[0]; ++i) visit(Cell{i, j, k});
    }
  }
}

}  // namespace

TetMesh make_box(const Cell& cells, const Vector& size, double jitter, unsigned seed) {
  TetMesh mesh;
  std::mt19937 random(seed);
  for_each_below({cells[0] + 1, cells[1] + 1, cells[2] + 1}, [&](const Cell& at) {
    Vector& node = mesh.nodes.emplace_back();
    for (int axis = 0; axis < 3; ++axis) {
      const double shift = jitter * (2.0 * static_cast<double>(random()) / std::mt19937::max() - 1);
      const bool on_side = at[axis] == 0 || at[axis] == cells[axis];
      node[axis] = size[axis] * (at[axis] + (on_side ? 0 : shift)) / cells[axis];
    }
  });

  // Each order of the three axes is one path along the cell's edges between two opposite corners.
  const Cell stride{1, cells[0] + 1, (cells[0] + 1) * (cells[1] + 1)};
  mesh.tets.reserve(std::size_t{6} * cells[0] * cells[1] * cells[2]);
  for_each_below(cells, [&](const Cell& at) {
    Cell axes{0, 1, 2};
    do {
      Tet tet{at[0] * stride[0] + at[1] * stride[1] + at[2] * stride[2]};
      for (int leg = 0; leg < 3; ++leg) tet[leg + 1] = tet[leg] + stride[axes[leg]];
      if (signed_volume(mesh.nodes, tet) < 0) std::swap(tet[2], tet[3]);
      mesh.tets.push_back(tet);
    } while (std::ranges::next_permutation(axes).found);
  });
  return mesh;
}

}  // namespace tetfem::detail
