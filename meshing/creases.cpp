#include "meshing/creases.hpp"

#include <map>
#include <numbers>

#include "mesh/disjoint_sets.hpp"

namespace tetfem::detail {
namespace {

constexpr double sharp_cosine = 0.82;     // 35 degrees
constexpr double shallow_cosine = 0.99;   // 8 degrees
constexpr double flat_cosine = 0.999999;  // 0.08 degrees

// Per triangle, the width of the flat face that it lies in: four times the area over the perimeter.
std::vector<double> face_widths(const Shells& shells, const std::vector<Vec>& areas, const std::vector<Vec>& normals) {
  DisjointSets faces(areas.size());
  for_each_edge(shells.triangles, [&](std::span<const EdgeUse> uses) {
    if (uses.size() == 2 && dot(normals[uses[0].triangle], normals[uses[1].triangle]) > flat_cosine)
      faces.join(uses[0].triangle, uses[1].triangle);
  });
  std::vector<double> perimeters(areas.size());
  for_each_edge(shells.triangles, [&](std::span<const EdgeUse> uses) {
    if (uses.size() == 2 && faces.root_of(uses[0].triangle) == faces.root_of(uses[1].triangle)) return;
    const double length = distance_between(shells.vertices[uses[0].ends[0]], shells.vertices[uses[0].ends[1]]);
    for (const EdgeUse& use : uses) perimeters[faces.root_of(use.triangle)] += length;
  });
  std::vector<double> widths(areas.size());
  for (int i = 0; i < count_of(areas); ++i)
    widths[faces.root_of(i)] += 4 * length_of(areas[i]) / perimeters[faces.root_of(i)];
  for (int i = 0; i < count_of(areas); ++i) widths[i] = widths[faces.root_of(i)];
  return widths;
}

}  // namespace

std::vector<NodePair> sharp_edges(const Shells& shells, double size) {
  std::vector<Vec> areas;
  std::vector<Vec> normals;  // not a number for a triangle with no area
  for (const auto [a, b, c] : shells.triangles) {
    areas.push_back(area_vector({shells.vertices[a], shells.vertices[b], shells.vertices[c]}));
    normals.push_back(unit_along(areas.back()));
  }
  const std::vector<double> widths = face_widths(shells, areas, normals);
  std::vector<NodePair> edges;
  for_each_edge(shells.triangles, [&](std::span<const EdgeUse> uses) {
    const int one = uses.front().triangle;
    const int other = uses.back().triangle;
    const bool is_wide = std::min(widths[one], widths[other]) > size;
    // An edge with one triangle lies at a crack, which is where the faces of a CAD model meet.
    if (uses.size() != 2 || dot(normals[one], normals[other]) < (is_wide ? shallow_cosine : sharp_cosine))
      edges.push_back(uses[0].ends);
  });
  return edges;
}

std::vector<int> sharp_tips(const Shells& shells) {
  std::vector<double> angles(shells.vertices.size());
  for (const Triangle& triangle : shells.triangles) {
    for (int corner = 0; corner < 3; ++corner) {
      const auto side = [&](int to) {
        return shells.vertices[triangle[(corner + to) % 3]] - shells.vertices[triangle[corner]];
      };
      angles[triangle[corner]] += std::atan2(std::sqrt(square_of(cross(side(1), side(2)))), dot(side(1), side(2)));
    }
  }
  std::vector<int> tips;
  for (int vertex = 0; vertex < count_of(angles); ++vertex) {
    if (angles[vertex] > 0 && angles[vertex] < 1.7 * std::numbers::pi) tips.push_back(vertex);
  }
  return tips;
}

std::vector<Polyline> chain_creases(const Shells& shells) {
  std::map<int, std::vector<int>> untraced;  // each vertex's neighbours
  for (const auto [a, b] : shells.creases) {
    untraced[a].push_back(b);
    untraced[b].push_back(a);
  }
  std::vector<bool> is_corner(shells.vertices.size());
  for (const auto& [vertex, next] : untraced) {
    const auto way = [&, at = vertex](int to) { return unit_along(shells.vertices[to] - shells.vertices[at]); };
    is_corner[vertex] = next.size() != 2 || -dot(way(next[0]), way(next[1])) < sharp_cosine;
  }
  std::vector<std::pair<double, Polyline>> lines;
  for (const bool is_loop : {false, true}) {
    for (auto& [start, next] : untraced) {
      while (!next.empty() && (is_loop || is_corner[start])) {
        Polyline line{shells.vertices[start]};
        int at = start;
        do {
          const int to = untraced[at].back();
          std::erase(untraced[at], to);
          std::erase(untraced[to], at);
          line.push_back(shells.vertices[at = to]);
        } while (!is_corner[at] && !untraced[at].empty());
        lines.emplace_back(length_of_line(line), std::move(line));
      }
    }
  }
  for (const int tip : shells.tips) lines.emplace_back(0, Polyline{shells.vertices[tip]});
  std::ranges::stable_sort(lines, std::greater{}, &std::pair<double, Polyline>::first);
  std::vector<Polyline> sorted;
  sorted.reserve(lines.size());
  for (auto& entry : lines) sorted.push_back(std::move(entry.second));
  return sorted;
}

double length_of_line(const Polyline& line) {
  double length = 0;
  for (std::size_t i = 1; i < line.size(); ++i) length += distance_between(line[i - 1], line[i]);
  return length;
}

Vec point_along(const Polyline& line, double distance) {
  for (std::size_t i = 1; i < line.size(); ++i) {
    const double length = distance_between(line[i - 1], line[i]);
    if (distance < length) return line[i - 1] + (distance / length) * (line[i] - line[i - 1]);
    distance -= length;
  }
  return line.back();
}

}  // namespace tetfem::detail
