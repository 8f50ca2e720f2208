#include "mesh/fans.hpp"

#include <algorithm>
#include <bit>

#include "mesh/csr.hpp"
#include "mesh/surface.hpp"

namespace tetfem::detail {
namespace {

// Corner number 4 t + c stands for corner c of tetrahedron t, and for the face opposite it.
constexpr int no_corner = -1;

// Even permutations of the corners that begin with each of the six edges.
constexpr std::array<std::array<int, 4>, 6> edge_corners{
    {{0, 1, 2, 3}, {0, 2, 3, 1}, {0, 3, 1, 2}, {1, 2, 0, 3}, {1, 3, 2, 0}, {2, 3, 0, 1}}};

// Whether two faces have the same nodes in opposite senses.
bool face_each_other(std::span<const Tet> tets, int first, int second) {
  const auto node = [&](int corner, int i) { return tets[corner / 4][face_corners[corner % 4][i]]; };
  const int a = node(first, 0);
  const int b = node(first, 1);
  const int c = node(first, 2);
  const auto is = [&, x = node(second, 0), y = node(second, 1), z = node(second, 2)](int i, int j, int k) {
    return static_cast<int>(x == i) & static_cast<int>(y == j) & static_cast<int>(z == k);
  };
  return (is(a, c, b) | is(b, a, c) | is(c, b, a)) != 0;
}

// Per corner, the far corner of the tetrahedron behind the opposite face. Faces wait for their twin in hash chains.
std::vector<int> match_faces(std::span<const Tet> tets) {
  const int bits = static_cast<int>(std::bit_width(tets.size()));
  std::vector<int> chains(std::size_t{1} << bits, no_corner);
  std::vector<int> next_in_chain(4 * tets.size());
  std::vector<int> behind(4 * tets.size(), no_corner);
  for (int tet = 0; tet < count_of(tets); ++tet) {
    std::array<std::uint64_t, 4> hashes{};
    for (int c = 0; c < 4; ++c) {
      const std::uint64_t mixed = (tets[tet][c] + std::uint64_t{1}) * 0x9E3779B97F4A7C15U;
      hashes[c] = (mixed ^ (mixed >> 32)) * 0xD6E8FEB86659FD93U;
    }
    const std::uint64_t all = hashes[0] + hashes[1] + hashes[2] + hashes[3];
    for (int c = 0; c < 4; ++c) {
      const int corner = 4 * tet + c;
      int* link = &chains[(all - hashes[c]) >> (64 - bits)];
      while (*link != no_corner && !face_each_other(tets, corner, *link)) link = &next_in_chain[*link];
      if (*link == no_corner) {
        *link = corner;
        next_in_chain[corner] = no_corner;
      } else {
        behind[corner] = *link;
        behind[*link] = corner;
        *link = next_in_chain[*link];
      }
    }
  }
  return behind;
}

// A fan being grown from a seed in the middle of its arrays, to either side.
struct Candidate {
  static constexpr int seed = max_fan_length;
  std::array<int, 2 * seed + 1> tets;  // [first, last)
  std::array<int, 2 * seed + 2> ring;  // [first, last]
  std::array<int, 2> axis;
  int first;
  int last;
  bool closed;

  [[nodiscard]] int length() const { return last - first; }
};

class FanCover {
 public:
  FanCover(std::span<const Tet> tets, std::span<const Position> positions, int longest,
           std::span<const std::uint16_t> labels)
      : tets_(tets),
        positions_(positions),
        labels_(labels),
        behind_(match_faces(tets)),
        covered_(tets.size()),
        longest_(longest) {
    for (int corner = 0; corner < 4 * count_of(labels); ++corner) {
      if (behind_[corner] != no_corner && labels[behind_[corner] / 4] != labels[corner / 4])
        behind_[corner] = no_corner;
    }
  }

  // Sweeping in mesh order keeps the covered region compact, so few tetrahedra are stranded.
  std::vector<NodeFan> sweep() {
    std::vector<NodeFan> fans;
    if (is_cut_from_cells()) take_cells(fans);
    for (int seed = 0; seed < count_of(tets_); ++seed) {
      if (covered_[seed] != 0) continue;
      // Ties go to the longest edge, whose fan is the roundest.
      const int favourite = longest_edge(tets_[seed]);
      Candidate best = grow(seed, favourite);
      for (int i = 1; i < 6 && best.length() < longest_; ++i) {
        const Candidate other = grow(seed, (favourite + i) % 6);
        if (merit(other) > merit(best)) best = other;
      }
      fans.push_back(take(best));
    }
    return fans;
  }

 private:
  // A mesh made from voxels or hexahedra has six tetrahedra around each cell's diagonal. Those fans tile space, but one
  // fan across two cells would put all its neighbours out of step, so whole cells are taken first.
  [[nodiscard]] Candidate grow_cell(int seed) const { return grow(seed, longest_edge(tets_[seed])); }

  [[nodiscard]] bool is_cut_from_cells() const {
    constexpr int samples = 64;
    int cells = 0;
    for (int i = 0; i < samples && !tets_.empty(); ++i) {
      cells += grow_cell(leaf_start(count_of(tets_), samples, i)).length() == max_fan_length ? 1 : 0;
    }
    return cells > samples / 2;
  }

  void take_cells(std::vector<NodeFan>& fans) {
    for (int seed = 0; seed < count_of(tets_); ++seed) {
      if (covered_[seed] != 0) continue;
      if (const Candidate cell = grow_cell(seed); cell.length() == max_fan_length) fans.push_back(take(cell));
    }
  }

  static int merit(const Candidate& fan) { return 2 * fan.length() + (fan.closed ? 1 : 0); }

  [[nodiscard]] int longest_edge(const Tet& tet) const {
    std::array<float, 6> squares{};
    for (int edge = 0; edge < 6; ++edge) {
      const Position& a = positions_[tet[edge_corners[edge][0]]];
      const Position& b = positions_[tet[edge_corners[edge][1]]];
      for (int axis = 0; axis < 3; ++axis) squares[edge] += (a[axis] - b[axis]) * (a[axis] - b[axis]);
    }
    return static_cast<int>(std::ranges::max_element(squares) - squares.begin());
  }

  [[nodiscard]] int node_at(int corner) const { return tets_[corner / 4][corner % 4]; }

  // The far corner behind the face that `tet` has opposite `node`, unless that tetrahedron is taken.
  [[nodiscard]] int step(int tet, int node) const {
    const Tet& nodes = tets_[tet];
    const int c = (nodes[1] == node ? 1 : 0) + (nodes[2] == node ? 2 : 0) + (nodes[3] == node ? 3 : 0);
    return behind_[4 * tet + c];
  }

  [[nodiscard]] Candidate grow(int seed, int edge) const {
    const auto node = [&](int i) { return tets_[seed][edge_corners[edge][i]]; };
    Candidate fan;  // only [first, last] is ever read
    fan.axis = {node(0), node(1)};
    fan.first = Candidate::seed;
    fan.last = fan.first + 1;
    fan.tets[fan.first] = seed;
    fan.ring[fan.first] = node(2);
    fan.ring[fan.last] = node(3);
    fan.closed = false;
    while (fan.length() < longest_ && !fan.closed) {
      const int corner = step(fan.tets[fan.last - 1], fan.ring[fan.last - 1]);
      if (corner == no_corner) break;
      fan.closed = node_at(corner) == fan.ring[fan.first];
      if (!fan.closed && fan.length() == max_fan_length - 1) break;
      fan.tets[fan.last] = corner / 4;
      fan.ring[++fan.last] = node_at(corner);
    }
    while (fan.length() < std::min(longest_, max_fan_length - 1) && !fan.closed) {
      const int corner = step(fan.tets[fan.first], fan.ring[fan.first + 1]);
      if (corner == no_corner) break;
      fan.tets[--fan.first] = corner / 4;
      fan.ring[fan.first] = node_at(corner);
    }
    return fan;
  }

  NodeFan take(const Candidate& chosen) {
    for (int i = chosen.first; i < chosen.last; ++i) {
      const int tet = chosen.tets[i];
      covered_[tet] = 1;
      for (int corner = 4 * tet; corner < 4 * tet + 4; ++corner) {
        if (behind_[corner] != no_corner) behind_[behind_[corner]] = no_corner;
      }
    }
    NodeFan fan{{chosen.axis[0], chosen.axis[1]}, static_cast<std::int8_t>(chosen.length()), chosen.closed};
    std::copy_n(chosen.ring.begin() + chosen.first, fan.node_count() - 2, fan.nodes.begin() + 2);
    if (!labels_.empty()) fan.label = labels_[chosen.tets[chosen.first]];
    return fan;
  }

  std::span<const Tet> tets_;
  std::span<const Position> positions_;
  std::span<const std::uint16_t> labels_;
  std::vector<int> behind_;  // links into covered tetrahedra are cut
  std::vector<char> covered_;
  int longest_;
};

}  // namespace

std::vector<NodeFan> cover_with_fans(std::span<const Tet> tets, std::span<const Position> positions, int longest,
                                     std::span<const std::uint16_t> labels) {
  return FanCover(tets, positions, longest, labels).sweep();
}

}  // namespace tetfem::detail
