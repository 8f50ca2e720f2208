#pragma once

// Small kernels between steps. Each has a `size()`, and is called once for each index below that.

#include <variant>

#include "kernels/node_update.hpp"
#include "kernels/terms/contact.hpp"

namespace tetfem::detail {

/// Puts a nodal field in the caller's order.
template <class Real>
struct ExportKernel {
  int count;
  const Vec4<Real>* field;
  const std::int32_t* pairs;  // [count][2]: a node of the device, and the caller's number for it
  Vec3<Real>* out;

  [[nodiscard]] TETFEM_INLINE int size() const { return count; }
  TETFEM_INLINE void operator()(int index) const { out[pairs[2 * index + 1]] = xyz(field[pairs[2 * index]]); }
};

/// Ties free nodes of the boundary to a tool, and adds the nodes that it then holds to `Contact::held_count`.
template <class Real>
struct GraspKernel {
  StageInputs<Real> in;
  Contact<Real> contact;
  int tool;
  Vec3<Real> position;
  Mat3<Real> to_tool;
  Real reach;

  [[nodiscard]] TETFEM_INLINE int size() const { return contact.node_count; }
  TETFEM_INLINE void operator()(int index) const {
    const int node = contact.nodes[index].node;
    Vec4<Real>& grasp = contact.grasps[node];
    const Vec3<Real> on_tool = to_tool * ((xyz(in.rest[node]) - position) + xyz(in.displacement[node]));
    if (grasp.w == 0 && distance_to(contact.tools[tool].body, on_tool).value <= reach)
      grasp = with_w(on_tool, Real(tool + 1));
    if (grasp.w == Real(tool + 1)) add_to(*contact.held_count, Real(1));
  }
};

template <class Real>
struct ReleaseKernel {
  Contact<Real> contact;
  int tool;

  [[nodiscard]] TETFEM_INLINE int size() const { return contact.node_count; }
  TETFEM_INLINE void operator()(int index) const {
    Vec4<Real>& grasp = contact.grasps[contact.nodes[index].node];
    if (grasp.w == Real(tool + 1)) grasp = {};
  }
};

template <class Real>
using AuxiliaryKernel = std::variant<ExportKernel<Real>, GraspKernel<Real>, ReleaseKernel<Real>>;

}  // namespace tetfem::detail
