#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "tetfem/mesh.hpp"

namespace tetfem::detail {

struct TouchingBodies {
  Vector place;  // on an interface, m
  /// The largest distance between twin nodes, m. Empty if any node of any touching face has no twin.
  std::optional<double> node_gap;
};

/// Whether bodies of a repaired mesh lie face to face, within about 1% of a face's size. Their meshes need not match.
/// Meeting along an edge or at a point does not count. `body_of_node` is that of `Repairs`, or that from before nodes
/// were merged: a face is of the highest body among its nodes.
[[nodiscard]] std::optional<TouchingBodies> find_touching_bodies(const TetMesh& mesh,
                                                                 std::span<const std::int32_t> body_of_node);

}  // namespace tetfem::detail
