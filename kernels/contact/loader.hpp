#pragma once

// The start of a pass: where the nodes and the tools are, how they move, and whether the list of pairs still serves.

#include "kernels/contact/rigid_body.hpp"
#include "kernels/contact/search.hpp"
#include "kernels/contact/transfer.hpp"

namespace tetfem::detail {

/// Each call adds what it finds to a thread's `own` motions.
template <bool is_step, class Call>
class ContactLoader {
 public:
  TETFEM_INLINE ContactLoader(const ContactData& data, const Call& call, ContactJob job, bool has_begun)
      : c_(data), call_(call), job_(job), has_begun_(has_begun) {}

  TETFEM_INLINE void load_node(int node, Motions& own) const {
    const ContactNode& constants = c_.nodes[node];
    NodeInContact state = moving_node(node);
    if (job_ == ContactJob::start) c_.starts[node] = state.position;
    double motion = norm_of(state.motion);
    double moved = norm_of(state.position - c_.states[node].position);
    double raise = 0;
    if (c_.vertices != c_.states) {
      const NodeInContact vertex = raised(constants, state);
      raise = norm_of(vertex.position - state.position);
      motion = most(motion, norm_of(vertex.motion));
      moved = most(moved, norm_of(vertex.position - c_.vertices[node].position));
      c_.vertices[node] = vertex;
    }
    const double reach = reach_for(motion, constants.size) + raise;
    state.reach = reach_at_rest(c_, node) + reach;
    note(moved, motion, c_.watches[node].holds(state.position - constants.rest, reach), own);
    c_.states[node] = state;
  }

  TETFEM_INLINE void load_tool(int index, Motions& own) const {
    const ToolInput input = call_.load_tool(c_, index);
    const ToolData& tool = c_.tools[index];
    ToolInContact& state = c_.tool_states[index];
    RigidFrame frame = is_step ? input.poses.before : input.poses.now;
    if (tool.is_free()) {
      RigidState body = body_of(index);
      frame = frame_of(tool.inertia, body);
      if constexpr (is_step) {
        const ToolMotion motion = predict_tool(c_, tool, input, body, state);
        c_.bodies[index] = body;
        return place_tool(index, frame, motion, own);
      }
      if (job_ == ContactJob::commit)
        c_.bodies[index] = c_.is_dynamic ? body : RigidState{body.centre, body.rotation, {}, {}};
    }
    if (job_ == ContactJob::start) state.start = frame;
    const RigidFrame from = is_implicit() ? state.start : frame;
    const RigidFrame to = is_step ? input.poses.now : frame;
    place_tool(index, frame, motion_between(from, to, frame.rotation, tool.inertia.centre), own);
  }

  /// For a time step. It only sees whether the node is still where the list has it.
  TETFEM_INLINE void watch_node(int node, Motions& own) const {
    call_.with_transfer([&](const auto& from) { note(0, 0, from.is_within(c_.watches[node]), own); });
  }

 private:
  [[nodiscard]] TETFEM_INLINE bool is_implicit() const { return job_ > ContactJob::observe; }

  static TETFEM_INLINE void note(double moved, double motion, bool is_listed, Motions& own) {
    own = {is_listed ? own.outgrown : 1, most(own.moved, moved), most(own.motion, motion)};
  }

  [[nodiscard]] TETFEM_INLINE NodeInContact moving_node(int node, bool is_own = true) const {
    NodeInContact state = call_.load_node(c_, node, is_own);
    if (is_implicit() && job_ != ContactJob::start) state.motion = state.position - c_.starts[node];
    return state;
  }

  [[nodiscard]] TETFEM_INLINE NodeInContact raised(const ContactNode& node, NodeInContact state) const {
    if (node.ends[0] < 0) return state;
    const NodeInContact a = moving_node(node.ends[0], false);
    const NodeInContact b = moving_node(node.ends[1], false);
    state.position = state.position + double{edge_raise} * (state.position - 0.5 * (a.position + b.position));
    state.motion = state.motion + double{edge_raise} * (state.motion - 0.5 * (a.motion + b.motion));
    return state;
  }

  // The implicit solver moves nodes by many elements at once, and looks for contact along the way.
  [[nodiscard]] TETFEM_INLINE double reach_for(double travel, double size) const {
    return is_implicit() ? least(reach_per_travel * travel, 0.3 * size) : reach_per_travel * travel;
  }

  [[nodiscard]] TETFEM_INLINE RigidState body_of(int tool) const {
    if constexpr (!is_step) {
      if (is_implicit()) return PointMasses(c_.tools[tool], call_.wide.nodes).fit();
    }
    return c_.bodies[tool];
  }

  // The stores come last, so that a GPU's loads overlap.
  TETFEM_INLINE void place_tool(int index, const RigidFrame& frame, const ToolMotion& motion, Motions& own) const {
    const ToolData& tool = c_.tools[index];
    ToolInContact& state = c_.tool_states[index];
    // A plane has no end, but the solid has.
    const double lever =
        tool.body.shape != ToolShape::plane ? tool.outer_radius : norm_of(frame.position) + 2 * c_.extent;
    const double travel = norm_of(motion.shift) + lever * square_root(add_squares(0.0, motion.turn) / 2);
    const double reach = reach_for(travel, 2 * c_.typical_size) + (has_begun_ ? 0 : deepest_overlap * c_.typical_size);
    note(travel_between(state.frame, frame, lever), is_step ? quotient(reach, reach_per_travel) : 0,
         !(travel_between(state.listed, frame, lever) + reach > state.radius), own);
    state.centre = frame.to_world(tool.inertia.centre);
    state.frame = frame;
    state.motion = motion;
    state.reach = reach;
  }

  const ContactData& c_;
  const Call& call_;
  ContactJob job_;
  bool has_begun_;
};

}  // namespace tetfem::detail
