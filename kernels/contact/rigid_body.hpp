#pragma once

// The motion of a free tool.

#include "kernels/contact/data.hpp"

namespace tetfem::detail {

TETFEM_INLINE Matrix identity_matrix() { return {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}; }

/// The rotation by the vector `angle`, less the identity. Cayley's form, with the angle right to fifth order.
TETFEM_INLINE Matrix turn_by(const Triple& angle) {
  const Triple g = (0.5 + quotient(dot(angle, angle), 24)) * angle;
  const Matrix skew{{0, -g.z, g.y}, {g.z, 0, -g.x}, {-g.y, g.x, 0}};
  return quotient(2, 1 + dot(g, g)) * (skew + product_of(skew, skew));
}

TETFEM_INLINE Matrix inverse_gyration_at(const MassProperties& inertia, const Matrix& rotation) {
  return product_of(rotation, product_of(inertia.inverse_gyration, transposed(rotation)));
}

TETFEM_INLINE RigidFrame frame_of(const MassProperties& inertia, const RigidState& body) {
  return {body.centre - body.rotation * inertia.centre, body.rotation};
}

/// The rotation nearest to `m`, by Newton's iteration for the polar decomposition.
TETFEM_INLINE Matrix nearest_rotation(Matrix m, int iterations) {
  TETFEM_ROLL
  for (int i = 0; i < iterations; ++i) {
    const Matrix cofactors{cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)};
    m = combine(0.5, m, 0.5 / determinant(m), cofactors, 0.0);
  }
  return m;
}

/// Dynamic relaxation gives it a mass with which it falls a thousandth of an element in an iteration, at most.
TETFEM_INLINE double inertial_mass(const ContactData& c, const ToolData& tool, const ToolInput& input) {
  if (c.is_dynamic) return tool.inertia.mass;
  return most(tool.relaxation_mass, quotient(tool.inertia.mass * norm_of(input.gravity), 1e-3 * c.typical_size));
}

/// From one pose to another, of a tool that has the given `rotation` now.
TETFEM_INLINE ToolMotion motion_between(const RigidFrame& from, const RigidFrame& to, const Matrix& rotation,
                                        const Triple& centre) {
  const Matrix turn = product_of(to.rotation + -1.0 * from.rotation, transposed(rotation));
  return {to.to_world(centre) - from.to_world(centre), turn,
          0.5 * Triple{turn.z.y - turn.y.z, turn.x.z - turn.z.x, turn.y.x - turn.x.y}};
}

/// The first half of a time step: the motion under gravity and damping alone. It sets the state's mobilities.
TETFEM_INLINE ToolMotion predict_tool(const ContactData& c, const ToolData& tool, const ToolInput& input,
                                      RigidState& body, ToolInContact& state) {
  const double mass = inertial_mass(c, tool, input);
  body.velocity = input.keep * body.velocity + quotient(input.push * tool.inertia.mass, mass) * input.gravity;
  body.momentum = input.keep * body.momentum;
  const Matrix inverse = inverse_gyration_at(tool.inertia, body.rotation);
  const Triple spin = input.dt * (inverse * body.momentum);
  state.dt = input.dt;
  state.mobility = quotient(input.dt * input.push, mass);
  state.turn_mobility = state.mobility * inverse;
  return {input.dt * body.velocity, turn_by(spin), spin};
}

/// The second half, with the forces of contact. It turns by the midpoint rule, which keeps a free spin's energy.
TETFEM_INLINE RigidState advanced(const ToolData& tool, RigidState body, const ToolInContact& state,
                                  const ToolTotals& totals) {
  const double dt = state.dt;
  const double kick = state.mobility / dt;
  body.velocity = body.velocity + kick * (totals.force + totals.plane_force);
  body.momentum = body.momentum + kick * (totals.torque + totals.plane_torque);
  body.centre = body.centre + dt * body.velocity;
  Matrix turned = body.rotation;
  TETFEM_ROLL
  for (int i = 0; i < 4; ++i) {
    const Triple angle = (i < 3 ? dt / 2 : dt) * (inverse_gyration_at(tool.inertia, turned) * body.momentum);
    turned = body.rotation + product_of(turn_by(angle), body.rotation);
  }
  body.rotation = nearest_rotation(turned, 1);
  return body;
}

TETFEM_CALLED void advance_tool(const ContactData& c, int tool) {
  c.bodies[tool] = advanced(c.tools[tool], c.bodies[tool], c.tool_states[tool], c.totals[tool]);
}

/// A free tool as the implicit solver has it: point masses among the engine's nodes, which may be a little out of
/// shape. The tool is the rigid body that fits them best.
class PointMasses {
 public:
  TETFEM_INLINE PointMasses(const ToolData& tool, const NodeFields<double>& nodes) : tool_(tool), nodes_(nodes) {}

  [[nodiscard]] TETFEM_CALLED RigidState fit() const {
    RigidState body{{}, nearest_rotation(gradient(), 8), {}, {}};
    for (int k = 0; k < nodes_per_free_tool; ++k) {
      const Triple velocity = xyz(nodes_.velocity[tool_.first_node + k]);
      body.centre = body.centre + 0.25 * (rest(k) + xyz(nodes_.displacement[tool_.first_node + k]));
      body.velocity = body.velocity + 0.25 * velocity;
      body.momentum = body.momentum + 0.25 * cross(body.rotation * tool_.inertia.points[k], velocity);
    }
    return body;
  }

  TETFEM_CALLED void place(const RigidState& body) const {
    const Triple spin = inverse_gyration_at(tool_.inertia, body.rotation) * body.momentum;
    for (int k = 0; k < nodes_per_free_tool; ++k) {
      const int node = tool_.first_node + k;
      const Triple arm = body.rotation * tool_.inertia.points[k];
      nodes_.displacement[node] = with_w(body.centre + arm - rest(k), nodes_.displacement[node].w);
      nodes_.velocity[node] = with_w(body.velocity + cross(spin, arm), nodes_.velocity[node].w);
    }
  }

  /// The share of a force and a torque on the tool that goes to one of them.
  static TETFEM_INLINE Triple share_of(const ToolData& tool, const Matrix& rotation, int k, const Triple& force,
                                       const Triple& torque) {
    return 0.25 * force + 0.5 * cross(torque, rotation * tool.inertia.gradients[k]);
  }

  /// As a force pass does for the mesh's nodes. The energy of being out of shape is rigidity |F - R|^2 / 2.
  TETFEM_CALLED void store_forces(const Matrix& rotation, const ToolTotals& totals) const {
    const Matrix strain = gradient() + -1.0 * rotation;
    for (int k = 0; k < nodes_per_free_tool; ++k) {
      const Triple external =
          share_of(tool_, rotation, k, totals.force + totals.plane_force, totals.torque + totals.plane_torque);
      nodes_.scratch[tool_.first_node + k] =
          with_w(tool_.rigidity * (strain * tool_.inertia.gradients[k]) - external, 0.0);
    }
  }

 private:
  [[nodiscard]] TETFEM_INLINE Triple rest(int k) const {
    return tool_.start.to_world(tool_.inertia.centre + tool_.inertia.points[k]);
  }
  [[nodiscard]] TETFEM_INLINE Matrix gradient() const {
    Matrix sum = tool_.start.rotation;
    for (int k = 0; k < nodes_per_free_tool; ++k)
      sum = add_outer(sum, xyz(nodes_.displacement[tool_.first_node + k]), tool_.inertia.gradients[k]);
    return sum;
  }

  const ToolData& tool_;
  const NodeFields<double>& nodes_;
};

}  // namespace tetfem::detail
