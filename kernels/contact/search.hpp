#pragma once

// The broad phase. A search lists the pairs that are within a margin of each other, and the list serves until motion
// has used that margin up. Which pairs act in a pass does not depend on when the list was made.

#include "kernels/contact/geometry.hpp"
#include "kernels/contact/neighbours.hpp"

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
  for_each_meeting(c.tool_trees, c.tools[tool].root, around(0).with(around(1)).with(around(2)), [&](int feature) {
    if (c.features[feature].is_line == 0) return visit(PairKind::face_point, feature_of(index, 0), feature);
    for (int edge = 0; edge < 3; ++edge) visit(PairKind::edge_line, feature_of(index, edge), feature);
  });
}

template <class Team>
class Search {
 public:
  TETFEM_INLINE Search(const ContactData& data, const Team& team, const PairGeometry& geometry)
      : c_(data), team_(team), geometry_(geometry), neighbours_(data, team), status_(*data.status) {}

  /// Fills the list that is not `current`, in the order of the tree. The engaged pairs of that one keep their state.
  TETFEM_INLINE void list_pairs(int current, bool looks_ahead) {
    target_ = 1 - current;
    int needed = fill_list(looks_ahead);
    if (looks_ahead && status_.lists.is_fixed && needed > status_.lists.capacity) {
      team_.sync();
      needed = fill_list(false);  // which is shorter, and does not last as long
    }
    if (!team_.leads()) return;
    status_.most_pairs = most(status_.most_pairs, needed);
    ++status_.searches;
  }

  /// Surfaces that overlap at the start keep that depth as an allowance. It spoils the list. Returns false if the lists
  /// must grow first.
  TETFEM_CALLED bool find_insets() {
    neighbours_.clear();
    team_.for_each(c_.node_count, [&](int node) {
      list_node(node, deepest_overlap * c_.nodes[node].thickness);
      c_.insets[node] = c_.forces[node].w = 0;
    });
    team_.sync();
    neighbours_.refit();
    const int needed = neighbours_.find(0);
    // A vertex near a corner is behind two faces, and only the nearer counts. `forces` holds 1 / that depth.
    for (int round = 0; round < 2; ++round) {
      neighbours_.for_each_found([&](const Neighbours& near) {
        for_each_pair_of(near.first, near.other,
                         [&](PairKind kind, int first, int second) { note_overlap(round, kind, first, second); });
      });
      team_.sync();
    }
    if (team_.leads()) status_.most_pairs = most(status_.most_pairs, needed);
    return needed <= status_.lists.capacity;
  }

 private:
  // A thread adds several to the list at once, so that threads seldom wait for each other.
  struct Found {
    PairKind kind;
    std::int32_t first, second;
    std::int32_t old;  // in the old list, if it is engaged; or else -1
  };
  static constexpr int most_found = 32;

  static TETFEM_INLINE Pair pair_of(PairKind kind, int first, int second) {
    return {kind, Engagement::none, Engagement::none, first, second, {}, {}, {}};
  }

  // Returns the capacity that it needs. It ends with a barrier.
  TETFEM_CALLED int fill_list(bool looks_ahead) {
    const int old_count = least(status_.counts[1 - target_], status_.lists.capacity);
    if (team_.leads()) status_.counts[target_] = status_.near_count = 0;
    neighbours_.clear();
    team_.for_each(c_.node_count, [&](int node) {
      const auto radius_for = [&](int own) {
        const NodeInContact& state = c_.states[own];
        const double size = most(c_.nodes[own].size, c_.typical_size / 4);
        return state.reach + search_margin * size +
               (looks_ahead ? least(steps_ahead * norm_of(state.motion), size) : 0);
      };
      double radius = radius_for(node);
      if (c_.nodes[node].is_embedded != 0) {
        // It stays within its ball while its nodes stay within theirs.
        const Embedding& in = c_.embeddings[node - c_.first_added_node];
        radius = reach_at_rest(c_, node);
        for (int i = 0; i < 4; ++i) radius += in.weights[i] * radius_for(in.nodes[i]);
      }
      list_node(node, radius);
      c_.chains[node] = -1;
    });
    team_.sync();
    team_.for_each(old_count, [&](int index) { hash_if_engaged(index); });
    neighbours_.refit();
    // At the start a tool's reach is mostly for an overlap, and says nothing of its speed.
    if (c_.tool_count > 0) list_tools(looks_ahead && geometry_.has_begun);
    const int needed = neighbours_.find(c_.tool_count);
    neighbours_.for_each_found([&](const Neighbours& near) { list_pairs_of(near); });
    list_other_pairs();
    flush();
    team_.sync();
    team_.for_each(old_count, [&](int index) {
      if (!status_.lists.is_relisted[index]) append({{}, 0, 0, index});
    });
    flush();
    team_.sync();
    team_.for_each_from_the_end(c_.node_count, [&](int node) {
      if (is_near(node)) c_.near_nodes[team_.next(status_.near_count)] = node;
    });
    team_.sync();
    return most(status_.counts[target_], needed);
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
    c_.balls[node] = {radius, Bounds::around(centre, radius), is_smooth(node), false};
    const Triple displacement = centre - c_.nodes[node].rest;
    const double room =
        radius - reach_at_rest(c_, node) - 1e-6 * (radius + norm_of(displacement));  // for float's rounding
    const float watched = c_.nodes[node].is_embedded != 0 ? 1e18F : static_cast<float>(room);
    c_.watches[node] = {with_w(narrowed<float>(displacement), watched), c_.nodes[node].node};
  }

  [[nodiscard]] TETFEM_INLINE const Bounds& bounds_of(int node) const { return c_.balls[node].bounds; }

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

  TETFEM_INLINE void list_tools(bool looks_ahead) const {
    team_.for_each(c_.tool_count, [&](int tool) {
      ToolInContact& state = c_.tool_states[tool];
      const double ahead = looks_ahead ? least(steps_ahead * state.reach, 4 * c_.typical_size) : 0;
      state.listed = state.frame;
      state.radius = state.reach + search_margin * c_.typical_size + ahead;
      if (c_.face_count > 0 && !c_.has_free_tools)
        state.radius = most(state.radius, neighbours_.distance_to_surface(tool) / 2);
    });
    team_.sync();
  }

  [[nodiscard]] TETFEM_INLINE int corner_of(int feature, int onward) const {
    return c_.faces[feature / 4].nodes[(feature % 4 + onward) % 3];
  }

  // Marks the pair's nodes, and returns those of a pair of the surface.
  [[nodiscard]] TETFEM_INLINE SleepingPair mark_nodes(const Pair& pair) const {
    const auto mark = [&](int node) {
      team_.set(c_.balls[node].is_paired);
      for (int i = 0; i < 4 && node >= c_.first_added_node && c_.nodes[node].is_embedded != 0; ++i)
        team_.set(c_.balls[c_.embeddings[node - c_.first_added_node].nodes[i]].is_paired);
      return node;
    };
    const auto first = [&](int onward) { return mark(corner_of(pair.first, onward)); };
    const auto second = [&](int onward) { return mark(corner_of(pair.second, onward)); };
    if (pair.kind == PairKind::vertex_face) return {{first(0), second(0), second(1), second(2)}, {}, 0};
    if (pair.kind == PairKind::edge_edge) return {{first(0), first(1), second(0), second(1)}, {}, 0};
    for (int i = 0; i < 3 && pair.kind <= PairKind::edge_line; ++i) first(i);
    for (int i = 0; pair.kind == PairKind::tie && i < c_.ties[pair.first].count; ++i)
      mark(c_.ties[pair.first].nodes[i]);
    if (pair.kind == PairKind::hold) mark(pair.first);
    return {{-1}, {}, 0};
  }

  // The narrow phase looks at the faces around a pair's nodes too.
  [[nodiscard]] TETFEM_INLINE bool is_near(int node) const {
    bool near = c_.balls[node].is_paired;
    for (int i = c_.nodes[node].first_corner, end = c_.nodes[node].end_corner; i < end; ++i)
      near |= c_.balls[c_.corners[i].next].is_paired;
    return near;
  }

  TETFEM_INLINE void append(const Found& found) {
    found_[found_count_++] = found;
    if (found_count_ == most_found) flush();
  }

  TETFEM_CALLED void flush() {
    const ContactLists lists = status_.lists;
    const int first = found_count_ > 0 ? team_.next(status_.counts[target_], found_count_) : 0;
    for (int i = 0; i < least(found_count_, lists.capacity - first); ++i) {
      const Found& found = found_[i];
      const Pair pair = found.old >= 0 ? old_pair(found.old) : pair_of(found.kind, found.first, found.second);
      lists.pairs[target_][first + i] = pair;
      lists.wakes[first + i] = always_awake;
      lists.sleeping[first + i] = mark_nodes(pair);
    }
    found_count_ = 0;
  }

  [[nodiscard]] TETFEM_INLINE std::int32_t& chain_of(int first, int second) const {
    return c_.chains[(static_cast<unsigned>(first) * 2654435761U + static_cast<unsigned>(second)) %
                     static_cast<unsigned>(c_.node_count)];
  }

  [[nodiscard]] TETFEM_INLINE const Pair& old_pair(int index) const { return status_.lists.pairs[1 - target_][index]; }

  TETFEM_INLINE void hash_if_engaged(int index) const {
    const Pair& pair = old_pair(index);
    const bool is_engaged = pair.engagement != Engagement::none || pair.of_iterate != Engagement::none;
    status_.lists.is_relisted[index] = !is_engaged;
    if (is_engaged) status_.lists.next[index] = team_.exchange(chain_of(pair.first, pair.second), index);
  }

  TETFEM_CALLED void offer(PairKind kind, int first, int second, double margin) {
    if (!is_bonded(kind) && !(geometry_.distance(kind, first, second) <= margin)) return;
    int index = chain_of(first, second);
    while (index >= 0 &&
           (old_pair(index).kind != kind || old_pair(index).first != first || old_pair(index).second != second))
      index = status_.lists.next[index];
    if (index >= 0) status_.lists.is_relisted[index] = true;
    append({kind, first, second, index});
  }

  [[nodiscard]] TETFEM_INLINE double radius_of(int feature, int corners) const {
    const auto of_corner = [&](int i) { return c_.balls[corner_of(feature, least(i, corners - 1))].radius; };
    return most(of_corner(0), most(of_corner(1), of_corner(2)));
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

  TETFEM_INLINE void list_pairs_of(const Neighbours& near) {
    if (near.other >= 0) {
      return for_each_pair_of(near.first, near.other, [&](PairKind kind, int first, int second) {
        const int corners = kind == PairKind::vertex_face ? 1 : 2;
        offer(kind, first, second, radius_of(first, corners) + radius_of(second, 4 - corners));
      });
    }
    const int tool = ~near.other;
    const double margin = c_.tool_states[tool].radius + radius_of(feature_of(near.first, 0), 3);
    for_each_near_feature(c_, near.first, tool, margin,
                          [&](PairKind kind, int first, int second) { offer(kind, first, second, margin); });
    // The point of a face that is nearest to a sphere may be a vertex too.
    for (int i = 0; i < 3 && c_.tools[tool].body.shape != ToolShape::sphere; ++i) {
      if ((c_.faces[near.first].own_corners >> i & 1U) != 0)
        offer(PairKind::vertex_tool, feature_of(near.first, i), tool, margin);
    }
  }

  TETFEM_INLINE void list_other_pairs() {
    team_.for_each(c_.tie_count, [&](int tie) { offer(PairKind::tie, tie, 0, 0); });
    team_.for_each(c_.tool_count > 0 ? c_.node_count : 0, [&](int node) {
      if (c_.holds[node].tool >= 0 && c_.nodes[node].counts != 0) offer(PairKind::hold, node, c_.holds[node].tool, 0);
    });
    for (int plane = 0; plane < c_.tool_count && c_.has_free_tools && c_.leads; ++plane) {
      if (c_.tools[plane].body.shape != ToolShape::plane) continue;
      team_.for_each(c_.tools[c_.tool_count - 1].end_feature, [&](int feature) {
        const int tool = c_.features[feature].tool;
        if (c_.features[feature].is_line == 0 && c_.tools[tool].is_free() && c_.tools[plane].touches)
          offer(PairKind::point_plane, feature, plane, c_.tool_states[tool].radius + c_.tool_states[plane].radius);
      });
    }
  }

  const ContactData& c_;
  Team team_;
  PairGeometry geometry_;
  NeighbourFinder<Team> neighbours_;
  ContactStatus& status_;
  int target_ = 0;
  int found_count_ = 0;
  Found found_[most_found];
};

}  // namespace tetfem::detail
