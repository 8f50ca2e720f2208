#include "solver/model/constraints.hpp"

#include <fmt/core.h>

namespace tetfem::detail {

bool HeldDirections::add(const Vec& direction) {
  const Vec across = free_part(direction);
  if (count_ == 3 || length_of(across) < 1e-3) return false;
  basis_[count_++] = unit_along(across);
  return true;
}

Vec HeldDirections::free_part(Vec v) const {
  for (int i = 0; i < count_; ++i) v = v - dot(basis_[i], v) * basis_[i];
  return v;
}

ActiveConstraints::ActiveConstraints(const ModelData& model, std::span<const Constraint> of_node, double time) {
  if (std::ranges::all_of(of_node, &Constraint::plain)) {  // along axes, which are their own duals
    for (const Constraint& constraint : of_node) {
      const auto is_same = [&](const Active& other) { return dot(other.dual, constraint.direction) != 0; };
      if (std::none_of(begin(), end(), is_same)) active_.at(count_++) = {&constraint, constraint.direction};
    }
    return;
  }
  HeldDirections held;
  std::array<Vec, 3> rows{};
  for (const Constraint& constraint : of_node) {
    if (!holds_at(model.setup.supports[constraint.support], time) || !held.add(constraint.direction)) continue;
    rows[count_] = constraint.direction;
    active_[count_++] = {&constraint, constraint.direction};
  }
  if (count_ < 2) return;
  // The duals are the columns of the inverse of the directions, with the free one as a third if there are just two.
  if (count_ == 2) rows[2] = cross(rows[0], rows[1]);
  const double scale = 1 / dot(rows[0], cross(rows[1], rows[2]));
  for (int i = 0; i < count_; ++i) active_[i].dual = scale * cross(rows[(i + 1) % 3], rows[(i + 2) % 3]);
}

std::vector<bool> supported_nodes(const ModelData& model) {
  std::vector<bool> supported(model.mesh.nodes.size());
  for (const Constraint& constraint : model.table(constraint_table)) supported[constraint.nodes[0]] = true;
  for (const BedSpring& spring : model.table(bed_table)) supported[spring.nodes[0]] = true;
  for (const Attachment& attachment : model.table(attachment_table)) supported[attachment.nodes[0]] = true;
  return supported;
}

std::string direction_text(const Vec& direction) {
  const Vector unit = array_of(unit_along(direction));
  for (int axis = 0; axis < 3; ++axis) {
    if (std::abs(unit[axis]) > 1 - 1e-9) return {"xyz"[axis]};
  }
  return fmt::format("({:.3g}, {:.3g}, {:.3g})", unit[0], unit[1], unit[2]);
}

}  // namespace tetfem::detail
