#pragma once

// Contact for the implicit solver: an augmented Lagrangian. A moderate penalty keeps Newton's method on course, and
// multipliers then take up its force, until the depth is that of the law in rows.hpp.

#include "kernels/contact/rows.hpp"

namespace tetfem::detail {

/// Of the size of a face: the penalty rises with the multiplier, so that doubling the force would take this depth.
inline constexpr double penalty_depth = 0.02;
inline constexpr double bond_penalty_factor = 30;

/// What the row's force would be if it could pull, and if friction had no limit. It sets the row's stiffness.
TETFEM_INLINE PairForce unlimited_force(const PairForce& multiplier, PairState& found) {
  ContactRow& row = found.row;
  row.compliance = found.compliance(multiplier.normal);
  const double penalty = found.is_bond ? bond_penalty_factor * row.stiffness
                                       : row.stiffness + multiplier.normal / (penalty_depth * found.size);
  const double k = row.stiffness = penalty / (1 + row.compliance * penalty);
  if (found.is_bond) return {0, multiplier.shear - k * (found.gap + row.compliance * multiplier.shear)};
  return {multiplier.normal - k * (found.gap.x + row.compliance * multiplier.normal),
          row.friction > 0 ? across(multiplier.shear - k * found.motion, row.normal) : Triple{}};
}

/// Returns false if the pair is open.
TETFEM_INLINE bool find_augmented_force(const PairForce& multiplier, PairState& found) {
  ContactRow& row = found.row;
  row.force = unlimited_force(multiplier, found);
  row.unlimited_shear = row.force.shear;
  if (found.is_bond) return true;
  if (!(row.force.normal > 0)) return false;
  row.force.shear = limited(row.force.shear, row.friction * row.force.normal);
  return true;
}

/// The share of the row's stiffness that it has across the direction of slip: 1 if it sticks.
TETFEM_INLINE double grip_of(const ContactRow& row) {
  const double wanted = norm_of(row.unlimited_shear);
  const double limit = row.friction * row.force.normal;
  // One that has just slipped is at its limit but for rounding, and may well stick again.
  if (dot(row.normal, row.normal) == 0 || (row.friction > 0 && wanted <= (1 + 1e-7) * limit)) return 1;
  return limit > 0 ? limit / wanted : 0;
}

/// Near the state at which the row was found. Products with the tangent must be linear and nearly symmetric, which
/// Coulomb's law is not: so the row neither opens nor changes between sticking and slipping, and keeps its limit.
TETFEM_INLINE PairForce linearised_force(const ContactRow& at_state, const PairForce& multiplier, PairState& found) {
  PairForce force = unlimited_force(multiplier, found);
  const double grip = grip_of(at_state);
  const Triple change = force.shear - at_state.unlimited_shear;
  force.shear = at_state.force.shear + (grip == 1 ? change : grip * across(change, unit(at_state.unlimited_shear)));
  return force;
}

}  // namespace tetfem::detail
