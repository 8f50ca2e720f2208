#pragma once

#include <map>
#include <span>
#include <vector>

#include "meshing/domain.hpp"

namespace tetfem::detail {

/// How a node may move.
enum class Freedom : std::uint8_t { free, on_surface, fixed };

struct WorkingNode {
  Vec position;
  Vec normal{};  // of the surface, if it is on that
  Freedom freedom = Freedom::free;
};

struct RegionTet {
  Tet corners;
  int region;  // 0 once it has been removed
};

/// A face that has different regions on its two sides, or the outside on one.
struct InterfaceFace {
  Triangle corners;            // anticlockwise from outside the first region
  std::array<int, 2> regions;  // falling
};

/// A mesh whose tetrahedra come and go. Lengths are in units of the mesh size.
class WorkingMesh {
 public:
  std::vector<WorkingNode> nodes;
  std::map<NodePair, Vec> crease_middles;  // as in `Samples`

  int add_node(const WorkingNode& node);
  int add_tet(const RegionTet& tet);
  void remove_tet(int index);
  /// Keeps `crease_middles` true, once the newest node has been put on that edge.
  void split_crease(const NodePair& ends, int middle);

  /// With the removed ones.
  [[nodiscard]] const std::vector<RegionTet>& tets() const { return tets_; }
  [[nodiscard]] const std::vector<int>& star_of(int node) const { return stars_[node]; }
  /// The tetrahedra that have all the nodes of a vertex, an edge or a face.
  [[nodiscard]] std::vector<int> star_of(std::span<const int> simplex) const;
  /// Those that hold the simplex. `star` is its star.
  [[nodiscard]] std::vector<InterfaceFace> interfaces_at(std::span<const int> simplex, std::span<const int> star) const;
  [[nodiscard]] std::vector<InterfaceFace> interfaces_at(std::span<const int> simplex) const {
    return interfaces_at(simplex, star_of(simplex));
  }
  /// Calls `visit(i, j)` with the places in a node's star of any two tetrahedra that share a face.
  template <class Visit>
  void for_each_face_at(int node, Visit visit) const {
    const std::vector<int>& star = stars_[node];
    for (int i = 1; i < count_of(star); ++i) {
      const Tet& own = tets_[star[i]].corners;
      for (int j = 0; j < i; ++j) {
        int shared = 0;
        for (const int corner : tets_[star[j]].corners)
          shared += static_cast<int>(std::count(own.begin(), own.end(), corner));
        if (shared == 3) visit(i, j);
      }
    }
  }
  /// Of the nodes that are not free.
  [[nodiscard]] std::vector<InterfaceFace> all_interfaces() const;

  [[nodiscard]] std::array<Vec, 4> corners_of(const Tet& tet) const {
    return {nodes[tet[0]].position, nodes[tet[1]].position, nodes[tet[2]].position, nodes[tet[3]].position};
  }
  [[nodiscard]] Facet facet_of(const Triangle& face) const {
    return {nodes[face[0]].position, nodes[face[1]].position, nodes[face[2]].position};
  }

 private:
  std::vector<RegionTet> tets_;
  std::vector<int> removed_;
  std::vector<std::vector<int>> stars_;
};

[[nodiscard]] inline bool has_node(std::span<const int> nodes, int node) {
  return std::find(nodes.begin(), nodes.end(), node) != nodes.end();
}

}  // namespace tetfem::detail
