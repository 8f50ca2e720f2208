#pragma once

#include "kernels/contact/touch.hpp"

namespace tetfem::detail {

/// The solid against itself: a vertex and a face, or two edges.
class SurfacePairs : public SurfaceView {
 public:
  TETFEM_INLINE SurfacePairs(const ContactData& data, double look_back) : SurfaceView(data, data.vertices, look_back) {}

  TETFEM_INLINE void find(const Pair& pair, Scrutiny scrutiny, Touch& touch) const {
    pair.kind == PairKind::vertex_face ? vertex_face(pair, scrutiny, touch) : edge_edge(pair, scrutiny, touch);
  }

 private:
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
    if (touch.gap > 0) touch.clearance = 0.7 * touch.distance - entry_gap_of(touch);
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
    double outward;  // it has the sign of the normal's product with theirs
    bool lean[2];    // some face leans too far: along the normal, and against it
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
    const double squares[2]{runs[0] * runs[0] + length * rises[0] * rises[0],
                            runs[1] * runs[1] + length * rises[1] * rises[1]};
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
      touch.clearance = most(touch.distance - quotient(c_.nodes[nodes[0]].size, 10), 0.0);
      return;
    }
    touch.normal = unit(cross(u, v));
    touch.gap = dot(touch.normal, p - q);
    if (is_beside(touch, nodes[0], scrutiny) || (scrutiny != Scrutiny::frozen && !crossing.is_inside(-0.25))) return;
    const Wings of_first = wings_of(pair.first, u, touch.normal, most_lean(scrutiny));
    const Wings of_second = wings_of(pair.second, v, touch.normal, most_lean(scrutiny));
    const bool is_reversed = of_second.outward < 0;
    const bool face = of_first.outward * of_second.outward < 0 &&
                      !(is_reversed ? of_second.lean[1] : of_second.lean[0]) &&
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
};

}  // namespace tetfem::detail
