#pragma once

// The narrow phase: where a pair touches, and whether it is a contact at all. Being behind a face is not enough for
// that, as the far side of a thin wall shows. The two must face each other, and must have been apart a step ago.

#include "kernels/contact/data.hpp"

namespace tetfem::detail {

/// Of the thickness: the depth at which a pair may take over from its neighbour.
inline constexpr double entry_depth = 0.02;
/// Of the thickness: the deepest overlap at the start that is recognised.
inline constexpr double deepest_overlap = 0.5;

/// See `NodeInContact::reach`.
TETFEM_INLINE double reach_at_rest(const ContactData& c, int node) {
  return entry_depth * c.nodes[node].thickness + c.insets[node];
}

enum class Scrutiny {
  distance,  // only that is wanted
  entering,
  engaged,
  overlap,  // at the start, with no past to go by
  frozen,   // it is a contact, whatever the tests say
};

struct Touch {
  double distance;   // between the two, less a tool's rounding. It changes no faster than they move
  double clearance;  // they must come this much closer before they can be a contact within the entry gap
  bool is_contact;
  bool is_sunk;
  bool is_interior;  // of two edges: they cross well away from their ends
  int tool;          // or -1
  int count;
  std::int32_t nodes[4];
  double weights[4];
  Triple normal;  // of the force on the first of the pair
  Triple point;   // where it acts on a tool
  Triple motion;  // of the nodes, weighted
  double gap;
  double size, thickness, stiffness;  // see `ContactNode`
};

TETFEM_INLINE double entry_gap_of(const Touch& touch) { return entry_depth * touch.thickness / 2; }

/// The motion of a tool's point. To first order, a ball that spins stays in its place.
TETFEM_INLINE Triple motion_of_tool(const ContactData& c, int tool, const Triple& point, bool to_first_order) {
  const ToolInContact& state = c.tool_states[tool];
  const Triple arm = point - state.centre;
  return state.motion.shift + (to_first_order ? cross(state.motion.spin, arm) : state.motion.turn * arm);
}

/// What the geometry of all pairs is found from.
class SurfaceView {
 public:
  /// A step ago, things were `look_back` times their motion back.
  TETFEM_INLINE SurfaceView(const ContactData& data, const NodeInContact* vertices, double look_back)
      : c_(data), vertices_(vertices), look_back_(look_back) {}

  [[nodiscard]] TETFEM_INLINE Triple motion_of_nodes(const Touch& touch) const {
    Triple sum{};
    TETFEM_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (i < touch.count) sum = sum + touch.weights[i] * vertices_[touch.nodes[i]].motion;
    }
    return sum;
  }

 protected:
  // What the nodes of one side have between them.
  struct Side {
    double size = 0, thickness = 0, stiffness = 0, inset = 0, reach = 0;
  };

  // Two edges nearer to parallel than this are left to the vertices at their ends.
  static TETFEM_INLINE bool are_parallel(const Crossing& crossing, Scrutiny scrutiny) {
    return scrutiny != Scrutiny::frozen && !(crossing.sine_squared > (scrutiny == Scrutiny::engaged ? 0.0025 : 0.01));
  }
  // The sine of the angle by which a surface may lean past the plane of contact.
  static TETFEM_INLINE double most_lean(Scrutiny scrutiny) { return scrutiny == Scrutiny::engaged ? 0.5 : 0.35; }

  [[nodiscard]] TETFEM_INLINE const Triple& at(int node) const { return vertices_[node].position; }
  [[nodiscard]] TETFEM_INLINE Triple earlier(int node) const { return at(node) - look_back_ * vertices_[node].motion; }
  [[nodiscard]] TETFEM_INLINE Triple earlier(int tool, const Triple& point) const {
    return point - look_back_ * motion_of_tool(c_, tool, point, false);
  }
  [[nodiscard]] TETFEM_INLINE int node_of(int feature, int onward = 0) const {
    const int place = (feature & 3) + onward;
    return c_.faces[feature >> 2].nodes[place < 3 ? place : place - 3];
  }
  [[nodiscard]] TETFEM_INLINE Facet facet_of(int feature) const {
    const SurfaceFace& face = c_.faces[feature / 4];
    return {at(face.nodes[0]), at(face.nodes[1]), at(face.nodes[2])};
  }

  static TETFEM_INLINE void add_node(Touch& touch, int place, int node, double weight) {
    touch.nodes[place] = node;
    touch.weights[place] = weight;
    touch.count = place + 1;
  }
  TETFEM_INLINE void add_face(Touch& touch, int place, int feature, const Triple& weights) const {
    add_node(touch, place, c_.faces[feature / 4].nodes[0], weights.x);
    add_node(touch, place + 1, c_.faces[feature / 4].nodes[1], weights.y);
    add_node(touch, place + 2, c_.faces[feature / 4].nodes[2], weights.z);
  }

  // Plain means, so that they stay the same while a contact slides.
  [[nodiscard]] TETFEM_INLINE Side side_of(const Touch& touch, int first, int end) const {
    Side side;
    const double share = end - first == 1 ? 1 : end - first == 2 ? 0.5 : 1.0 / 3;
    TETFEM_UNROLL
    for (int i = first; i < end; ++i) {
      const ContactNode& node = c_.nodes[touch.nodes[i]];
      side = {side.size + share * node.size, side.thickness + share * node.thickness,
              side.stiffness + share * node.stiffness, side.inset + share * c_.insets[touch.nodes[i]],
              most(side.reach, c_.states[touch.nodes[i]].reach)};
    }
    return side;
  }

  // `gap_before` is below 0 by little, or by no more than sliding over a curved surface explains.
  static TETFEM_INLINE bool was_apart(const Touch& touch, double gap_before, const Triple& motion) {
    const double slide = norm_of(motion - dot(motion, touch.normal) * touch.normal);
    return gap_before >= -(entry_depth * touch.thickness + 0.3 * slide);
  }

  static TETFEM_INLINE double along(const Triple& normal, const Triple& like, const Triple& apart) {
    return dot(unit(normal), apart) * (dot(normal, like) < 0 ? -1 : 1);
  }

  const ContactData& c_;
  const NodeInContact* vertices_;
  double look_back_;
};

}  // namespace tetfem::detail
