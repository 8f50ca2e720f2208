#pragma once

// The broad phase. A search lists the pairs that are within a margin of each other, and the list serves until motion
// has used that margin up. Which pairs act in a pass does not depend on when the list was made.

#include "kernels/contact/geometry.hpp"

namespace tetfem::detail {

/// Of a node's size.
inline constexpr double search_margin = 0.15;
/// The margin also lasts this many steps at the present speed, up to the node's size.
inline constexpr double steps_ahead = 8;

/// The most that a point within `lever` of the origin moves between two poses.
TETFEM_INLINE double travel_between(const RigidFrame& from, const RigidFrame& to, double lever) {
  return norm_of(to.position - from.position) +
         lever * square_root(add_squares(0.0, to.rotation + -1.0 * from.rotation) / 2);
}

/// Visits the pairs that a face has with a tool's points and lines, if their bounds are within `margin`.
template <class Visit>
TETFEM_INLINE void for_each_near_feature(const ContactData& c, int index, int tool, double margin, Visit visit) {
  if (c.tools[tool].root < 0) return;
  const SurfaceFace& face = c.faces[index];
  const auto around = [&](int corner) {
    return Bounds::around(c.tool_states[tool].frame.to_own(c.states[face.nodes[corner]].position), margin);
  };
  for_each_meeting(
      c.tool_trees, c.tools[tool].root, around(0).with(around(1)).with(around(2)), [](int /*branch*/) { return true; },
      [&](int feature) {
        if (c.features[feature].is_line == 0) return visit(PairKind::face_point, feature_of(index, 0), feature);
        for (int edge = 0; edge < 3; ++edge) visit(PairKind::edge_line, feature_of(index, edge), feature);
      });
}

template <class Team>
class Search {
 public:
  TETFEM_INLINE Search(const ContactData& data, const Team& team, const PairGeometry& geometry)
      : c_(data), team_(team), geometry_(geometry), status_(*data.status) {}

  /// Fills the list that is not `current`, starting with the engaged pairs of that one.
  TETFEM_CALLED void list_pairs(int current, bool looks_ahead) {
    target_ = 1 - current;
    const int old_count = least(status_.counts[current], status_.lists.capacity);
    if (team_.leads()) status_.counts[target_] = status_.queued = 0;
    team_.for_each(c_.node_count, [&](int node) {
      const NodeInContact& state = c_.states[node];
      const double size = most(c_.nodes[node].size, c_.typical_size / 4);
      const double ahead = looks_ahead ? least(steps_ahead * norm_of(state.motion), size) : 0;
      list_node(node, state.reach + search_margin * size + ahead);
      c_.chains[node] = -1;
    });
    team_.sync();
    team_.for_each(old_count, [&](int index) { keep(status_.lists.pairs[current][index]); });
    refit();
    if (c_.tool_count > 0) find_near_tools(looks_ahead);
    team_.for_each(c_.face_count, [&](int face) { queue_neighbours_of(face); });
    list_other_pairs();
    team_.sync();
    team_.for_each(least(status_.queued, queue_capacity()), [&](int index) { list_pairs_of(queue()[index]); });
    team_.sync();
    if (!team_.leads()) return;
    status_.most_pairs = most(status_.most_pairs, most(status_.counts[target_], status_.queued / queued_per_row + 1));
    ++status_.searches;
  }

  /// Surfaces that overlap at the start keep that depth as an allowance. It spoils the list.
  TETFEM_CALLED void find_insets() {
    team_.for_each(c_.node_count, [&](int node) {
      list_node(node, deepest_overlap * c_.nodes[node].thickness);
      c_.insets[node] = c_.forces[node].w = 0;
    });
    team_.sync();
    refit();
    // A vertex near a corner is behind two faces, and only the nearer counts. `forces` holds 1 / that depth.
    for (int round = 0; round < 2; ++round) {
      team_.for_each(c_.face_count, [&](int face) {
        for_each_near_face(face, [&](int other) {
          for_each_pair_of(face, other,
                           [&](PairKind kind, int first, int second) { note_overlap(round, kind, first, second); });
        });
      });
      team_.sync();
    }
  }

 private:
  static constexpr int mask_words = most_tools / 64;

  // A few faces have most of the neighbours, so those are queued and then shared out. The rows lend their room.
  struct Neighbours {
    std::int32_t face, other;  // a later face, or the complement of a tool
  };
  static constexpr int queued_per_row = 16;
  static_assert(queued_per_row * sizeof(Neighbours) <= sizeof(ContactRow));

  [[nodiscard]] TETFEM_INLINE Neighbours* queue() const { return reinterpret_cast<Neighbours*>(status_.lists.rows); }
  [[nodiscard]] TETFEM_INLINE int queue_capacity() const { return queued_per_row * status_.lists.capacity; }

  static TETFEM_INLINE Pair pair_of(PairKind kind, int first, int second) {
    return {kind, Engagement::none, Engagement::none, first, second, {}, {}, {}};
  }

  TETFEM_CALLED void note_overlap(int round, PairKind kind, int first, int second) const {
    if (round == 0 && kind != PairKind::vertex_face) return;
    const Touch touch = geometry_(pair_of(kind, first, second), Scrutiny::overlap);
    if (!touch.is_contact || touch.gap > entry_depth * touch.thickness) return;
    if (round == 0) return team_.raise(c_.forces[touch.nodes[0]].w, 1 / most(-touch.gap, 1e-12 * touch.size));
    bool counts = touch.is_interior;
    for (int i = 0; i < (kind == PairKind::vertex_face ? 1 : 4); ++i)
      counts |= c_.forces[touch.nodes[i]].w > 0 && -touch.gap * c_.forces[touch.nodes[i]].w <= 2;
    for (int i = 0; i < 4 && counts; ++i) team_.raise(c_.insets[touch.nodes[i]], -touch.gap);
  }

  TETFEM_INLINE void list_node(int node, double radius) const {
    const Triple& centre = c_.states[node].position;
    c_.balls[node] = {centre, radius, Bounds::around(centre, radius), is_smooth(node)};
  }

  [[nodiscard]] TETFEM_INLINE const Bounds& bounds_of(int node) const { return c_.balls[node].bounds; }

  [[nodiscard]] TETFEM_INLINE Triple normal_of(int face) const {
    const std::int32_t* nodes = c_.faces[face].nodes;
    const Triple& a = c_.states[nodes[0]].position;
    return unit(cross(c_.states[nodes[1]].position - a, c_.states[nodes[2]].position - a));
  }

  [[nodiscard]] TETFEM_INLINE Triple area_at(int node, int corner) const {
    const Triple& at = c_.states[node].position;
    return cross(c_.states[c_.corners[corner].next].position - at, c_.states[c_.corners[corner].last].position - at);
  }

  // Within 30 degrees of its first face.
  [[nodiscard]] TETFEM_CALLED bool is_smooth(int node) const {
    const ContactNode& own = c_.nodes[node];
    if (!c_.touches_itself || own.first_corner == own.end_corner) return false;
    const Triple first = area_at(node, own.first_corner);
    bool smooth = true;
    for (int i = own.first_corner + 1; i < own.end_corner; ++i) {
      const Triple area = area_at(node, i);
      smooth &= dot(first, area) * magnitude(dot(first, area)) > 0.75 * dot(first, first) * dot(area, area);
    }
    return smooth;
  }

  [[nodiscard]] TETFEM_INLINE Bounds normals_of(const Branch& branch) const {
    if (branch.is_leaf()) {
      const std::int32_t* nodes = c_.faces[branch.last_item].nodes;
      const bool smooth = c_.balls[nodes[0]].is_smooth && c_.balls[nodes[1]].is_smooth && c_.balls[nodes[2]].is_smooth;
      return smooth ? Bounds::around(normal_of(branch.last_item), 0) : Bounds::around({}, 1);
    }
    Bounds all = c_.normals[branch.first_child];
    TETFEM_UNROLL
    for (int i = 1; i < Branch::most_children; ++i)
      all = all.with(c_.normals[least(branch.first_child + i, branch.end_child - 1)]);
    return all;
  }

  TETFEM_CALLED void refit() const {
    for (int level = c_.level_count - 1; level >= 0; --level) {
      team_.for_each(c_.level_starts[level + 1] - c_.level_starts[level], [&](int index) {
        Branch& branch = c_.tree[c_.level_starts[level] + index];
        const std::int32_t* nodes = c_.faces[branch.last_item].nodes;
        branch.bounds = branch.is_leaf() ? bounds_of(nodes[0]).with(bounds_of(nodes[1])).with(bounds_of(nodes[2]))
                                         : bounds_of_children(c_.tree, branch);
        if (c_.touches_itself) c_.normals[c_.level_starts[level] + index] = normals_of(branch);
      });
      team_.sync();
    }
    if (c_.level_count == 0) team_.sync();
  }

  [[nodiscard]] TETFEM_INLINE double distance_to_tool(int tool, const Bounds& bounds) const {
    const Triple centre = c_.tool_states[tool].frame.to_own(bounds.centre());
    // A grid's distances are good to a cell or so.
    return distance_to(c_.tools[tool].body, centre).value - bounds.radius() - 2 * c_.tools[tool].body.grid.spacing;
  }

  TETFEM_INLINE void find_near_tools(bool looks_ahead) const {
    team_.for_each(c_.tool_count, [&](int tool) {
      ToolInContact& state = c_.tool_states[tool];
      const double ahead = looks_ahead ? least(steps_ahead * state.reach, 4 * c_.typical_size) : 0;
      state.listed = state.frame;
      state.radius = state.reach + search_margin * c_.typical_size + ahead;
      if (c_.face_count > 0 && !c_.has_free_tools)
        state.radius = most(state.radius, distance_to_tool(tool, c_.tree[0].bounds) / 2);
    });
    team_.sync();
    team_.for_each(c_.group_count * mask_words, [&](int index) {
      const int first = index % mask_words * 64;
      std::uint64_t mask = 0;
      for (int tool = first; tool < least(first + 64, c_.tool_count); ++tool) {
        if (distance_to_tool(tool, c_.tree[c_.groups[index / mask_words]].bounds) <= c_.tool_states[tool].radius)
          mask |= std::uint64_t{1} << (tool - first);
      }
      c_.near_tools[index] = mask;
    });
    team_.sync();
  }

  // Returns its place, or -1 if the list is full.
  TETFEM_INLINE int append(const Pair& pair) const {  // NOLINT(modernize-use-nodiscard)
    const int place = team_.next(status_.counts[target_]);
    if (place >= status_.lists.capacity) return -1;
    status_.lists.pairs[target_][place] = pair;
    status_.lists.wakes[place] = always_awake;
    return place;
  }

  [[nodiscard]] TETFEM_INLINE std::int32_t& chain_of(int first, int second) const {
    return c_.chains[(static_cast<unsigned>(first) * 2654435761U + static_cast<unsigned>(second)) %
                     static_cast<unsigned>(c_.node_count)];
  }

  TETFEM_INLINE void keep(const Pair& pair) const {
    if (pair.engagement == Engagement::none && pair.of_iterate == Engagement::none) return;
    const int place = append(pair);
    if (place >= 0) status_.lists.next[place] = team_.exchange(chain_of(pair.first, pair.second), place);
  }

  TETFEM_CALLED void offer(PairKind kind, int first, int second, double margin) const {
    if (!is_bonded(kind) && !(geometry_.distance(kind, first, second) <= margin)) return;
    for (int place = chain_of(first, second); place >= 0; place = status_.lists.next[place]) {
      const Pair& kept = status_.lists.pairs[target_][place];
      if (kept.kind == kind && kept.first == first && kept.second == second) return;
    }
    append(pair_of(kind, first, second));
  }

  [[nodiscard]] TETFEM_INLINE double radius_of(int feature, int corners) const {
    const auto of_corner = [&](int i) {
      return c_.balls[c_.faces[feature / 4].nodes[(feature % 4 + least(i, corners - 1)) % 3]].radius;
    };
    return most(of_corner(0), most(of_corner(1), of_corner(2)));
  }

  // Of the later ones.
  template <class Visit>
  TETFEM_INLINE void for_each_near_face(int index, Visit visit) const {
    const SurfaceFace& face = c_.faces[index];
    // Smooth faces that look the same way, as most neighbours do, cannot come to face each other before the next
    // search.
    const Vec3<float> n = c_.normals[face.leaf].low;
    const auto may_face = [&, smooth = c_.normals[face.leaf].high.x - n.x < 1](int branch) {
      const auto& [low, high] = c_.normals[branch];
      return c_.tree[branch].last_item > index &&
             (!smooth ||
              least(n.x * low.x, n.x * high.x) + least(n.y * low.y, n.y * high.y) + least(n.z * low.z, n.z * high.z) <
                  0.6F);
    };
    for_each_meeting(c_.tree, 0, Bounds{c_.tree[face.leaf].bounds}, may_face, visit);
  }

  // Of the features that the two own.
  template <class Visit>
  TETFEM_INLINE void for_each_pair_of(int index, int other_index, Visit visit) const {
    const SurfaceFace face = c_.faces[index];
    const SurfaceFace other = c_.faces[other_index];
    const Bounds own[3]{bounds_of(face.nodes[0]), bounds_of(face.nodes[1]), bounds_of(face.nodes[2])};
    const Bounds others[3]{bounds_of(other.nodes[0]), bounds_of(other.nodes[1]), bounds_of(other.nodes[2])};
    unsigned shared = 0;  // bit 3 i + j: corner i is the other's corner j
    TETFEM_UNROLL
    for (int k = 0; k < 9; ++k) shared |= (face.nodes[k / 3] == other.nodes[k % 3] ? 1U : 0U) << k;
    unsigned near = 0;  // the same for edges, and then three bits for the vertices of each
    TETFEM_UNROLL
    for (int i = 0; i < 3; ++i) {
      const int next = (i + 1) % 3;
      if ((face.own_corners >> i & 1U) != 0 && (shared >> 3 * i & 7U) == 0 &&
          own[i].meets(others[0].with(others[1]).with(others[2])))
        near |= 1U << (9 + i);
      if ((other.own_corners >> i & 1U) != 0 && (shared >> i & 0111U) == 0 &&
          others[i].meets(own[0].with(own[1]).with(own[2])))
        near |= 1U << (12 + i);
      const unsigned ends = (shared >> 3 * i | shared >> 3 * next) & 7U;
      const unsigned apart = (face.own_edges >> i & 1U) != 0 ? other.own_edges & ~(ends | ends >> 1 | ends << 2) : 0;
      TETFEM_UNROLL
      for (int j = 0; j < 3; ++j) {
        if ((apart >> j & 1U) != 0 && own[i].with(own[next]).meets(others[j].with(others[(j + 1) % 3])))
          near |= 1U << (3 * i + j);
      }
    }
    for (; near != 0; near &= near - 1) {
      const int bit = lowest_bit(near);
      visit(bit < 9 ? PairKind::edge_edge : PairKind::vertex_face,
            feature_of(bit < 12 ? index : other_index, bit < 9 ? bit / 3 : bit % 3),
            feature_of(bit < 12 ? other_index : index, bit < 9 ? bit % 3 : 0));
    }
  }

  TETFEM_INLINE void queue_neighbours_of(int index) const {
    const auto add = [&, room = queue(), capacity = queue_capacity()](int other) {
      if (const int place = team_.next(status_.queued); place < capacity) room[place] = {index, other};
    };
    if (c_.touches_itself) for_each_near_face(index, add);
    const SurfaceFace& face = c_.faces[index];
    for (int tool = 0; tool < c_.tool_count; ++tool) {
      const std::uint64_t mask = c_.near_tools[face.group * mask_words + tool / 64] >> tool % 64;
      if (mask == 0) tool |= 63;
      if ((mask & 1U) != 0 && distance_to_tool(tool, c_.tree[face.leaf].bounds) <= c_.tool_states[tool].radius)
        add(~tool);
    }
  }

  TETFEM_INLINE void list_pairs_of(const Neighbours& near) const {
    if (near.other >= 0) {
      return for_each_pair_of(near.face, near.other, [&](PairKind kind, int first, int second) {
        const int corners = kind == PairKind::vertex_face ? 1 : 2;
        offer(kind, first, second, radius_of(first, corners) + radius_of(second, 4 - corners));
      });
    }
    const int tool = ~near.other;
    const double margin = c_.tool_states[tool].radius + radius_of(feature_of(near.face, 0), 3);
    for_each_near_feature(c_, near.face, tool, margin,
                          [&](PairKind kind, int first, int second) { offer(kind, first, second, margin); });
    // The point of a face that is nearest to a sphere may be a vertex too.
    for (int i = 0; i < 3 && c_.tools[tool].body.shape != ToolShape::sphere; ++i) {
      if ((c_.faces[near.face].own_corners >> i & 1U) != 0)
        offer(PairKind::vertex_tool, feature_of(near.face, i), tool, margin);
    }
  }

  TETFEM_INLINE void list_other_pairs() const {
    team_.for_each(c_.tie_count, [&](int tie) { offer(PairKind::tie, tie, 0, 0); });
    team_.for_each(c_.tool_count > 0 ? c_.node_count : 0, [&](int node) {
      if (c_.holds[node].tool >= 0 && c_.nodes[node].counts != 0) offer(PairKind::hold, node, c_.holds[node].tool, 0);
    });
    for (int plane = 0; plane < c_.tool_count && c_.has_free_tools && c_.leads; ++plane) {
      if (c_.tools[plane].body.shape != ToolShape::plane) continue;
      team_.for_each(c_.tools[c_.tool_count - 1].end_feature, [&](int feature) {
        const int tool = c_.features[feature].tool;
        if (c_.features[feature].is_line == 0 && c_.tools[tool].is_free())
          offer(PairKind::point_plane, feature, plane, c_.tool_states[tool].radius + c_.tool_states[plane].radius);
      });
    }
  }

  const ContactData& c_;
  Team team_;
  PairGeometry geometry_;
  ContactStatus& status_;
  int target_ = 0;
};

}  // namespace tetfem::detail
