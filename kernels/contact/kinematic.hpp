#pragma once

// Contact in a time step, and in an iteration of dynamic relaxation. The rows are found from the state at the
// step's start, while the step is taken without contact. The forces that undo its overlaps then come from rounds of
// projected Jacobi iteration, which start from those of the last step. So contact neither sinks in nor shortens the
// step. Rows that meet at a node split its inertia between them, which keeps the rounds from overshooting.

#include "kernels/contact/rows.hpp"

namespace tetfem::detail {

/// A round is not the last if it changes a row's motion by this share of what contact does to its nodes. Relaxation
/// always takes the ordinary rounds.
inline constexpr double unsettled_share = 0.1;
inline constexpr int most_ordinary_rounds = 3;
/// Rounds go on beyond those while one changes it by this share of the size of a face.
inline constexpr double far_off_share = 5e-3;
/// Of a step, in radians of the nodes' own vibration. Shorter steps close a wrong gap no sooner in time than such ones.
/// A quicker correction would make the contact chatter, and friction would let go.
inline constexpr double phase_of_full_drift = 0.25;

/// The relative motion along `direction`, for a unit force along it, that a row's free tool gives.
TETFEM_INLINE double tool_mobility(const ContactData& c, const ContactRow& row, const Triple& direction) {
  const ToolInContact& tool = c.tool_states[row.tool];
  const Triple torque = cross(row.arm, direction);
  return tool.mobility + dot(torque, tool.turn_mobility * torque);
}

TETFEM_INLINE bool moves_tool(const ContactData& c, const ContactRow& row) {
  return c.has_free_tools && row.tool >= 0 && c.tools[row.tool].is_free();
}

/// A driven tool holds a node only in the directions that supports leave free.
TETFEM_INLINE Triple felt_by(const ContactData& c, const ContactRow& row, const Triple& motion) {
  const bool is_hold = row.is_held && row.tool >= 0 && dot(row.normal, row.normal) == 0 && !moves_tool(c, row);
  return is_hold ? free_components(c, row.nodes[0], motion) : motion;
}

/// Sets the row up for the rounds. Returns false if the pair is likely to stay well apart.
TETFEM_INLINE bool prepare_for_rounds(const ContactData& c, const PairForce& last, PairState& found) {
  ContactRow& row = found.row;
  const double gap = found.gap.x;
  const bool is_loaded = found.is_bond || last.normal > 0;
  if (!is_loaded && gap > found.entry_gap + reach_per_travel * most(-dot(found.motion, row.normal), 0.0)) return false;
  row.is_held = false;
  Triple last_motion{};
  double mobility = moves_tool(c, row) ? tool_mobility(c, row, row.normal) : 0;
  for_each_weight(c, row, [&](int node, double weight) {
    mobility += weight * weight * magnitude(c.states[node].mobility);
    row.is_held |= c.states[node].mobility < 0;
    last_motion = last_motion + weight * c.states[node].motion;
  });
  const double pace = c.is_dynamic ? least(square_root(mobility * row.stiffness) * (1 / phase_of_full_drift), 1.0) : 1;
  const double drift = pace * c.drift_rate;
  row.compliance = found.compliance(last.normal);
  if (found.is_bond) {
    row.force = last;
    row.excess = found.motion + drift * found.gap - ((1 - drift) * row.compliance) * last.shear;
  } else {
    // An open gap may close at once. One that is wrong is put right gently, so that nothing is thrown off.
    const double open = most(gap - (is_loaded ? deepest_share * found.size : 0), 0.0);
    const double wrong = gap - open + row.compliance * last.normal;
    row.force = {last.normal, limited(across(last.shear, row.normal), row.friction * last.normal)};
    row.excess = found.motion + (open + drift * wrong - row.compliance * last.normal) * row.normal;
  }
  row.excess = row.excess - felt_by(c, row, last_motion);  // see `add_motion`
  // Most rows with no force yet will get none, and must not slow the others down.
  row.stiffness = quotient(is_loaded ? 1 : 0.1, mobility);
  row.earlier = {};
  row.stays_engaged = found.is_bond || gap < 0;
  row.far_off = far_off_share * found.size;
  return true;
}

/// Completes the row's excess, once the step has moved the nodes.
template <class MotionOf>
TETFEM_INLINE void add_motion(const ContactData& c, ContactRow& row, MotionOf motion_of) {
  Triple motion{};
  for_each_weight(c, row, [&](int node, double weight) { motion = motion + weight * motion_of(node); });
  row.excess = row.excess + felt_by(c, row, motion);
}

/// With its share of the inertias.
TETFEM_INLINE void find_mobilities(const ContactData& c, ContactRow& row) {
  const double per_share = reciprocal(row.stiffness * c.units.length);
  double of_nodes = 0;
  for_each_weight(c, row, [&](int node, double weight) {
    of_nodes += magnitude(weight * c.states[node].mobility) * share_on(c, node);
  });
  row.normal_mobility = row.shear_mobility = per_share * of_nodes;
  if (!moves_tool(c, row)) return;
  const double split = per_share * c.totals[row.tool].share;
  const double along = tool_mobility(c, row, row.normal);
  const double in_all =
      tool_mobility(c, row, {1, 0, 0}) + tool_mobility(c, row, {0, 1, 0}) + tool_mobility(c, row, {0, 0, 1});
  row.normal_mobility += split * along;
  row.shear_mobility += split * (in_all - along - c.tool_states[row.tool].mobility);
}

/// What the forces of all rows do to one.
struct Yield {
  Triple motion;  // of the first of the pair, against the second
  double effect;  // the square of the motion of its nodes
};

/// Under the sums of one `side`.
TETFEM_INLINE Yield yield_of(const ContactData& c, const ContactRow& row, int side) {
  Yield yield{};
  const auto add = [&](double weight, const Triple& motion) {
    yield = {yield.motion + weight * motion, yield.effect + magnitude(weight) * dot(motion, motion)};
  };
  // Few nodes are held, and a test at each would keep their loads from overlapping.
  if (row.is_held) {
    for_each_weight(c, row, [&](int node, double weight) {
      add(weight, magnitude(c.states[node].mobility) * free_components(c, node, force_on(c, node, side)));
    });
  } else {
    for_each_weight(c, row,
                    [&](int node, double weight) { add(weight, c.states[node].mobility * force_on(c, node, side)); });
  }
  if (moves_tool(c, row)) {
    const ToolInContact& tool = c.tool_states[row.tool];
    const ToolTotals& totals = c.totals[row.tool];
    add(-1, tool.mobility * (totals.force + totals.plane_force) +
                cross(tool.turn_mobility * (totals.torque + totals.plane_torque), row.arm));
  }
  return yield;
}

/// One round for one row, which yields to the sums of one `side`. It brings those of the other, and its pair, up to
/// date.
template <class Team>
TETFEM_INLINE Vote take_round(const ContactData& c, const Team& team, ContactRow& row, const Yield& yield, Pair& pair,
                              int side) {
  const Triple excess = row.excess + yield.motion;
  const PairForce old = row.force;
  if (dot(row.normal, row.normal) == 0) {
    row.force.shear =
        old.shear - reciprocal(row.shear_mobility + row.compliance) * (excess + row.compliance * old.shear);
    if (row.friction > 0) row.force.shear = limited(across(row.force.shear, row.offset), row.friction);
  } else {
    const double opening = dot(excess, row.normal) + row.compliance * old.normal;
    row.force.normal = most(old.normal - quotient(opening, row.normal_mobility + row.compliance), 0.0);
    if (row.friction > 0) {
      row.force.shear = limited(old.shear - reciprocal(row.shear_mobility) * across(excess, row.normal),
                                row.friction * row.force.normal);
    }
  }
  const Triple before = vector_of(old, row.normal);
  const Triple now = vector_of(row.force, row.normal);
  add_force(c, team, row, now - row.earlier, 1 - side);
  row.earlier = before;
  pair.force = row.force;
  pair.engagement = row.stays_engaged || row.force.normal > 0 ? row.engagement : Engagement::none;
  const double change = row.normal_mobility * row.normal_mobility * dot(now - before, now - before);
  return {change > unsettled_share * unsettled_share * yield.effect ? 1.0 : 0,
          change > row.far_off * row.far_off ? 1.0 : 0};
}

/// All that a round changes.
TETFEM_INLINE void keep_progress(const ContactRow& row, ContactRow& stored) {
  stored.force = row.force;
  stored.excess = row.excess;
  stored.earlier = row.earlier;
  stored.normal_mobility = row.normal_mobility;
  stored.shear_mobility = row.shear_mobility;
}

}  // namespace tetfem::detail
