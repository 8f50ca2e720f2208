#pragma once

// Between the engine's fields and contact's own. Nothing else of contact knows the engine's precision.

#include <cstring>

#include "kernels/contact/data.hpp"
#include "kernels/node_tasks.hpp"

namespace tetfem::detail {

template <class Real>
struct ContactTransfer {
  NodeFields<Real> nodes;
  StepInputs<Real> step;

  // With these two it can stand in for the `ContactCall` of a time step, which then has code for one precision alone.
  template <class Visit>
  TETFEM_INLINE void with_transfer(Visit visit) const {
    visit(*this);
  }
  static TETFEM_INLINE bool is_staged() { return false; }

  /// Returns the node with no reach, and with no motion unless there is a step. The thread that `is_own` to it notes
  /// its supports.
  [[nodiscard]] TETFEM_INLINE NodeInContact load_node(const ContactData& c, int index, bool is_own = true) const {
    const ContactNode& own = c.nodes[index];
    if (own.is_embedded != 0) return load_embedded(c, index);
    const Vec4<Real> velocity = nodes.velocity[own.node];
    NodeInContact state{own.rest + widened(nodes.displacement[own.node]), {}, 1, 0};
    if (step.row != nullptr) {
      state.motion = static_cast<double>(step.row->dt) * widened(velocity);
      state.mobility = static_cast<double>(step.row->dt) * step.row->push * magnitude(velocity.w);
    }
    if (!has_conditions(velocity)) return state;
    const ConstraintMap by = nodes.constraint_map[own.node];
    if ((by.of_axis[0] | by.of_axis[1] | by.of_axis[2] | by.listed) == 0) return state;
    const Triple x = free_part(nodes, own.node, {1, 0, 0});
    const Triple y = free_part(nodes, own.node, {0, 1, 0});
    if (is_own) c.projections[index] = {x.x, y.y, free_part(nodes, own.node, {0, 0, 1}).z, x.y, x.z, y.z};
    state.mobility = -state.mobility;
    return state;
  }

  // These two are for a time step, and take the engine's numbers.
  [[nodiscard]] TETFEM_INLINE Triple motion_of(int node) const {
    return static_cast<double>(step.row->dt) * widened(Vec4<Real>{nodes.velocity[node]});
  }
  [[nodiscard]] TETFEM_INLINE bool is_within(const NodeWatch watch) const {
    const Vec4<Real> u = nodes.displacement[watch.node];
    const Vec3<Real> velocity = xyz(Vec4<Real>{nodes.velocity[watch.node]});
    return watch.holds(xyz(u), Real{reach_per_travel} * step.row->dt * square_root(dot(velocity, velocity)));
  }

  [[nodiscard]] TETFEM_INLINE Triple motion_of(const ContactData& c, int index) const {
    return motion_of(c.watches[index].node);
  }

  [[nodiscard]] TETFEM_INLINE ToolInput load_tool(const ContactData& c, int tool) const {
    const Vec4<Real>* const values = step.boundary_values + c.first_pose + std::ptrdiff_t{tool} * values_per_pose;
    ToolInput input{};
    if (step.row != nullptr) input = {{}, step.row->dt, step.row->keep, step.row->push, widened(step.row->gravity)};
#ifdef __CUDA_ARCH__  // which would copy through memory
    input.poses = *static_cast<const GivenPoses*>(__builtin_assume_aligned(values, sizeof(Vec4<float>)));
#else
    memcpy(&input.poses, static_cast<const void*>(values), sizeof input.poses);
#endif
    return input;
  }

  TETFEM_INLINE void load_support(const ContactData& c, int support) const {
    c.has_let_go[support] = c.has_support_states && step.boundary_values[c.support_count + support].x == 0 ? 1 : 0;
  }

  /// With no step.
  TETFEM_INLINE void store_load(const ContactData& c, int index, const Triple& force) const {
    if (c.nodes[index].is_embedded == 0) nodes.loads[c.nodes[index].load].weight = narrowed<Real>(force);
  }

  /// Corrects the step that the engine's node has taken.
  TETFEM_INLINE void correct_node(int node, const Triple& force) const {
    const Vec4<Real> velocity = nodes.velocity[node];
    const Vec4<Real> u = nodes.displacement[node];
    const Triple kick = (static_cast<double>(step.row->push) * magnitude(velocity.w)) * free_part(nodes, node, force);
    if (nodes.work != nullptr) correct_work(node, force, kick);
    nodes.velocity[node] = with_w(narrowed<Real>(widened(velocity) + kick), velocity.w);
    nodes.displacement[node] = with_w(narrowed<Real>(widened(u) + static_cast<double>(step.row->dt) * kick), u.w);
  }

 private:
  [[nodiscard]] TETFEM_INLINE NodeInContact load_embedded(const ContactData& c, int index) const {
    const Embedding& in = c.embeddings[index - c.first_added_node];
    NodeInContact state{c.nodes[index].rest, {}, 1, 0};
    TETFEM_UNROLL_ON_GPU
    for (int i = 0; i < 4; ++i) {
      const int node = c.nodes[in.nodes[i]].node;
      state.position = state.position + in.weights[i] * widened(Vec4<Real>{nodes.displacement[node]});
      if (step.row != nullptr) state.motion = state.motion + in.weights[i] * motion_of(node);
    }
    return state;
  }

  // The step has left the velocity from before it in `scratch`, and the two velocities tell the internal force.
  TETFEM_CALLED void correct_work(int node, const Triple& force, const Triple& kick) const {
    const StepRow<Real>& row = *step.row;
    const double inertia = 1 / static_cast<double>(magnitude(nodes.velocity[node].w));
    const Triple before = widened(nodes.scratch[node]);
    const Triple after = widened(nodes.velocity[node]);
    const Triple external =
        widened(nodes.displacement[node].w * row.gravity + applied_force(nodes, node, step.boundary_values));
    const Triple internal = external - (inertia / row.push) * (after - static_cast<double>(row.keep) * before);
    const double ahead = 0.5 * row.dt;
    const auto work = [&](const Triple& velocity, const Triple& applied) {
      return work_over(nodes, node, nodes.constraint_map[node],
                       static_cast<double>(row.behind) * before + ahead * velocity, row.behind + ahead,
                       row.damping * inertia, applied, internal);
    };
    nodes.work[node] = nodes.work[node] + narrowed<Real>(work(after + kick, external + force) - work(after, external));
  }
};

/// One call of the contact program. With neither precision, other kernels do the transfers; see `TransferStage`.
struct ContactCall {
  ContactRequest request;
  int real_bytes = 0;
  ContactTransfer<float> narrow{};
  ContactTransfer<double> wide{};

  template <class Visit>
  TETFEM_INLINE void with_transfer(Visit visit) const {
    if (real_bytes == sizeof(float)) visit(narrow);
    if (real_bytes == sizeof(double)) visit(wide);
  }
  [[nodiscard]] TETFEM_INLINE bool is_staged() const { return real_bytes == 0; }
  [[nodiscard]] TETFEM_INLINE NodeInContact load_node(const ContactData& c, int index, bool is_own) const {
    if (real_bytes == sizeof(float)) return narrow.load_node(c, index, is_own);
    return real_bytes == sizeof(double) ? wide.load_node(c, index, is_own) : c.staged[index];
  }
  [[nodiscard]] TETFEM_INLINE ToolInput load_tool(const ContactData& c, int tool) const {
    if (real_bytes == sizeof(float)) return narrow.load_tool(c, tool);
    return real_bytes == sizeof(double) ? wide.load_tool(c, tool) : c.inputs[tool];
  }
  [[nodiscard]] TETFEM_INLINE Triple motion_of(const ContactData& c, int index) const {
    if (real_bytes == sizeof(float)) return narrow.motion_of(c, index);
    return real_bytes == sizeof(double) ? wide.motion_of(c, index) : c.staged[c.node_count + index].motion;
  }
};

template <class Real>
ContactCall call_of(const ContactRequest& request, const NodeFields<Real>& nodes, const StepInputs<Real>& step) {
  if constexpr (sizeof(Real) == sizeof(float)) {
    return {request, sizeof(Real), {nodes, step}, {}};
  } else {
    return {request, sizeof(Real), {}, {nodes, step}};
  }
}

/// Whether the job reads the nodes, and whether it gives them forces.
TETFEM_INLINE bool finds_forces(ContactJob job) { return job <= ContactJob::commit; }
TETFEM_INLINE bool loads_nodes(ContactJob job) { return finds_forces(job) || job == ContactJob::grasp; }

/// The transfers alone, for a GPU whose host runs the rest of the program.
template <class Real, bool loading>
struct TransferStage {
  ContactData data;
  ContactTransfer<Real> transfer;

  [[nodiscard]] TETFEM_INLINE int size() const {
    return most(data.node_count, most(data.tool_count, data.support_count));
  }
  TETFEM_INLINE void operator()(int index) const {
    if constexpr (loading) {
      if (index < data.node_count) data.staged[index] = transfer.load_node(data, index);
      if (transfer.step.boundary_values == nullptr) return;
      if (index < data.tool_count) data.inputs[index] = transfer.load_tool(data, index);
      if (index < data.support_count) transfer.load_support(data, index);
    } else if (index < data.node_count) {
      const Vec4<double> force = data.forces[index];
      if (transfer.step.row == nullptr) return transfer.store_load(data, index, xyz(force));
      if (force.w != 0) transfer.correct_node(data.nodes[index].node, xyz(force));
    }
  }
};

/// What a force pass asks of contact afterwards.
template <class Real>
ContactJob job_of(const StepInputs<Real>& step) {
  if (step.row != nullptr) return ContactJob::correct;
  if (step.use == ImplicitUse::none) return ContactJob::observe;
  if (step.use == ImplicitUse::commit) return ContactJob::commit;
  switch (step.contact_use) {
    case ContactUse::start:
      return ContactJob::start;
    case ContactUse::augment:
      return ContactJob::augment;
    case ContactUse::product:
      return ContactJob::product;
    case ContactUse::flat_product:
      return ContactJob::flat_product;
    default:
      return ContactJob::iterate;
  }
}

}  // namespace tetfem::detail
