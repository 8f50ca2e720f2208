#pragma once

// The narrow phase: where a pair touches, and whether it is a contact at all. Being behind a face is not enough for
// that, as the far side of a thin wall shows. The two must face each other, and must have been apart a step ago.

#include "kernels/contact/data.hpp"

namespace tetfem::detail {

/// Of the thickness: the depth at which a pair may take over from its neighbour.
inline constexpr double entry_depth = 0.02;
/// Of the thickness: the deepest overlap at the start that is recognised.
inline constexpr double deepest_overlap = 0.5;

enum class Scrutiny {
  distance,  // only that is wanted
  entering,
  engaged,
  overlap,  // at the start, with no past to go by
  frozen,   // it is a contact, whatever the tests say
};

struct Touch {
  double distance;  // between the two, less a tool's rounding. It changes no faster than they move
  double clearance;  // they must come this much closer before they can be a contact that is not open
  bool is_contact;
  bool is_sunk;
  bool is_interior;  // of two edges: they cross well away from their ends
  int tool;          // or -1
  int count;
  std::int32_t nodes[4];
  double weights[4];
  Triple normal;  // of the force on the first of the pair
  Triple point;   // where it acts on a tool
  double gap;
  double size, thickness, stiffness;  // see `ContactNode`
};

class PairGeometry {
 public:
  /// A step ago, things were `look_back` times their motion back.
  TETFEM_INLINE PairGeometry(const ContactData& data, double look_back, bool has_begun)
      : c_(data), look_back_(look_back), has_begun_(has_begun) {}

  /// Not for bonds.
  TETFEM_CALLED Touch operator()(const Pair& pair, Scrutiny scrutiny, bool was_sunk = false) const {
    Touch touch;
    touch.is_contact = touch.is_sunk = touch.is_interior = false;
    touch.tool = -1;
    touch.clearance = 0;
    switch (pair.kind) {
      case PairKind::vertex_face:
        vertex_face(pair, scrutiny, touch);
        break;
      case PairKind::edge_edge:
        edge_edge(pair, scrutiny, touch);
        break;
      case PairKind::vertex_tool:
        vertex_tool(pair, touch);
        break;
      case PairKind::face_point:
        face_point(pair, scrutiny, was_sunk, touch);
        break;
      case PairKind::edge_line:
        edge_line(pair, scrutiny, was_sunk, touch);
        break;
      default:
        point_plane(pair, touch);
    }
    return touch;
  }

  /// The motion of a tool's point. To first order, a ball that spins stays in its place.
  [[nodiscard]] TETFEM_INLINE Triple motion_of_tool(int tool, const Triple& point, bool to_first_order) const {
    const ToolInContact& state = c_.tool_states[tool];
    const Triple arm = point - state.centre;
    return state.shift + (to_first_order ? cross(state.spin, arm) : state.turn * arm);
  }

  [[nodiscard]] TETFEM_INLINE Triple motion_of_nodes(const Touch& touch) const {
    Triple sum{};
    for (int i = 0; i < touch.count; ++i) sum = sum + touch.weights[i] * c_.states[touch.nodes[i]].motion;
    return sum;
  }

 private:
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

  [[nodiscard]] TETFEM_INLINE const Triple& at(int node) const { return c_.states[node].position; }
  [[nodiscard]] TETFEM_INLINE Triple earlier(int node) const {
    return at(node) - look_back_ * c_.states[node].motion;
  }
  [[nodiscard]] TETFEM_INLINE Triple earlier(int tool, const Triple& point) const {
    return point - look_back_ * motion_of_tool(tool, point, false);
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

  // Each feature reaches a little past its rim, or a point could sink into a valley between two.
  [[nodiscard]] TETFEM_INLINE bool is_beside(Touch& touch, int node, Scrutiny scrutiny) const {
    const double apart = magnitude(touch.gap);
    if (touch.distance <= (1 + 1e-9) * apart) return false;
    const double size = c_.nodes[node].size;
    const double allowed = scrutiny == Scrutiny::engaged ? 0.02 * size + apart : 0.001 * size + apart / 2;
    const double beside = square_root(most(touch.distance * touch.distance - apart * apart, 0.0));
    if (scrutiny == Scrutiny::frozen || beside <= allowed) return false;
    touch.clearance = 0.7 * (beside - allowed);
    return true;
  }

  // For two features of the surface, of which the first has `split` nodes.
  template <class GapBefore>
  TETFEM_INLINE bool is_close(Touch& touch, int split, Scrutiny scrutiny, GapBefore gap_before) const {
    const Side first = side_of(touch, 0, split);
    const Side second = side_of(touch, split, 4);
    touch.size = least(first.size, second.size);
    touch.thickness = most(first.thickness, second.thickness);
    touch.stiffness = least(first.stiffness, second.stiffness);
    const double inset = scrutiny == Scrutiny::overlap ? 0 : least(first.inset, second.inset);
    if (touch.gap > 0) touch.clearance = 0.7 * touch.distance;
    touch.gap += inset;
    if (scrutiny == Scrutiny::frozen) return true;
    if (are_tied(touch, split)) return false;
    if (scrutiny == Scrutiny::engaged) return -touch.gap < touch.thickness;
    if (scrutiny == Scrutiny::overlap) return touch.distance < deepest_overlap * touch.thickness;
    return touch.distance <= first.reach + second.reach &&
           (touch.gap >= -entry_depth * touch.thickness ||
            was_apart(touch, gap_before() + inset, motion_of_nodes(touch)));
  }

  [[nodiscard]] TETFEM_INLINE bool are_tied(const Touch& touch, int split) const {
    if (c_.tie_count == 0) return false;
    bool tied[2]{true, true};
    for (int i = 0; i < 4; ++i)
      tied[i < split ? 0 : 1] &= c_.nodes[touch.nodes[i]].host == c_.nodes[touch.nodes[i < split ? 3 : 0]].body;
    return tied[0] || tied[1];
  }

  // Whether the surface at a vertex looks against `normal`, and the vertex is about its foremost point.
  [[nodiscard]] TETFEM_INLINE bool vertex_faces(int node, const Triple& normal, double lean) const {
    const ContactNode& own = c_.nodes[node];
    bool all_face = true;
    for (int i = own.first_corner; i < own.end_corner; ++i) {
      const Triple edge = at(c_.corners[i].next) - at(node);
      const double ahead = -dot(edge, normal);
      if (ahead > 0 && ahead * ahead > lean * lean * dot(edge, edge)) return false;
      all_face &= dot(cross(edge, at(c_.corners[i].last) - at(node)), normal) < 0;
    }
    double outward = 0;
    for (int i = own.first_corner; i < own.end_corner && !all_face; ++i)
      outward += dot(unit(cross(at(c_.corners[i].next) - at(node), at(c_.corners[i].last) - at(node))), normal);
    return all_face || outward < 0;
  }

  TETFEM_INLINE void vertex_face(const Pair& pair, Scrutiny scrutiny, Touch& touch) const {
    const int vertex = node_of(pair.first);
    const Triple& p = at(vertex);
    const Facet facet = facet_of(pair.second);
    const Triple weights = facet.weights_below(p);
    touch.distance = norm_of(p - facet.at(Facet::are_inside(weights) ? weights : facet.nearest_on_rim(p)));
    if (scrutiny == Scrutiny::distance) return;
    touch.normal = unit(cross(facet.b - facet.a, facet.c - facet.a));
    touch.gap = dot(touch.normal, p - facet.a);
    if (is_beside(touch, vertex, scrutiny)) return;
    add_node(touch, 0, vertex, 1);
    add_face(touch, 1, pair.second, -weights);
    const auto gap_before = [&] {
      const Triple a = earlier(touch.nodes[1]);
      return dot(unit(cross(earlier(touch.nodes[2]) - a, earlier(touch.nodes[3]) - a)), earlier(vertex) - a);
    };
    touch.is_contact = is_close(touch, 1, scrutiny, gap_before) &&
                       (scrutiny == Scrutiny::frozen || vertex_faces(vertex, touch.normal, most_lean(scrutiny)));
  }

  // How the two faces at an edge lie against a `normal` that is square to it.
  struct Wings {
    double outward;    // it has the sign of the normal's product with theirs
    bool lean[2];  // some face leans too far: along the normal, and against it
  };

  [[nodiscard]] TETFEM_INLINE Wings wings_of(int edge, const Triple& along, const Triple& normal, double lean) const {
    const Triple& from = at(node_of(edge));
    const Triple first = at(node_of(edge, 2)) - from;
    const Triple second = at(c_.faces[edge / 4].wings[edge % 4]) - from;
    const Triple sideways = cross(normal, along);
    const double length = dot(along, along);
    // Each face leaves the edge by these, along the normal and to the side. The second is times the edge's length.
    const double rises[2]{dot(first, normal), dot(second, normal)};
    const double runs[2]{dot(first, sideways), -dot(second, sideways)};
    const double squares[2]{runs[0] * runs[0] + length * rises[0] * rises[0], runs[1] * runs[1] + length * rises[1] * rises[1]};
    Wings wings{runs[0] * magnitude(runs[0]) * squares[1] + runs[1] * magnitude(runs[1]) * squares[0], {false, false}};
    for (int i = 0; i < 2; ++i) {
      const bool is_steep = length * rises[i] * rises[i] > lean * lean * squares[i];
      wings.lean[0] |= is_steep && rises[i] > 0;
      wings.lean[1] |= is_steep && rises[i] < 0;
    }
    return wings;
  }

  TETFEM_INLINE void edge_edge(const Pair& pair, Scrutiny scrutiny, Touch& touch) const {
    const int nodes[4]{node_of(pair.first), node_of(pair.first, 1), node_of(pair.second), node_of(pair.second, 1)};
    const Triple& p = at(nodes[0]);
    const Triple& q = at(nodes[2]);
    const Triple u = at(nodes[1]) - p;
    const Triple v = at(nodes[3]) - q;
    const Crossing crossing(p, u, q, v);
    touch.distance = norm_of((p - q) + crossing.clamped_s * u - crossing.clamped_t * v);
    if (scrutiny == Scrutiny::distance) return;
    if (are_parallel(crossing, scrutiny)) {
      touch.clearance = most(touch.distance - c_.nodes[nodes[0]].size / 10, 0.0);
      return;
    }
    touch.normal = unit(cross(u, v));
    touch.gap = dot(touch.normal, p - q);
    if (is_beside(touch, nodes[0], scrutiny) || (scrutiny != Scrutiny::frozen && !crossing.is_inside(-0.25))) return;
    const Wings of_first = wings_of(pair.first, u, touch.normal, most_lean(scrutiny));
    const Wings of_second = wings_of(pair.second, v, touch.normal, most_lean(scrutiny));
    const bool is_reversed = of_second.outward < 0;
    const bool face = of_first.outward * of_second.outward < 0 && !(is_reversed ? of_second.lean[1] : of_second.lean[0]) &&
                      !(is_reversed ? of_first.lean[0] : of_first.lean[1]);
    if (is_reversed) {
      touch.normal = -touch.normal;
      touch.gap = -touch.gap;
    }
    touch.is_interior = crossing.is_inside(0.02);
    const double weights[4]{1 - crossing.s, crossing.s, crossing.t - 1, -crossing.t};
    for (int i = 0; i < 4; ++i) add_node(touch, i, nodes[i], weights[i]);
    const auto gap_before = [&] {
      const Triple from = earlier(nodes[0]);
      const Triple other = earlier(nodes[2]);
      return along(cross(earlier(nodes[1]) - from, earlier(nodes[3]) - other), touch.normal, from - other);
    };
    touch.is_contact = (face || scrutiny == Scrutiny::frozen) && is_close(touch, 2, scrutiny, gap_before);
  }

  // Returns the reach of both. Nodes that the tool holds do not touch it as well.
  TETFEM_INLINE double meet_tool(Touch& touch, int tool) const {
    const Side side = side_of(touch, 0, touch.count);
    touch.tool = tool;
    touch.size = side.size;
    touch.thickness = side.thickness;
    touch.stiffness = side.stiffness;
    touch.is_contact = false;
    for (int i = 0; i < touch.count; ++i) {
      const Hold& hold = c_.holds[touch.nodes[i]];
      const bool is_held = hold.tool == tool && (hold.support < 0 || c_.has_let_go[hold.support] == 0);
      touch.is_contact |= !is_held && touch.weights[i] != 0;
    }
    return side.reach + c_.tool_states[tool].reach;
  }

  TETFEM_INLINE void vertex_tool(const Pair& pair, Touch& touch) const {
    const RigidFrame& frame = c_.tool_states[pair.second].frame;
    add_node(touch, 0, node_of(pair.first), 1);
    touch.point = at(touch.nodes[0]);
    const Distance distance = distance_to(c_.tools[pair.second].body, frame.to_own(touch.point));
    touch.clearance = touch.distance = touch.gap = distance.value;
    touch.normal = frame.rotation * distance.normal;
    const double reach = meet_tool(touch, pair.second);
    touch.is_contact &= touch.distance <= reach || pair.engagement != Engagement::none ||
                        pair.of_iterate != Engagement::none;
  }

  // Whether a tool's point or line that is below the face has come through it.
  [[nodiscard]] TETFEM_INLINE bool has_sunk(const Touch& touch, const ToolFeature& feature, const Triple& core,
                                            double gap_before) const {
    if (dot(c_.tool_states[feature.tool].frame.rotation * feature.outward, touch.normal) < -0.2) return false;
    if (!has_begun_ && touch.distance + c_.tools[feature.tool].body.rounding < deepest_overlap * touch.thickness)
      return true;
    return was_apart(touch, gap_before, motion_of_nodes(touch) - motion_of_tool(feature.tool, core, false));
  }

  TETFEM_INLINE void face_point(const Pair& pair, Scrutiny scrutiny, bool was_sunk, Touch& touch) const {
    const ToolFeature& feature = c_.features[pair.second];
    const double rounding = c_.tools[feature.tool].body.rounding;
    const Triple core = c_.tool_states[feature.tool].frame.to_world(feature.from);
    const Facet facet = facet_of(pair.first);
    const Triple below = facet.weights_below(core);
    const bool is_inside = Facet::are_inside(below);
    const Triple weights = is_inside ? below : facet.nearest_on_rim(core);
    touch.point = facet.at(weights);
    const Distance apart = distance_from_origin(touch.point - core);
    touch.distance = apart.value - rounding;
    if (scrutiny == Scrutiny::distance) return;
    add_face(touch, 0, pair.first, weights);
    const double reach = meet_tool(touch, feature.tool);
    const Triple outward = unit(cross(facet.b - facet.a, facet.c - facet.a));
    const double height = dot(outward, core - facet.a);
    if (height > 0) touch.clearance = 0.7 * touch.distance;
    touch.is_sunk = height < 0 && 2 * height * height > apart.value * apart.value;
    touch.normal = is_inside || touch.is_sunk ? -outward : apart.normal;
    touch.gap = (is_inside || touch.is_sunk ? height : apart.value) - rounding;
    if (scrutiny == Scrutiny::frozen || (scrutiny == Scrutiny::engaged && (was_sunk || !touch.is_sunk))) return;
    touch.is_contact &= touch.distance <= reach && (height >= 0 || touch.is_sunk);
    if (!touch.is_contact || !touch.is_sunk) return;
    const Triple a = earlier(touch.nodes[0]);
    const Triple was_outward = unit(cross(earlier(touch.nodes[1]) - a, earlier(touch.nodes[2]) - a));
    touch.is_contact = has_sunk(touch, feature, core, dot(was_outward, earlier(feature.tool, core) - a) - rounding);
  }

  TETFEM_INLINE void edge_line(const Pair& pair, Scrutiny scrutiny, bool was_sunk, Touch& touch) const {
    const ToolFeature& feature = c_.features[pair.second];
    const double rounding = c_.tools[feature.tool].body.rounding;
    const RigidFrame& frame = c_.tool_states[feature.tool].frame;
    const Triple& p = at(node_of(pair.first));
    const Triple u = at(node_of(pair.first, 1)) - p;
    const Triple q = frame.to_world(feature.from);
    const Triple v = frame.rotation * (feature.to - feature.from);
    const Crossing crossing(p, u, q, v);
    const Triple core = q + crossing.clamped_t * v;
    touch.point = p + crossing.clamped_s * u;
    const Distance apart = distance_from_origin(touch.point - core);
    touch.distance = apart.value - rounding;
    if (scrutiny == Scrutiny::distance || are_parallel(crossing, scrutiny)) return;
    add_node(touch, 0, node_of(pair.first), 1 - crossing.clamped_s);
    add_node(touch, 1, node_of(pair.first, 1), crossing.clamped_s);
    const double reach = meet_tool(touch, feature.tool);
    const Triple outward = unit(cross(u, at(node_of(pair.first, 2)) - p));
    const double height = -dot(outward, apart.normal);
    touch.is_sunk = height < -0.7 && crossing.is_inside(-0.25) &&
                    dot(apart.normal, cross(u, v)) * dot(apart.normal, cross(u, v)) > 0.5 * dot(cross(u, v), cross(u, v));
    if (height > 0) touch.clearance = 0.7 * touch.distance;
    touch.normal = apart.normal;
    touch.gap = touch.distance;
    if (touch.is_sunk || (crossing.is_inside() && apart.value < rounding / 2)) {
      touch.normal = unit(cross(u, v));
      if (dot(touch.normal, touch.is_sunk ? -outward : apart.normal) < 0) touch.normal = -touch.normal;
      touch.gap = dot(touch.normal, p - q) - rounding;
    }
    if (scrutiny == Scrutiny::frozen || (scrutiny == Scrutiny::engaged && (was_sunk || !touch.is_sunk))) return;
    touch.is_contact &= touch.distance <= reach && (touch.is_sunk || (height >= 0 && crossing.is_inside()));
    if (!touch.is_contact || !touch.is_sunk) return;
    const Triple from = earlier(touch.nodes[0]);
    const Triple other = earlier(feature.tool, q);
    const Triple across = cross(earlier(touch.nodes[1]) - from, earlier(feature.tool, q + v) - other);
    touch.is_contact = has_sunk(touch, feature, core, along(across, touch.normal, from - other) - rounding);
  }

  // The plane is the first here, and the free tool gets the opposite force as it does from the solid.
  TETFEM_INLINE void point_plane(const Pair& pair, Touch& touch) const {
    const ToolFeature& feature = c_.features[pair.first];
    const ToolData& tool = c_.tools[feature.tool];
    const RigidFrame& plane = c_.tool_states[pair.second].frame;
    const Triple core = c_.tool_states[feature.tool].frame.to_world(feature.from);
    touch.tool = feature.tool;
    touch.count = 0;
    touch.normal = plane.rotation * Triple{0, 0, -1};
    touch.point = core + tool.body.rounding * touch.normal;
    touch.clearance = touch.distance = touch.gap = dot(touch.normal, plane.position - touch.point);
    touch.size = touch.thickness = least(c_.typical_size, tool.outer_radius);
    touch.stiffness = tool.rigidity / (100 * tool.outer_radius * tool.outer_radius);
    touch.is_contact = touch.distance <= c_.tool_states[feature.tool].reach + c_.tool_states[pair.second].reach ||
                       pair.engagement != Engagement::none || pair.of_iterate != Engagement::none;
  }

  const ContactData& c_;
  double look_back_;
  bool has_begun_;
};

}  // namespace tetfem::detail
