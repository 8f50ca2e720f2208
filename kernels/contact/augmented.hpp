#pragma once

// Contact for the implicit solver: an augmented Lagrangian. A moderate penalty keeps Newton's method on course, and
// multipliers then take up its force, until the depth is that of the law in rows.hpp.

#include "kernels/contact/rows.hpp"

namespace tetfem::detail {

/// Of the size of a face: the penalty rises with the multiplier, so that doubling the force would take this depth.
inline constexpr double penalty_depth = 0.02;
inline constexpr double bond_penalty_factor = 30;

/// Each update of the multipliers raises the penalty, for the rest of the step. It starts from that of the softest
/// material, since a stiff plate on a soft bed is as easily pushed away as the bed.
TETFEM_INLINE Penalty first_penalty(const ContactData& c) { return {1.0 / 3, 10 * c.least_stiffness}; }
TETFEM_INLINE Penalty next_penalty(const Penalty& last) {
  return {least(3 * last.factor, 9.0), 30 * last.most_stiffness};
}

/// Sets the row's stiffness and force. Returns false if the pair is open.
TETFEM_INLINE bool find_augmented_force(const PairForce& multiplier, const Penalty& level, PairState& found) {
  ContactRow& row = found.row;
  row.compliance = found.compliance(multiplier.normal);
  if (level.is_exact) {
    row.stiffness = found.tangent(multiplier.normal);
    row.force = multiplier;
    row.unlimited_shear = {};
    return found.is_bond || multiplier.normal > 0;
  }
  const double penalty = found.is_bond ? bond_penalty_factor * row.stiffness
                                       : most(level.factor, 1.0) * (least(row.stiffness, level.most_stiffness) +
                                                                    multiplier.normal / (penalty_depth * found.size));
  const double k = row.stiffness = penalty / (1 + row.compliance * penalty);
  if (found.is_bond) {
    row.force = {0, multiplier.shear - k * (found.gap + row.compliance * multiplier.shear)};
    return true;
  }
  row.force.normal = multiplier.normal - k * (found.gap.x + row.compliance * multiplier.normal);
  if (!(row.force.normal > 0)) return false;
  row.unlimited_shear = row.friction > 0 ? across(multiplier.shear - k * found.motion, row.normal) : Triple{};
  row.force.shear = limited(row.unlimited_shear, row.friction * row.force.normal);
  return true;
}

/// The share of the row's stiffness that it has across the direction of slip: 1 if it sticks.
TETFEM_INLINE double grip_of(const ContactRow& row) {
  if (dot(row.normal, row.normal) == 0) return 1;
  const double wanted = norm_of(row.unlimited_shear);
  const double limit = row.friction * row.force.normal;
  // One that has just slipped is at its limit but for rounding, and may well stick again.
  if (row.friction > 0 && wanted <= (1 + 1e-7) * limit) return 1;
  return limit > 0 ? limit / wanted : 0;
}

/// From the tool's point, or the origin, to the weighted sum of the row's nodes.
TETFEM_INLINE Triple offset_of(const ContactData& c, const ContactRow& row, const Pair& pair) {
  Triple sum = pair.kind == PairKind::point_plane ? c.tool_states[pair.second].frame.to_world(row.on_plane) : Triple{};
  for_each_weight(c, row, [&](int node, double weight) { sum = sum + weight * c.states[node].position; });
  return row.tool < 0 ? sum : sum - c.tool_states[row.tool].frame.to_world(row.on_tool);
}

/// For `linearised_force`.
TETFEM_INLINE void note_offset(const ContactData& c, const Pair& pair, ContactRow& row) {
  if (row.tool >= 0) {
    const Triple point = c.tool_states[row.tool].centre + row.arm;
    row.on_tool = c.tool_states[row.tool].frame.to_own(point);
    if (pair.kind == PairKind::point_plane) row.on_plane = c.tool_states[pair.second].frame.to_own(point);
  }
  row.offset = offset_of(c, row, pair);
}

/// Near the state at which the row was found, with its normal and weights. Products with the tangent must be linear and
/// nearly symmetric, which Coulomb's law is not: so the row neither opens nor changes between sticking and slipping,
/// and keeps its limit.
TETFEM_INLINE PairForce linearised_force(const ContactData& c, const ContactRow& row, const Pair& pair) {
  const Triple change = row.stiffness * (row.offset - offset_of(c, row, pair));
  const double grip = grip_of(row);
  const Triple shear = across(change, row.normal);
  return {row.force.normal + dot(change, row.normal),
          row.force.shear + (grip == 1 ? shear : grip * across(shear, unit(row.unlimited_shear)))};
}

/// The share of a row's force that turns with the surfaces in the tangent. Far above its multiplier, the force is the
/// penalty's overshoot, and would make the tangent indefinite.
TETFEM_INLINE double turning_share(const ContactRow& row, const Pair& pair) {
  return row.force.normal > 0 ? least(2 * pair.multiplier.normal / row.force.normal, 1.0) : 1;
}

}  // namespace tetfem::detail
