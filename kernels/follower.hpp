#pragma once

#include "kernels/problem.hpp"

namespace tetfem::detail {

/// Turns follower pressures to the present surface, ahead of the force pass. One piece of work is one node of one
/// pressure, which gathers a third of each of its triangles.
template <class Real>
struct FollowerStage {
  NodeFields<Real> nodes;
  Followers followers;

  TETFEM_INLINE void turn(int index) const {
    const Follower follower = followers.items[index];
    const auto edge_to = [&](int node) {
      return (xyz(nodes.rest[node]) - xyz(nodes.rest[follower.node])) +
             (xyz(nodes.displacement[node]) - xyz(nodes.displacement[follower.node]));
    };
    Vec3<Real> twice_area{};
    for (int i = follower.first_rim; i < follower.end_rim; ++i) {
      const Rim rim = followers.rims[i];
      twice_area = twice_area + cross(edge_to(rim.second), edge_to(rim.third));
    }
    nodes.loads[follower.load].weight = Real(-1.0 / 6) * twice_area;
  }
};

}  // namespace tetfem::detail
