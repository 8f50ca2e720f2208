#pragma once

#include "kernels/contact/touch.hpp"

namespace tetfem::detail {

/// A tool against the solid, or a free tool against a plane.
class ToolPairs : public SurfaceView {
 public:
  /// `moved` is another frame for the tool, in which to find just a distance from the solid.
  TETFEM_INLINE ToolPairs(const ContactData& data, double look_back, bool has_begun, const RigidFrame* moved = nullptr)
      : SurfaceView(data, data.states, look_back), has_begun_(has_begun), moved_(moved) {}

  TETFEM_INLINE void find(const Pair& pair, Scrutiny scrutiny, bool was_sunk, Touch& touch) const {
    if (pair.kind == PairKind::vertex_tool) return vertex_tool(pair, touch);
    if (pair.kind == PairKind::point_plane) return point_plane(pair, touch);
    pair.kind == PairKind::face_point ? face_point(pair, scrutiny, was_sunk, touch)
                                      : edge_line(pair, scrutiny, was_sunk, touch);
  }

 private:
  [[nodiscard]] TETFEM_INLINE const RigidFrame& frame_of_tool(int tool) const {
    return moved_ != nullptr ? *moved_ : c_.tool_states[tool].frame;
  }

  // Returns the reach of both. Nodes that the tool holds do not touch it as well.
  TETFEM_INLINE double meet_tool(Touch& touch, int count, int tool) const {
    const Side side = side_of(touch, 0, count);
    touch.tool = tool;
    touch.size = side.size;
    touch.thickness = side.thickness;
    touch.stiffness = side.stiffness;
    touch.is_contact = false;
    int holders[3]{};  // a GPU loads them side by side
    TETFEM_UNROLL
    for (int i = 0; i < count; ++i) holders[i] = c_.holds[touch.nodes[i]].tool;
    TETFEM_UNROLL
    for (int i = 0; i < count; ++i) {
      const Hold& hold = c_.holds[touch.nodes[i]];
      const bool is_held = holders[i] == tool && (hold.support < 0 || c_.has_let_go[hold.support] == 0);
      touch.is_contact |= !is_held && touch.weights[i] != 0;
    }
    return side.reach + c_.tool_states[tool].reach;
  }

  TETFEM_INLINE void vertex_tool(const Pair& pair, Touch& touch) const {
    const RigidFrame& frame = frame_of_tool(pair.second);
    add_node(touch, 0, node_of(pair.first), 1);
    touch.point = at(touch.nodes[0]);
    const Distance distance = distance_to(c_.tools[pair.second].body, frame.to_own(touch.point));
    touch.distance = touch.gap = distance.value;
    touch.normal = frame.rotation * distance.normal;
    const double reach = meet_tool(touch, 1, pair.second);
    touch.clearance = touch.distance - entry_gap_of(touch);
    touch.is_contact &=
        touch.distance <= reach || pair.engagement != Engagement::none || pair.of_iterate != Engagement::none;
  }

  // Whether a tool's point or line that is below the face has come through it.
  [[nodiscard]] TETFEM_INLINE bool has_sunk(const Touch& touch, const ToolFeature& feature, const Triple& core,
                                            double gap_before) const {
    if (dot(c_.tool_states[feature.tool].frame.rotation * feature.outward, touch.normal) < -0.2) return false;
    if (!has_begun_ && touch.distance + c_.tools[feature.tool].body.rounding < deepest_overlap * touch.thickness)
      return true;
    return was_apart(touch, gap_before, motion_of_nodes(touch) - motion_of_tool(c_, feature.tool, core, false));
  }

  // Whether a point is a little past edges beyond which the surface rises. The face's plane then lies in the solid, and
  // goes on serving. Rounding the edge instead would swing the normal, and a tip would rattle in its pit.
  [[nodiscard]] TETFEM_INLINE bool is_over_valley(int feature, const Triple& outward, const Triple& weights) const {
    const SurfaceFace& face = c_.faces[feature / 4];
    const auto is_fine = [&](int edge, double weight) {
      return weight >= 0 || (weight > -0.1 && dot(outward, at(face.wings[edge]) - at(face.nodes[edge])) > 0);
    };
    return is_fine(0, weights.z) && is_fine(1, weights.x) && is_fine(2, weights.y);
  }

  TETFEM_INLINE void face_point(const Pair& pair, Scrutiny scrutiny, bool was_sunk, Touch& touch) const {
    const ToolFeature& feature = c_.features[pair.second];
    const double rounding = c_.tools[feature.tool].body.rounding;
    const Triple core = frame_of_tool(feature.tool).to_world(feature.from);
    const Facet facet = facet_of(pair.first);
    const Triple below = facet.weights_below(core);
    bool is_inside = Facet::are_inside(below);
    const Triple nearest = is_inside ? below : facet.nearest_on_rim(core);
    const Distance apart = distance_from_origin(facet.at(nearest) - core);
    touch.distance = apart.value - rounding;
    if (scrutiny == Scrutiny::distance) return;
    const Triple outward = unit(cross(facet.b - facet.a, facet.c - facet.a));
    is_inside = is_inside || (scrutiny != Scrutiny::entering && is_over_valley(pair.first, outward, below));
    const Triple weights = is_inside ? below : nearest;
    touch.point = facet.at(weights);
    add_face(touch, 0, pair.first, weights);
    const double reach = meet_tool(touch, 3, feature.tool);
    const double height = dot(outward, core - facet.a);
    if (height > 0) touch.clearance = 0.7 * touch.distance - entry_gap_of(touch);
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
    const RigidFrame& frame = frame_of_tool(feature.tool);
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
    const double reach = meet_tool(touch, 2, feature.tool);
    const Triple outward = unit(cross(u, at(node_of(pair.first, 2)) - p));
    const double height = -dot(outward, apart.normal);
    touch.is_sunk =
        height < -0.7 && crossing.is_inside(-0.25) &&
        dot(apart.normal, cross(u, v)) * dot(apart.normal, cross(u, v)) > 0.5 * dot(cross(u, v), cross(u, v));
    if (height > 0) touch.clearance = 0.7 * touch.distance - entry_gap_of(touch);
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
    touch.distance = touch.gap = dot(touch.normal, plane.position - touch.point);
    touch.size = touch.thickness = least(c_.typical_size, tool.outer_radius);
    touch.clearance = touch.distance - entry_gap_of(touch);
    touch.stiffness = quotient(tool.rigidity, 100 * tool.outer_radius * tool.outer_radius);
    touch.is_contact = touch.distance <= c_.tool_states[feature.tool].reach + c_.tool_states[pair.second].reach ||
                       pair.engagement != Engagement::none || pair.of_iterate != Engagement::none;
  }

  bool has_begun_;
  const RigidFrame* moved_;
};

}  // namespace tetfem::detail
