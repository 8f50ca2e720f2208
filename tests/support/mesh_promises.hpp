#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

#include "tetfem/mesh_file.hpp"

namespace tetfem::testing {

/// What is wrong with the faces of a node set whose members rise and are in range. Empty if nothing is.
inline std::string broken_promise(const Group& set) {
  if (std::ranges::adjacent_find(set.faces, std::greater_equal()) != set.faces.end())
    return "a list of faces is not rising";
  for (const FaceNodes& face : set.faces) {
    if (face[0] >= face[1] || face[1] >= face[2]) return "the corners of a face are not rising";
    for (const int node : face) {
      if (!std::ranges::binary_search(set.members, node))
        return "a corner of a face is out of range, or not in its set";
    }
  }
  return {};
}

/// What is wrong with a `MeshFile`, whatever file it came from. Empty if nothing is.
inline std::string broken_promise(const MeshFile& file) {
  const auto nodes = std::ssize(file.mesh.nodes);
  const auto tets = std::ssize(file.mesh.tets);
  if (tets == 0) return "there are no tetrahedra";
  for (const Vector& node : file.mesh.nodes) {
    if (!std::ranges::all_of(node, [](double x) { return std::isfinite(x); })) return "a coordinate is not finite";
  }
  std::vector<bool> is_corner(nodes);
  for (const Tet& tet : file.mesh.tets) {
    for (const int node : tet) {
      if (node < 0 || node >= nodes) return "a corner is out of range";
      is_corner[node] = true;
    }
  }
  for (const auto& [groups, limit] : {std::pair{&file.regions, tets}, std::pair{&file.node_sets, nodes}}) {
    for (const Group& group : *groups) {
      const auto& members = group.members;
      if (members.empty() || members.front() < 0 || members.back() >= limit) return "a group is empty or out of range";
      if (std::ranges::adjacent_find(members, std::greater_equal()) != members.end()) return "a group is not rising";
      if (groups == &file.regions && !group.faces.empty()) return "a region has faces";
      if (std::string fault = broken_promise(group); !fault.empty()) return fault;
    }
  }
  for (const auto& [arrays, length] : {std::pair{&file.cell_arrays, tets}, std::pair{&file.point_arrays, nodes}}) {
    for (const DataArray& array : *arrays) {
      if (array.components < 1 || std::ssize(array.values) != length * array.components)
        return "an array's size is off";
    }
  }
  int previous = -1;
  for (const auto& [node, ends] : file.midside_nodes) {
    if (node <= previous || node >= nodes || is_corner[node]) return "a mid-side node is repeated, or is a corner";
    if (!is_corner.at(ends[0]) || !is_corner.at(ends[1])) return "an edge does not end at corners";
    previous = node;
  }
  return {};
}

}  // namespace tetfem::testing
