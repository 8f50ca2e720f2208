#pragma once

// The stages of the loads that follow the deformation, and the list of all stages. phase.hpp says what a stage is.

#include "kernels/node_update.hpp"
#include "kernels/terms/contact.hpp"

namespace tetfem::detail {

/// The other two nodes of a triangle, anticlockwise from outside.
struct alignas(8) OppositeEdge {
  std::int32_t second, third;
};

/// One node of one follower pressure gathers a third of each of its triangles.
template <class Real>
struct PressureStage {
  StageInputs<Real> in;
  int count;
  const LoadedNode* nodes;
  const OppositeEdge* edges;

  [[nodiscard]] TETFEM_INLINE int size() const { return count; }
  TETFEM_INLINE void operator()(int index) const {
    const LoadedNode at = nodes[index];
    const auto edge = [&](int to) { return present_edge(at.node, to); };
    in.loads[at.load].weight = inward_area(at, edge, edge);
  }
  [[nodiscard]] TETFEM_INLINE Vec3<Real> tangent_product(int index, const Vec4<Real>* change) const {
    const LoadedNode at = nodes[index];
    const auto edge = [&](int to) { return present_edge(at.node, to); };
    const auto edge_change = [&](int to) { return xyz(change[to]) - xyz(change[at.node]); };
    return inward_area(at, edge_change, edge) + inward_area(at, edge, edge_change);
  }

 private:
  [[nodiscard]] TETFEM_INLINE Vec3<Real> present_edge(int from, int to) const {
    return (xyz(in.rest[to]) - xyz(in.rest[from])) + (xyz(in.displacement[to]) - xyz(in.displacement[from]));
  }
  template <class Second, class Third>
  [[nodiscard]] TETFEM_INLINE Vec3<Real> inward_area(const LoadedNode& at, Second second, Third third) const {
    Vec3<Real> twice_area{};
    for (int i = at.first; i < at.end; ++i) {
      const OppositeEdge edge = edges[i];
      twice_area = twice_area + cross(second(edge.second), third(edge.third));
    }
    return Real(-1.0 / 6) * twice_area;
  }
};

/// One node of one spring bed. A spring is a constraint whose `dual` is its direction times its stiffness.
template <class Real>
struct BedStage {
  StageInputs<Real> in;
  int count;
  int support_count;
  const LoadedNode* nodes;
  const NodeConstraint<Real>* springs;

  [[nodiscard]] TETFEM_INLINE int size() const { return count; }
  TETFEM_INLINE void operator()(int index) const {
    const LoadedNode at = nodes[index];
    in.loads[at.load].weight = pull(at, in.displacement[at.node], [&](const NodeConstraint<Real>& spring) {
      return prescribed_by(spring, in.step.boundary_values, support_count, in.rest[at.node]);
    });
  }
  [[nodiscard]] TETFEM_INLINE Vec3<Real> tangent_product(int index, const Vec4<Real>* change) const {
    return pull(nodes[index], change[nodes[index].node],
                [](const NodeConstraint<Real>& /*spring*/) { return Real(0); });
  }

 private:
  template <class Anchor>
  [[nodiscard]] TETFEM_INLINE Vec3<Real> pull(const LoadedNode& at, const Vec4<Real>& u, Anchor anchor) const {
    Vec3<Real> force{};
    for (int i = at.first; i < at.end; ++i) {
      force = force + (anchor(springs[i]) - dot(springs[i].direction, xyz(u))) * springs[i].dual;
    }
    return force;
  }
};

template <class Real>
using TermStages =
    PhasedStages<Real, Phase<ContactStage<Real>, PressureStage<Real>, BedStage<Real>>, Phase<ContactGatherStage<Real>>>;

}  // namespace tetfem::detail
