#include "meshing/working_mesh.hpp"

namespace tetfem::detail {

int WorkingMesh::add_node(const WorkingNode& node) {
  nodes.push_back(node);
  stars_.resize(nodes.size());
  return count_of(nodes) - 1;
}

int WorkingMesh::add_tet(const RegionTet& tet) {
  if (removed_.empty()) {
    removed_.push_back(count_of(tets_));
    tets_.emplace_back();
  }
  const int index = removed_.back();
  removed_.pop_back();
  tets_[index] = tet;
  for (const int node : tet.corners) stars_[node].push_back(index);
  return index;
}

void WorkingMesh::remove_tet(int index) {
  for (const int node : tets_[index].corners) std::erase(stars_[node], index);
  tets_[index].region = 0;
  removed_.push_back(index);
}

// Each half gets the middle of the parabola through the three nodes.
void WorkingMesh::split_crease(const NodePair& ends, int middle) {
  const auto at = [&](int node) { return nodes[node].position; };
  for (const int end : {0, 1})
    crease_middles[{ends[end], middle}] = 0.375 * at(ends[end]) + 0.75 * at(middle) - 0.125 * at(ends[1 - end]);
  crease_middles.erase({std::min(ends[0], ends[1]), std::max(ends[0], ends[1])});
}

std::vector<int> WorkingMesh::star_of(std::span<const int> simplex) const {
  std::vector<int> star;
  star.reserve(8);
  for (const int tet : stars_[simplex[0]]) {
    const auto is_corner = [&](int node) { return has_node(tets_[tet].corners, node); };
    if (std::all_of(simplex.begin() + 1, simplex.end(), is_corner)) star.push_back(tet);
  }
  return star;
}

std::vector<InterfaceFace> WorkingMesh::interfaces_at(std::span<const int> simplex, std::span<const int> star) const {
  std::vector<InterfaceFace> faces;
  for (const int tet : star) {
    const auto& [corners, region] = tets_[tet];
    for (int opposite = 0; opposite < 4; ++opposite) {
      if (has_node(simplex, corners[opposite])) continue;
      const auto [i, j, k] = face_corners[opposite];
      const Triangle face{corners[i], corners[j], corners[k]};
      const auto beyond = std::ranges::find_if(star, [&](int other) {
        const Tet& its = tets_[other].corners;
        int shared = 0;  // counted with no branches, which would be mispredicted
        for (const int node : its)
          shared += (node == face[0] ? 1 : 0) + (node == face[1] ? 1 : 0) + (node == face[2] ? 1 : 0);
        return shared == 3 && other != tet;
      });
      const int other_region = beyond == star.end() ? 0 : tets_[*beyond].region;
      if (region > other_region) faces.push_back({face, {region, other_region}});
    }
  }
  return faces;
}

std::vector<InterfaceFace> WorkingMesh::all_interfaces() const {
  std::vector<InterfaceFace> faces;
  for (int node = 0; node < count_of(nodes); ++node) {
    if (nodes[node].freedom == Freedom::free) continue;
    for (const InterfaceFace& face : interfaces_at(std::array{node}, stars_[node])) {
      if (std::ranges::min(face.corners) == node) faces.push_back(face);
    }
  }
  return faces;
}

}  // namespace tetfem::detail
