#include "meshing/curving.hpp"

#include "meshing/distortion.hpp"

namespace tetfem::detail {
namespace {

NodePair side_of(const Triangle& face, int side) {
  const auto [low, high] = std::minmax(face[side], face[(side + 1) % 3]);
  return {low, high};
}

}  // namespace

std::map<NodePair, Vec> surface_middles(const Domain& domain, const WorkingMesh& mesh,
                                        std::span<const InterfaceFace> faces) {
  std::map<NodePair, Vec> middles;
  for (const InterfaceFace& face : faces) {
    for (int side = 0; side < 3; ++side) {
      const NodePair ends = side_of(face.corners, side);
      const Vec a = mesh.nodes[ends[0]].position;
      const Vec b = mesh.nodes[ends[1]].position;
      const auto [entry, is_new] = middles.try_emplace(ends, midpoint_of(a, b));
      // Any more would fold the element. A node that has left the surface takes its edges with it.
      const double reach = 0.2 * distance_between(a, b);
      if (!is_new || std::max(domain.distance_to_surface(a, 1e-3), domain.distance_to_surface(b, 1e-3)) > 1e-4)
        continue;
      const auto on_crease = mesh.crease_middles.find(ends);
      if (on_crease != mesh.crease_middles.end() && distance_between(on_crease->second, entry->second) < reach) {
        entry->second = on_crease->second;
      } else if (const auto foot = domain.surface().nearest(entry->second, reach)) {
        entry->second = foot->point;
      }
    }
  }
  return middles;
}

double mean_gap(const WorkingMesh& mesh, const Triangle& face, const std::map<NodePair, Vec>& middles) {
  const Facet facet = mesh.facet_of(face);
  Vec sum{};
  for (int side = 0; side < 3; ++side) sum = sum + (middles.at(side_of(face, side)) - facet.a);
  return dot(sum, unit_along(area_vector(facet))) / 3;
}

void balance_faces(WorkingMesh& mesh, std::span<const InterfaceFace> faces, const std::map<NodePair, Vec>& middles) {
  // Each node moves so that, by least squares, each of its faces moves by its gap.
  struct Fit {
    Mat3<double> matrix{};
    Vec load{};
    double area = 0;
  };
  std::map<int, Fit> fits;
  for (const InterfaceFace& face : faces) {
    const Vec area = area_vector(mesh.facet_of(face.corners));
    const Vec n = unit_along(area);
    const double gap = mean_gap(mesh, face.corners, middles);
    const double weight = length_of(area) * (std::abs(gap) < 1e-5 ? 1e6 : 1);
    for (const int node : face.corners) {
      auto& [matrix, load, total] = fits[node];
      matrix = plus_outer(matrix, weight, n);
      if (std::abs(gap) >= 1e-5) load = load + (weight * gap) * n;
      total += length_of(area);
    }
  }
  for (const auto& [node, fit] : fits) {
    // The added diagonal keeps a node from sliding along the surface.
    Vec move = solve_symmetric(combine(1.0, fit.matrix, 0.0, fit.matrix, 0.02 * fit.area), fit.load);
    Vec& position = mesh.nodes[node].position;
    const Vec before = position;
    const auto is_good = [&](int tet) { return has_good_angles(mesh.corners_of(mesh.tets()[tet].corners)); };
    for (; square_of(move) > 1e-9; move = 0.5 * move) {
      position = before + move;
      if (std::ranges::all_of(mesh.star_of(node), is_good)) break;
      position = before;
    }
  }
}

}  // namespace tetfem::detail
