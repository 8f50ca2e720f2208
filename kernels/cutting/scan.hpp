#pragma once

// A *scan* finds what has been cut between two states: the edges that a blade has crossed, the elements that a tool has
// reached, or those that have torn. Nodes are taken to move in straight lines, as the tool sees them.

#include "kernels/contact/data.hpp"
#include "kernels/cutting/pool.hpp"
#include "kernels/principal_stretches.hpp"

namespace tetfem::detail {

/// Below `failed`, it is the number of an edge that has been crossed.
enum FindingKind : std::int16_t { failed = 6, pierced, strained };

struct Finding {
  std::uint32_t scan;  // its number
  std::int32_t unit;   // in the layout, or the complement of a piece's place in the pool
  std::int16_t k;      // in that unit
  std::int16_t kind;
  std::int16_t tool;
  std::int16_t corner;  // one that lies in its material
  std::int32_t nodes[4];
  /// For an edge, its two nodes' weights. For an element that a blade runs through, those of its four nodes in the
  /// middle of that run.
  double weights[4];
  double length;  // of that run, m

  [[nodiscard]] bool is_cut() const { return kind <= failed; }
};

struct Findings {
  Finding* list;  // in host memory
  int capacity;
  int* counts;  // two, which scans use by turns
  std::uint32_t scan;
};

enum class ScanFor : std::uint8_t { blade, removal, tears };

struct ScanTask {
  ScanFor job;
  int tool = -1;
  RigidFrame before{}, now{};
  ToolBody body{};
  Triple reach{};      // half the sides of a box about its origin that holds the tool, or a blade's axis
  double spacing = 0;  // of the looks along the way to a tool that removes, m
};

/// Ahead of a scan for a tool. Each node gets a bit for every side of the tool's box that it has stayed beyond. Float
/// is enough, with a margin.
template <class Real>
struct SideStage {
  struct Frame {
    Mat3<float> to_own;
    Vec3<float> origin;
  };

  int count;
  Frame frames[2];
  Vec3<float> reach;
  const Vec4<Real>* rest;
  const Vec3<Real>* before;
  const Vec4<Real>* now;
  std::uint8_t* sides;

  static TETFEM_INLINE Vec3<float> in_float(const auto& v) {
    return {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)};
  }
  static TETFEM_INLINE Frame frame_of(const RigidFrame& frame) {
    const Matrix columns = transposed(frame.rotation);
    return {{in_float(columns.x), in_float(columns.y), in_float(columns.z)}, in_float(frame.position)};
  }

  [[nodiscard]] TETFEM_INLINE int size() const { return count; }
  TETFEM_INLINE void operator()(int node) const {
    const auto beyond = [&](const Frame& frame, const Vec3<float>& displacement) {
      const Vec3<float> at = frame.to_own * (in_float(rest[node]) + displacement - frame.origin);
      return (at.x > reach.x ? 1U : 0) | (at.x < -reach.x ? 2U : 0) | (at.y > reach.y ? 4U : 0) |
             (at.y < -reach.y ? 8U : 0) | (at.z > reach.z ? 16U : 0) | (at.z < -reach.z ? 32U : 0);
    };
    sides[node] = beyond(frames[0], in_float(before[node])) & beyond(frames[1], in_float(now[node]));
  }
};

template <class Real>
struct ScanStage {
  ScanTask task;
  Findings findings;
  Topology topology;
  const std::int32_t* tile_of_fan;  // null for the flat layout
  int units;
  CutPool<Real> pool;
  const Vec4<Real>* rest;
  const Vec3<Real>* before;
  const Vec4<Real>* now;
  const std::uint16_t* entry_of_unit;
  const double* tear_stretches;  // per material; 0 if it does not tear
  int node_count;
  std::uint8_t* node_sides;

  [[nodiscard]] SideStage<Real> sides() const {
    using Sides = SideStage<Real>;
    return {task.job != ScanFor::tears ? node_count : 0,
            {Sides::frame_of(task.before), Sides::frame_of(task.now)},
            Sides::in_float(task.reach),
            rest,
            before,
            now,
            node_sides};
  }

  /// The pieces come first, since they are the likeliest to take long.
  [[nodiscard]] TETFEM_INLINE int size() const { return pool.piece_count + units; }

  /// A bit for each element of the item that needs a closer `look`.
  [[nodiscard]] TETFEM_INLINE unsigned sift(int item) const {
    if (item == 0) findings.counts[(findings.scan + 1) % 2] = 0;
    std::int32_t nodes[fan_entries];
    const int length = nodes_of_item(item, nodes);
    if (length == 0) return 0;
    if (task.job == ScanFor::tears) return tear_stretch_of(item) > 0 ? (1U << length) - 1 : 0;
    const unsigned of_edge = node_sides[nodes[0]] & node_sides[nodes[1]];
    unsigned near = 0;
    TETFEM_UNROLL
    for (int k = 0; k < max_fan_length; ++k) {
      if (k < length && (of_edge & node_sides[nodes[k + 2]] & node_sides[nodes[last_entry(k)]]) == 0) near |= 1U << k;
    }
    return near;
  }

  TETFEM_INLINE void look(int item, int k) const {
    std::int32_t nodes[fan_entries]{};
    static_cast<void>(nodes_of_item(item, nodes));
    const bool is_pooled = item < pool.piece_count;
    const Element element{{nodes[0], nodes[1], nodes[k + 2], nodes[last_entry(k)]},
                          is_pooled ? pool.pieces[item].corners : 0b1111,
                          is_pooled ? ~item : item - pool.piece_count,
                          k};
    if (task.job == ScanFor::blade) look_for_crossings(element);
    if (task.job == ScanFor::removal && is_reached(element)) report(element, failed, {});
    if (task.job == ScanFor::tears) look_for_tearing(element, tear_stretch_of(item));
  }

  TETFEM_INLINE void operator()(int item) const {
    for (unsigned near = sift(item); near != 0; near &= near - 1) look(item, lowest_bit(near));
  }

 private:
  struct Element {
    std::int32_t nodes[4];
    int corners, unit, k;

    [[nodiscard]] TETFEM_INLINE bool has(int corner) const { return (corners >> corner & 1) != 0; }
  };
  struct Way {
    Triple from, to;
  };

  static TETFEM_INLINE int last_entry(int k) { return k + 3 < fan_entries ? k + 3 : 2; }

  [[nodiscard]] TETFEM_INLINE double tear_stretch_of(int item) const {
    const bool is_pooled = item < pool.piece_count;
    const std::uint16_t* const entries = is_pooled ? pool.materials.entry_of_unit : entry_of_unit;
    return tear_stretches[entries != nullptr ? entries[is_pooled ? item : item - pool.piece_count] : 0];
  }

  // These three fill all entries, and return the count of elements.
  TETFEM_INLINE int nodes_of_item(int item, std::int32_t* nodes) const {
    return item < pool.piece_count ? nodes_of_piece(item, nodes) : nodes_of_unit(item - pool.piece_count, nodes);
  }
  TETFEM_INLINE int nodes_of_piece(int index, std::int32_t* nodes) const {
    const TetNodes piece = pool.topology.tets[index];
    TETFEM_UNROLL
    for (int i = 0; i < fan_entries; ++i) nodes[i] = piece.nodes[i % 4];
    return pool.pieces[index].corners != 0 ? 1 : 0;
  }
  TETFEM_INLINE int nodes_of_unit(int unit, std::int32_t* nodes) const {
    if (tile_of_fan == nullptr) {
      const TetNodes tet = topology.tets[unit];
      TETFEM_UNROLL
      for (int i = 0; i < fan_entries; ++i) nodes[i] = tet.nodes[i % 4];
      return has_left(tet) ? 0 : 1;
    }
    const Fan fan = topology.fans[unit];
    const Tile tile = topology.tiles[tile_of_fan[unit]];
    const int length = length_of(fan);
    if (has_left(fan)) return 0;
    TETFEM_UNROLL
    for (int i = 0; i < fan_entries; ++i)
      nodes[i] = mesh_node_of(tile, topology.border_nodes, i < length + 3 ? node_of(fan, i) : node_of(fan, 0));
    return length;
  }

  // In the tool's frame.
  [[nodiscard]] TETFEM_INLINE Way way_of(int node) const {
    const Triple at_rest = widened(Vec4<Real>{rest[node]});
    return {task.before.to_own(at_rest + widened(before[node])),
            task.now.to_own(at_rest + widened(Vec4<Real>{now[node]}))};
  }

  static TETFEM_INLINE double turn_between(const Triple& a, const Triple& b) { return a.x * b.y - a.y * b.x; }

  // The share of the way from `a` to `b` at which that edge has crossed the blade, or -1. The blade is the z axis, and
  // the edge's line meets it at the roots of a quadratic in time.
  [[nodiscard]] TETFEM_INLINE double crossing_of(const Way& a, const Way& b) const {
    const Triple of_a = a.to - a.from;
    const Triple of_b = b.to - b.from;
    const double constant = turn_between(a.from, b.from);
    const double linear = turn_between(a.from, of_b) + turn_between(of_a, b.from);
    const double quadratic = turn_between(of_a, of_b);
    const double discriminant = linear * linear - 4 * quadratic * constant;
    if (discriminant < 0) return -1;
    const double half = -0.5 * (linear + (linear < 0 ? -1 : 1) * square_root(discriminant));
    for (int root = 0; root < 2; ++root) {
      const double time = root == 0 ? constant / half : half / quadratic;
      if (!(time >= -1e-9 && time <= 1 + 1e-9)) continue;
      const Triple from = a.from + time * of_a;
      const Triple edge = b.from + time * of_b - from;
      const double share = -(from.x * edge.x + from.y * edge.y) / (edge.x * edge.x + edge.y * edge.y);
      if (share >= 0 && share <= 1 && magnitude(from.z + share * edge.z) <= task.reach.z) return share;
    }
    return -1;
  }

  TETFEM_CALLED void look_for_crossings(const Element& element) const {
    Way ways[4];
    for (int i = 0; i < 4; ++i) ways[i] = way_of(element.nodes[i]);
    for (int edge = 0; edge < 6; ++edge) {
      // From its lower node, so that all its elements find the same.
      const bool rises = element.nodes[edge_end(edge, 0)] < element.nodes[edge_end(edge, 1)];
      const int a = edge_end(edge, rises ? 0 : 1);
      const int b = edge_end(edge, rises ? 1 : 0);
      const double share = element.has(a) && element.has(b) ? crossing_of(ways[a], ways[b]) : -1;
      if (share >= 0) report(element, edge, {{rises ? 1 - share : share, rises ? share : 1 - share}, 0});
    }
    if (element.corners == 0b1111) look_for_piercing(element, ways);
  }

  struct Place {
    double weights[4];
    double length;
  };

  // Along the axis, each corner's weight is linear in z.
  TETFEM_INLINE void look_for_piercing(const Element& element, const Way* ways) const {
    const Triple& origin = ways[0].to;
    const RestShape<double> shape = rest_shape(Tetrahedron<double>{
        {}, {ways[1].to - origin, {}, 0}, {ways[2].to - origin, {}, 0}, {ways[3].to - origin, {}, 0}});
    const Triple gradients[4]{-(shape.first + shape.second + shape.third), shape.first, shape.second, shape.third};
    double low = -task.reach.z;
    double high = task.reach.z;
    double starts[4];
    double slopes[4];
    for (int i = 0; i < 4; ++i) {
      starts[i] = (i == 0 ? 1 : 0) - dot(gradients[i], origin) / shape.six_volumes;
      slopes[i] = gradients[i].z / shape.six_volumes;
      if (slopes[i] > 0) low = most(low, -starts[i] / slopes[i]);
      if (slopes[i] < 0) high = least(high, -starts[i] / slopes[i]);
      if (!(slopes[i] < 0 || slopes[i] > 0 || starts[i] >= 0)) return;
    }
    if (!(high > low)) return;
    Place place{{}, high - low};
    for (int i = 0; i < 4; ++i) place.weights[i] = starts[i] + slopes[i] * (low + high) / 2;
    report(element, pierced, place);
  }

  // A piece's centre is taken to be that of its own corners, a little towards the element's.
  [[nodiscard]] TETFEM_CALLED bool is_reached(const Element& element) const {
    constexpr int most_looks = 4096;
    Way centre{};
    for (int i = 0; i < 4; ++i) {
      const Way way = way_of(element.nodes[i]);
      const double weight = 0.125 + (element.has(i) ? 0.5 / count_bits(element.corners) : 0);
      centre = {centre.from + weight * way.from, centre.to + weight * way.to};
    }
    const double length = norm_of(centre.to - centre.from);
    double back = 0;
    for (int look = 0; look < most_looks && back <= length; ++look) {
      const double distance =
          distance_to(task.body, back > 0 ? centre.to + (back / length) * (centre.from - centre.to) : centre.to).value;
      if (distance <= 0) return true;
      back += most(distance, task.spacing);
    }
    return false;
  }

  TETFEM_INLINE void look_for_tearing(const Element& element, double stretch) const {
    constexpr Real near = 0.6;  // of the strain at which it tears
    const auto corner = [&](int i) { return Corner<Real>{xyz(rest[element.nodes[i]]), xyz(now[element.nodes[i]]), 0}; };
    const Corner<Real> origin = corner(0);
    const Tetrahedron<Real> tet{origin, relative_to(origin, corner(1)), relative_to(origin, corner(2)),
                                relative_to(origin, corner(3))};
    const Symmetric3<Real> metric = metric_change(deformation_of(tet, rest_shape(tet)).h);
    const auto limit = static_cast<Real>(stretch * stretch - 1);
    if (!(add_squares(Real(0), full(metric)) > near * near * limit * limit)) return;
    const Real largest = eigensystem(metric).values.x;
    // One that is near is as good as many.
    if (largest > limit || (largest > near * limit && next_place(0) == 0))
      report(element, largest > limit ? failed : strained, {});
  }

  [[nodiscard]] TETFEM_INLINE int next_place(int taken) const {
    int* const count = findings.counts + findings.scan % 2;
#ifdef __CUDA_ARCH__
    return taken > 0 ? atomicAdd(count, taken) : __ldcg(count);
#else
    return taken > 0 ? __atomic_fetch_add(count, taken, __ATOMIC_RELAXED) : __atomic_load_n(count, __ATOMIC_RELAXED);
#endif
  }

  TETFEM_INLINE void report(const Element& element, int kind, const Place& place) const {
    const int index = next_place(1);
    if (index >= findings.capacity) return;
    findings.list[index] = {findings.scan,
                            element.unit,
                            static_cast<std::int16_t>(element.k),
                            static_cast<std::int16_t>(kind),
                            static_cast<std::int16_t>(task.tool),
                            static_cast<std::int16_t>(lowest_bit(element.corners)),
                            {element.nodes[0], element.nodes[1], element.nodes[2], element.nodes[3]},
                            {place.weights[0], place.weights[1], place.weights[2], place.weights[3]},
                            place.length};
  }
};

}  // namespace tetfem::detail
