#pragma once

// What both solvers do with a pair: find its row, and add the row's force to its nodes and its tool.

#include "kernels/contact/geometry.hpp"
#include "kernels/contact/sweep.hpp"

namespace tetfem::detail {

// The one law of all contacts: the force is the depth times a stiffness, which is so high that the depth does not
// matter. It is this many times the nodes' own, and rises with the force so that the depth stays below a share of
// their size.
inline constexpr double contact_stiffness_factor = 100;
inline constexpr double deepest_share = 1e-3;
inline constexpr double bond_stiffness_factor = 1e4;

/// A pair as it is now. `gap` is along the row's normal, or for a bond the whole vector.
struct PairState {
  ContactRow row;  // with no force yet, and the nodes' own stiffness
  Triple gap;
  Triple motion;  // of the first of the pair, against the second
  double size;
  double firmness;  // a factor on the law's stiffness
  double clearance;
  double entry_gap;  // a narrower one may close in a time step, however still the pair has been
  bool acts, is_bond, is_sunk;

  [[nodiscard]] TETFEM_INLINE double compliance(double force) const {
    if (is_bond) return reciprocal(bond_stiffness_factor * row.stiffness);
    const double stiffening = least(quotient(force, deepest_share * size), bond_stiffness_factor * row.stiffness);
    return reciprocal(firmness * (contact_stiffness_factor * row.stiffness + stiffening));
  }
  /// The force's derivative by the depth.
  [[nodiscard]] TETFEM_INLINE double tangent(double force) const {
    const double secant = 1 / compliance(force);
    const bool stiffens = !is_bond && force / (deepest_share * size) < bond_stiffness_factor * row.stiffness;
    return stiffens ? secant * secant / (firmness * contact_stiffness_factor * row.stiffness) : secant;
  }
};

TETFEM_INLINE Triple vector_of(const PairForce& force, const Triple& normal) {
  return force.normal * normal + force.shear;
}

TETFEM_INLINE Triple across(const Triple& v, const Triple& normal) { return v - dot(v, normal) * normal; }

/// Within Coulomb's cone.
TETFEM_INLINE Triple limited(const Triple& shear, double limit) {
  const double square = dot(shear, shear);
  return square <= limit * limit ? shear : quotient(limit, square_root(square)) * shear;
}

/// Of the mesh's nodes. One may come more than once.
template <class Visit>
TETFEM_INLINE void for_each_weight(const ContactNode* nodes, const TieWeights* ties, const ContactRow& row,
                                   Visit visit) {
#ifdef __CUDA_ARCH__
  // With no branches between them, the four nodes' loads overlap. Those that are not used have the weight 0.
  if (row.tie < 0 && !row.is_raised && row.count > 1) {
    TETFEM_UNROLL
    for (int i = 0; i < 4; ++i) visit(row.nodes[i], row.weights[i]);
    return;
  }
#endif
  if (row.tie >= 0) {
    const TieWeights& tie = ties[row.tie];
    TETFEM_ROLL
    for (int i = 0; i < tie.count; ++i) visit(tie.nodes[i], tie.weights[i]);
    return;
  }
  TETFEM_UNROLL_ON_GPU
  for (int i = 0; i < 4; ++i) {
    if (i >= row.count || row.weights[i] == 0) continue;
    const bool is_raised = row.is_raised && nodes[row.nodes[i]].ends[0] >= 0;
    visit(row.nodes[i], is_raised ? (1 + edge_raise) * row.weights[i] : row.weights[i]);
    if (!is_raised) continue;
    TETFEM_ROLL
    for (int end = 0; end < 2; ++end)  // NOLINT(modernize-loop-convert): the pragma needs a plain loop
      visit(nodes[row.nodes[i]].ends[end], -edge_raise / 2 * row.weights[i]);
  }
}

template <class Visit>
TETFEM_INLINE void for_each_weight(const ContactData& c, const ContactRow& row, Visit visit) {
  if (!row.has_embedded) return for_each_weight(c.nodes, c.ties, row, visit);
  TETFEM_ROLL
  for (int i = 0; i < row.count; ++i) {
    // By selection, since an index would send the row from a GPU's registers to memory.
    const int node = i == 0 ? row.nodes[0] : i == 1 ? row.nodes[1] : i == 2 ? row.nodes[2] : row.nodes[3];
    const double weight = i == 0 ? row.weights[0] : i == 1 ? row.weights[1] : i == 2 ? row.weights[2] : row.weights[3];
    const Embedding* const in = c.nodes[node].is_embedded != 0 ? c.embeddings + (node - c.first_added_node) : nullptr;
    const int parts = in != nullptr ? 4 : 1;
    TETFEM_ROLL
    for (int k = 0; k < parts; ++k) {
      const double share = in != nullptr ? weight * in->weights[k] : weight;
      if (share != 0) visit(in != nullptr ? in->nodes[k] : node, share);
    }
  }
}

/// Without the components that supports hold.
TETFEM_INLINE Triple free_components(const ContactData& c, int node, const Triple& v) {
  return c.states[node].mobility < 0 ? full(c.projections[node]) * v : v;
}

class RowFinder {
 public:
  TETFEM_INLINE RowFinder(const ContactData& data, const PairGeometry& geometry, bool is_step)
      : c_(data), geometry_(geometry), is_step_(is_step) {}

  TETFEM_INLINE void find(const Pair& pair, int index, Scrutiny scrutiny, bool was_sunk, PairState& found) const {
    ContactRow& row = found.row;
    row.pair = index;
    row.tie = -1;
    row.is_raised = c_.vertices != c_.states && is_on_itself(pair.kind);
    row.has_embedded = false;
    found.is_bond = is_bonded(pair.kind);
    found.is_sunk = false;
    found.firmness = 1;
    if (found.is_bond) return find_bond(pair, found);
    const Touch touch = geometry_(pair, scrutiny, was_sunk);
    found.clearance = touch.clearance;
    found.acts = touch.is_contact && !(is_step_ && scrutiny == Scrutiny::entering && tool_misses(c_, pair, touch));
    if (!found.acts) return;
    row.tool = touch.tool;
    row.count = touch.count;
    TETFEM_UNROLL
    for (int i = 0; i < 4; ++i) {
      row.nodes[i] = i < touch.count ? touch.nodes[i] : 0;
      row.weights[i] = i < touch.count ? touch.weights[i] : 0;
      row.has_embedded |= row.nodes[i] >= c_.first_added_node;
    }
    row.normal = touch.normal;
    row.friction = c_.friction;
    row.stiffness = c_.stiffening * touch.stiffness;
    found.gap = {touch.gap, 0, 0};
    found.motion = touch.motion;
    found.size = touch.size;
    found.entry_gap = entry_gap_of(touch);
    found.is_sunk = touch.is_sunk;
    if (touch.tool < 0) return;
    const bool on_plane = pair.kind == PairKind::point_plane;
    const ToolData& tool = c_.tools[on_plane ? pair.second : touch.tool];
    row.friction = tool.friction;
    row.arm = touch.point - c_.tool_states[touch.tool].centre;
    found.firmness = tool.stiffness;
    if (on_plane) found.motion = motion_of_tool(c_, pair.second, touch.point, is_step_);
    found.motion = found.motion - motion_of_tool(c_, touch.tool, touch.point, is_step_);
  }

  /// Whether a force can part the two at all. If supports hold both, only the depth is reported.
  [[nodiscard]] TETFEM_INLINE bool can_yield(const PairState& found) const {
    const ContactRow& row = found.row;
    if (c_.has_free_tools && row.tool >= 0 && c_.tools[row.tool].is_free()) return true;
    double free = 0;
    double all = 0;
    for_each_weight(c_, row, [&](int node, double weight) {
      const Symmetric3<double>& projection = c_.projections[node];
      all += weight * weight;
      free += weight * weight *
              (c_.states[node].mobility >= 0 ? 1
               : found.is_bond               ? trace(projection)
                                             : dot(row.normal, full(projection) * row.normal));
    });
    return free > 0.01 * all;
  }

 private:
  TETFEM_INLINE void find_bond(const Pair& pair, PairState& found) const {
    ContactRow& row = found.row;
    row.normal = {};
    row.friction = 0;
    row.tool = -1;
    row.count = 0;
    for (int i = 0; i < 4; ++i) row.weights[i] = row.nodes[i] = 0;
    found.clearance = found.entry_gap = 0;
    found.acts = true;
    found.gap = found.motion = {};
    const ContactNode& own = c_.nodes[pair.kind == PairKind::tie ? c_.ties[pair.first].nodes[0] : pair.first];
    found.size = own.size;
    row.stiffness = c_.stiffening * own.stiffness;
    if (pair.kind == PairKind::tie) {
      row.tie = pair.first;
      row.stiffness = least(row.stiffness, c_.stiffening * c_.nodes[c_.ties[row.tie].nodes[1]].stiffness);
      for_each_weight(c_, row, [&](int node, double weight) {
        found.gap = found.gap + weight * (c_.states[node].position - c_.nodes[node].rest);
        found.motion = found.motion + weight * c_.states[node].motion;
      });
      return;
    }
    const Hold& hold = c_.holds[pair.first];
    found.acts = hold.tool == pair.second && (hold.support < 0 || c_.has_let_go[hold.support] == 0);
    if (!found.acts) return;
    const RigidFrame& frame = c_.tool_states[hold.tool].frame;
    const Triple point = hold.resistance > 0 ? c_.states[pair.first].position : frame.to_world(hold.point);
    row.has_embedded = pair.first >= c_.first_added_node;
    row.friction = hold.resistance;
    row.offset = frame.rotation * Triple{0, 0, 1};
    row.tool = hold.tool;
    row.count = 1;
    row.nodes[0] = pair.first;
    row.weights[0] = 1;
    row.arm = point - c_.tool_states[hold.tool].centre;
    found.gap = c_.states[pair.first].position - point;
    found.motion = c_.states[pair.first].motion - motion_of_tool(c_, hold.tool, point, false);
    if (c_.tools[hold.tool].is_free()) return;
    found.gap = free_components(c_, pair.first, found.gap);
    found.motion = free_components(c_, pair.first, found.motion);
  }

  const ContactData& c_;
  PairGeometry geometry_;
  bool is_step_;
};

TETFEM_INLINE ToolSums& tool_sums_of(const ContactData& c, const ContactRow& row) {
  return c.tool_sums[row.tool * tool_slots + (row.count == 0 ? tool_slots - 1 : row.pair % (tool_slots - 1))];
}

/// Whether this pass needs the forces on the tools.
template <class Team>
TETFEM_INLINE bool sums_tools(const ContactData& c, const Team& team) {
  return team.reports_tools() || c.has_free_tools;
}

template <class Team>
TETFEM_INLINE void add_force(const ContactData& c, const Team& team, const ContactRow& row, const Triple& force,
                             int side) {
  if (force.x == 0 && force.y == 0 && force.z == 0) return;
  const Triple quanta = c.units.per_newton * force;
  for_each_weight(c, row, [&](int node, double weight) {
    if (weight != 0) add_exactly(team, c.sums[node].forces[side], weight * quanta);
  });
  if (row.tool < 0 || !sums_tools(c, team)) return;
  add_exactly(team, tool_sums_of(c, row).forces[side], -quanta);
  add_exactly(team, tool_sums_of(c, row).torques[side], reciprocal(c.units.length) * cross(quanta, row.arm));
}

/// At least a quantum goes to each node, which marks it.
template <class Team>
TETFEM_INLINE void add_share(const ContactData& c, const Team& team, const ContactRow& row, double newtons) {
  const double quanta = c.units.per_newton * newtons;
  for_each_weight(c, row, [&](int node, double weight) {
    if (weight != 0) c.sums[node].share.add(team, 1 + magnitude(weight) * quanta);
  });
  if (c.has_free_tools && row.tool >= 0 && c.tools[row.tool].is_free())
    tool_sums_of(c, row).share.add(team, 1 + quanta);
}

/// Outside a step the shares are the normal forces, for the contact pressure.
template <class Team>
TETFEM_INLINE void add_pressure(const ContactData& c, const Team& team, const ContactRow& row) {
  if (!(row.force.normal > 0)) return;
  const auto add = [&](int node, double weight) {
    c.sums[node].share.add(team, magnitude(weight) * c.units.per_newton * row.force.normal);
  };
  if (row.has_embedded) return for_each_weight(c, row, add);
  for (int i = 0; i < row.count; ++i) add(row.nodes[i], row.weights[i]);
}

TETFEM_INLINE bool has_remote_sums([[maybe_unused]] const ContactData& c) {
#ifdef __CUDA_ARCH__
  return false;  // across ranks the host runs contact
#else
  return c.remote_sums != nullptr;
#endif
}

// These two are over all ranks, N.

TETFEM_INLINE Triple force_on(const ContactData& c, int node, int side) {
  const ExactVector& own = c.sums[node].forces[side];
  return c.units.quantum * (has_remote_sums(c) ? value_of(own + c.remote_sums[node].forces[side]) : value_of(own));
}

TETFEM_INLINE double share_on(const ContactData& c, int node) {
  const ExactSum& own = c.sums[node].share;
  return c.units.quantum * (has_remote_sums(c) ? own + c.remote_sums[node].share : own).value();
}

/// Of this rank.
TETFEM_INLINE ToolTotals total_on_tool(const ContactData& c, int tool, int side) {
  const ToolSums* slots = c.tool_sums + std::ptrdiff_t{tool} * tool_slots;
  const ToolSums& planes = slots[tool_slots - 1];
  ExactVector force{};
  ExactVector torque{};
  ExactSum share{};
  TETFEM_UNROLL_ON_GPU
  for (int slot = 0; slot < tool_slots - 1; ++slot) {
    force = force + slots[slot].forces[side];
    torque = torque + slots[slot].torques[side];
    if (c.has_free_tools) share = share + slots[slot].share;
  }
  const double newtons = c.units.quantum;
  const double newton_metres = newtons * c.units.length;
  ToolTotals totals{newtons * value_of(force), newton_metres * value_of(torque), {}, {}, 0};
  if (!c.has_free_tools) return totals;
  return {totals.force, totals.torque, newtons * value_of(planes.forces[side]),
          newton_metres * value_of(planes.torques[side]), newtons * (share + planes.share).value()};
}

/// Whether the tools' totals are needed along the way, or only at the end.
template <class Team>
TETFEM_INLINE bool adds_up_tools(const ContactData& c, const Team& team) {
  return c.has_free_tools || team.has_ranks();
}

/// Once the sums of a `side` are complete. Across ranks, they and the vote then become those of all.
template <class Team>
TETFEM_INLINE void add_up_tools(const ContactData& c, const Team& team, int side, Vote& vote) {
  if (!adds_up_tools(c, team)) return;
  team.for_each(c.tool_count, [&](int tool) { c.totals[tool] = total_on_tool(c, tool, side); });
  team.sync();
  if (!team.has_ranks()) return;
  if (team.leads()) team.sum_over_ranks(side, vote);
  team.sync();
}

}  // namespace tetfem::detail
