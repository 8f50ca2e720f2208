#pragma once

// Loads that depend on where the surface is. Stages work them out ahead of each force pass, and leave them in the
// nodes' loads. A stage has a `size()`, and is called once for each index below that.

#include "kernels/terms/contact.hpp"

namespace tetfem::detail {

/// A node under one follower pressure.
struct alignas(16) Follower {
  std::int32_t node;
  std::int32_t load;  // into `NodeFields::loads`
  std::int32_t first_rim, end_rim;
};

/// The other two nodes of a triangle, anticlockwise from outside.
struct alignas(8) OppositeEdge {
  std::int32_t second, third;
};

template <class Real>
struct Surface {
  int follower_count;
  const Follower* followers;
  const OppositeEdge* rims;
  Contact<Real> contact;
};

/// One node of one pressure gathers a third of each of its triangles.
template <class Real>
struct FollowerStage {
  NodeFields<Real> nodes;
  Surface<Real> surface;

  [[nodiscard]] TETFEM_INLINE int size() const { return surface.follower_count; }
  TETFEM_INLINE void operator()(int index) const {
    const Follower follower = surface.followers[index];
    const auto edge_to = [&](int node) {
      return (xyz(nodes.rest[node]) - xyz(nodes.rest[follower.node])) +
             (xyz(nodes.displacement[node]) - xyz(nodes.displacement[follower.node]));
    };
    Vec3<Real> twice_area{};
    for (int i = follower.first_rim; i < follower.end_rim; ++i) {
      const OppositeEdge rim = surface.rims[i];
      twice_area = twice_area + cross(edge_to(rim.second), edge_to(rim.third));
    }
    nodes.loads[follower.load].weight = Real(-1.0 / 6) * twice_area;
  }
};

/// `run` carries out a stage on some back end. With no boundary values, only the internal forces are wanted.
template <class Real, class Run>
void run_surface_stages(const NodeFields<Real>& nodes, const Surface<Real>& surface, const StepInputs<Real>& step,
                        Run run) {
  if (step.boundary_values == nullptr) return;
  if (surface.follower_count > 0) run(FollowerStage<Real>{nodes, surface});
  if (surface.contact.tool_count > 0) {
    run(ContactStage<Real>{nodes, surface.contact, step});
    run(ContactGatherStage<Real>{nodes.loads, surface.contact});
  }
}

template <class Real, class Run>
void run_bound_stages(const NodeFields<Real>& nodes, const Surface<Real>& surface, Run run) {
  if (surface.contact.tool_count > 0) run(StiffnessBoundStage<Real>{nodes.scratch, surface.contact});
}

}  // namespace tetfem::detail
