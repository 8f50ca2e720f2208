#include <map>

#include "mesh/csr.hpp"
#include "report/patch.hpp"

namespace tetfem::detail {
namespace {

// The same from every patch that has the vertex.
using VertexKey = std::array<std::int32_t, 3>;

VertexKey key_of_vertex(const Patch& patch, int vertex) {
  return {patch.nodes[vertex], patch.zones[vertex][0], patch.zones[vertex][1]};
}

// In an order that does not depend on the patches.
std::vector<std::array<VertexKey, 3>> faces_met_once(std::span<const Patch> patches) {
  std::map<std::array<VertexKey, 3>, std::array<VertexKey, 3>> by_sorted_corners;
  for (const Patch& patch : patches) {
    for (const auto [a, b, c] : patch.faces) {
      std::array face{key_of_vertex(patch, a), key_of_vertex(patch, b), key_of_vertex(patch, c)};
      std::ranges::rotate(face, std::ranges::min_element(face));
      std::array sorted = face;
      std::ranges::sort(sorted);
      const auto [place, is_new] = by_sorted_corners.try_emplace(sorted, face);
      if (!is_new) by_sorted_corners.erase(place);
    }
  }
  std::vector<std::array<VertexKey, 3>> faces;
  faces.reserve(by_sorted_corners.size());
  for (const auto& entry : by_sorted_corners) faces.push_back(entry.second);
  return faces;
}

// `numbers` has, for each patch, its vertices' numbers in the whole. Where patches meet, their values are averaged.
PatchFrame join_frame(std::span<const Patch> patches, const std::vector<std::vector<int>>& numbers, int index,
                      const Patch& whole) {
  PatchFrame frame = patches.front().frames[index];
  frame.per_vertex.assign(frame.has_interior ? whole.nodes.size() : whole.face_vertices, {});
  std::vector<float> counts(frame.per_vertex.size());
  for (std::size_t patch = 0; patch < patches.size(); ++patch) {
    const PatchFrame& own = patches[patch].frames[index];
    for (int vertex = 0; vertex < count_of(own.per_vertex); ++vertex) {
      const int to = numbers[patch][vertex];
      if (to >= count_of(counts)) continue;
      counts[to] += 1;
      for (std::size_t field = 0; field < drawn_field_names.size(); ++field)
        frame.per_vertex[to][field] += (own.per_vertex[vertex][field] - frame.per_vertex[to][field]) / counts[to];
    }
    for (std::size_t i = 0; i < 3 * own.peaks.size(); ++i)
      frame.peaks[i / 3][i % 3] = std::max(frame.peaks[i / 3][i % 3], own.peaks[i / 3][i % 3]);
  }
  return frame;
}

}  // namespace

Patch join_patches(std::span<const Patch> patches) {
  Patch whole;
  std::map<VertexKey, int> vertices;
  const auto number_of = [&](const VertexKey& key) {
    return vertices.try_emplace(key, count_of(vertices)).first->second;
  };
  for (const auto& [a, b, c] : faces_met_once(patches))
    whole.faces.push_back({number_of(a), number_of(b), number_of(c)});
  whole.face_vertices = count_of(vertices);
  whole.nodes_per_tet = patches.front().nodes_per_tet;
  std::vector<std::vector<int>> numbers;
  for (const Patch& patch : patches) {
    std::vector<int>& own = numbers.emplace_back();
    for (int vertex = 0; vertex < count_of(patch.nodes); ++vertex)
      own.push_back(number_of(key_of_vertex(patch, vertex)));
    for (const int vertex : patch.tets) whole.tets.push_back(own[vertex]);
  }
  const std::size_t count = whole.tets.empty() ? whole.face_vertices : vertices.size();
  whole.nodes.resize(count);
  whole.zones.resize(count);
  whole.rest.resize(count);
  whole.flags.resize(count);
  for (std::size_t patch = 0; patch < patches.size(); ++patch) {
    const Patch& own = patches[patch];
    for (int vertex = 0; vertex < count_of(own.nodes); ++vertex) {
      const std::size_t to = numbers[patch][vertex];
      if (to >= count) continue;
      whole.nodes[to] = own.nodes[vertex];
      whole.zones[to] = own.zones[vertex];
      whole.rest[to] = own.rest[vertex];
      whole.flags[to] = own.flags[vertex];
    }
  }
  for (int frame = 0; frame < count_of(patches.front().frames); ++frame)
    whole.frames.push_back(join_frame(patches, numbers, frame, whole));
  return whole;
}

}  // namespace tetfem::detail
