#include "mesh/cavity.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "mesh/csr.hpp"
#include "mesh/disjoint_sets.hpp"
#include "mesh/geometry.hpp"
#include "mesh/parallel.hpp"

namespace tetfem::detail {
namespace {
namespace shells {

using Nodes = std::vector<Vector>;

// A closed surface with one void all along it. Shells nest, and never cross.
struct Shell {
  std::vector<Triangle> faces;
  double volume = 0;  // enclosed, m^3: positive round a body, negative round a void
  Box bounds;
};

// One face's use of an edge.
struct HalfEdge {
  std::pair<int, int> ends;  // the lower node first
  int face;
  int apex;     // the face's third node
  bool rising;  // whether the face runs from the lower node to the higher
};

Vector normal_of(const Nodes& nodes, const Triangle& face) {
  return cross(minus(nodes[face[1]], nodes[face[0]]), minus(nodes[face[2]], nodes[face[0]]));
}

// From a rising half-edge's face, through the void, to another face on that edge.
double angle_across_void(const Nodes& nodes, const HalfEdge& from, const HalfEdge& to) {
  constexpr double slit = 1e-6;  // rad. The sides of the slit that a flat tetrahedron leaves may cross by this much
  const auto [low, high] = from.ends;
  const Vector edge = minus(nodes[high], nodes[low]);
  const Vector first = normal_of(nodes, {low, high, from.apex});
  const Vector second = normal_of(nodes, {low, high, to.apex});
  const double angle = std::atan2(dot(cross(first, second), edge), dot(first, second) * norm(edge));
  return angle < -slit ? angle + 2 * std::numbers::pi : angle;
}

// Per face, the lowest face of its shell.
std::vector<std::int32_t> link_faces(const Nodes& nodes, const std::vector<Triangle>& faces) {
  std::vector<HalfEdge> halves;
  halves.reserve(3 * faces.size());
  for (int face = 0; face < count_of(faces); ++face) {
    for (int corner = 0; corner < 3; ++corner) {
      const int from = faces[face][corner];
      const int to = faces[face][(corner + 1) % 3];
      halves.push_back({std::minmax(from, to), face, faces[face][(corner + 2) % 3], from < to});
    }
  }
  std::ranges::sort(halves, {}, &HalfEdge::ends);

  DisjointSets joined(faces.size());
  for (auto next = halves.begin(); next != halves.end();) {
    const auto first = next;
    next = std::find_if(first, halves.end(), [&](const HalfEdge& half) { return half.ends != first->ends; });
    const auto falling = std::partition(first, next, [](const HalfEdge& half) { return half.rising; });
    // Each face is paired once, so that shells close even if angles tie.
    for (auto half = first, unpaired = falling; half != falling && unpaired != next; ++half, ++unpaired) {
      const auto angle = [&](const HalfEdge& other) { return angle_across_void(nodes, *half, other); };
      std::iter_swap(unpaired, std::ranges::min_element(unpaired, next, {}, angle));
      joined.join(half->face, unpaired->face);
    }
  }
  return std::move(joined).roots();
}

// Smallest first, so each comes before those round it. Slits, which enclose nothing, are left out.
std::vector<Shell> find_shells(const TetMesh& mesh) {
  const Nodes& nodes = mesh.nodes;
  const std::vector<Triangle> faces = boundary_triangles(mesh, std::vector<bool>(nodes.size(), true));
  const Csr by_shell = group_by_key(link_faces(nodes, faces), count_of(faces));
  std::vector<Shell> found;
  for (int lowest = 0; lowest < by_shell.rows(); ++lowest) {
    if (by_shell[lowest].empty()) continue;
    const Vector& origin = nodes[faces[lowest][0]];
    Shell shell{{}, 0, {origin, origin}};
    double area = 0;
    for (const int index : by_shell[lowest]) {
      const Triangle& face = shell.faces.emplace_back(faces[index]);
      const Vector normal = normal_of(nodes, face);
      area += norm(normal) / 2;
      shell.volume += dot(normal, minus(nodes[face[0]], origin)) / 6;
      for (const int node : face) {
        for (int axis = 0; axis < 3; ++axis) {
          shell.bounds.low[axis] = std::min(shell.bounds.low[axis], nodes[node][axis]);
          shell.bounds.high[axis] = std::max(shell.bounds.high[axis], nodes[node][axis]);
        }
      }
    }
    if (std::abs(shell.volume) > 1e-7 * area * std::sqrt(area)) found.push_back(std::move(shell));
  }
  std::ranges::sort(found, {}, [](const Shell& shell) { return std::abs(shell.volume); });
  return found;
}

// By the winding number. A point on the shell is on the side of its void.
bool encloses(const Nodes& nodes, const Shell& shell, const Vector& point) {
  constexpr double on_face = 1e-9;  // of a face's size
  const double margin = on_face * norm(minus(shell.bounds.high, shell.bounds.low));
  for (int axis = 0; axis < 3; ++axis) {
    if (point[axis] < shell.bounds.low[axis] - margin || point[axis] > shell.bounds.high[axis] + margin) return false;
  }
  double solid_angle = 0;
  for (const Triangle& face : shell.faces) {
    const Vector a = minus(nodes[face[0]], point);
    const Vector b = minus(nodes[face[1]], point);
    const Vector c = minus(nodes[face[2]], point);
    const Vector reach{norm(a), norm(b), norm(c)};
    // Van Oosterom and Strackee's formula, whose branch cut is the face itself.
    const double y = dot(a, cross(b, c));
    const double x =
        reach[0] * reach[1] * reach[2] + dot(a, b) * reach[2] + dot(b, c) * reach[0] + dot(c, a) * reach[1];
    const double farthest = std::ranges::max(reach);
    if (std::max(std::abs(y), x) <= on_face * farthest * farthest * farthest) return shell.volume < 0;
    solid_angle += 2 * std::atan2(y, x);
  }
  return std::abs(solid_angle) > 2 * std::numbers::pi;
}

// The first shell of [first, end) that encloses the point, or `end`.
int innermost(const Nodes& nodes, const std::vector<Shell>& all, int first, int end, const Vector& point) {
  while (first < end && !encloses(nodes, all[first], point)) ++first;
  return first;
}

// Just within the material, and so clear of any shell that this one rests against.
Vector point_beneath(const Nodes& nodes, const Shell& shell) {
  const Triangle& face = shell.faces.front();
  const Vector normal = normal_of(nodes, face);
  const double depth = 1e-4 / std::sqrt(norm(normal));
  Vector point;
  for (int axis = 0; axis < 3; ++axis) {
    point[axis] = (nodes[face[0]][axis] + nodes[face[1]][axis] + nodes[face[2]][axis]) / 3 - depth * normal[axis];
  }
  return point;
}

}  // namespace shells
}  // namespace

CavityWall find_cavity(const TetMesh& mesh, const Vector& point) {
  const std::vector<shells::Shell> all = shells::find_shells(mesh);
  const int wall = shells::innermost(mesh.nodes, all, 0, count_of(all), point);
  if (wall == count_of(all)) return {PointPlace::outside, {}};
  if (all[wall].volume > 0) return {PointPlace::solid, {}};

  std::vector<char> is_island(wall);
  parallel_for(wall, 1, [&](int shell) {
    if (all[shell].volume < 0) return;
    const Vector probe = shells::point_beneath(mesh.nodes, all[shell]);
    is_island[shell] = shells::innermost(mesh.nodes, all, shell + 1, wall + 1, probe) == wall ? 1 : 0;
  });
  CavityWall cavity{PointPlace::cavity, all[wall].faces};
  for (int shell = 0; shell < wall; ++shell) {
    if (is_island[shell] != 0)
      cavity.faces.insert(cavity.faces.end(), all[shell].faces.begin(), all[shell].faces.end());
  }
  return cavity;
}

}  // namespace tetfem::detail
