#include "meshing/smoothing.hpp"

#include <bit>

#include "mesh/parallel.hpp"
#include "meshing/distortion.hpp"

namespace tetfem::detail {
namespace {

struct NewtonSystem {
  double energy = 0;
  Vec gradient{};
  Mat3<double> hessian{};  // only its positive parts

  void add_outer(double factor, const Vec& v) { hessian = plus_outer(hessian, factor, v); }

  // Of at most `reach`.
  [[nodiscard]] Vec step(double reach) const {
    const Vec full = solve_symmetric(hessian, -gradient);
    const double length = std::sqrt(square_of(full));
    return length > 0 && std::isfinite(length) ? std::min(1.0, reach / length) * full : Vec{};
  }
};

// The derivatives of the energy follow from those of the distortion's logarithm, which is a sum of three.
NewtonSystem system_at(const WorkingMesh& mesh, int node) {
  NewtonSystem system;
  double diagonal = 0;
  const Vec x = mesh.nodes[node].position;
  for (const int tet : mesh.star_of(node)) {
    const Tet& corners = mesh.tets()[tet].corners;
    const auto [i, j, k] = face_corners[std::ranges::find(corners, node) - corners.begin()];
    const std::array face{mesh.nodes[corners[i]].position, mesh.nodes[corners[j]].position,
                          mesh.nodes[corners[k]].position};
    const ShapeSums sums({x, face[0], face[1], face[2]});
    const double energy = energy_of(sums.distortion());
    system.energy += energy;
    if (sums.distortion() == ShapeSums::flat) continue;
    Vec of_areas{};
    double sides = 0;
    for (int side = 0; side < 3; ++side) {
      const Vec edge = face[(side + 1) % 3] - face[side];
      of_areas = of_areas + 2.0 * cross(edge, cross(x - face[side], edge));
      sides += square_of(edge);
    }
    const Vec of_volume = (-1 / sums.volume6) * cross(face[1] - face[0], face[2] - face[0]);
    const Vec slope =
        (1 / sums.areas) * of_areas + (2 / sums.edges) * (3.0 * x - face[0] - face[1] - face[2]) - 2.0 * of_volume;
    system.gradient = system.gradient + energy * slope;
    system.add_outer(3 * energy, slope);
    system.add_outer(energy, of_volume);
    diagonal += energy * (6 / sums.edges + sides / sums.areas);
  }
  for (const Vec& axis : {Vec{1, 0, 0}, Vec{0, 1, 0}, Vec{0, 0, 1}}) system.add_outer(diagonal, axis);
  return system;
}

// Halves the step until `place(step)` lowers the energy. Returns how far the node has moved.
template <class Place>
double descend(WorkingMesh& mesh, int node, const NewtonSystem& system, double reach, Place place) {
  const WorkingNode before = mesh.nodes[node];
  for (Vec step = system.step(reach); square_of(step) > 1e-5; step = 0.5 * step) {
    place(before.position + step, std::sqrt(square_of(step)));
    if (energy_of_tets(mesh, mesh.star_of(node)) < system.energy * (1 - 1e-9))
      return distance_between(mesh.nodes[node].position, before.position);
    mesh.nodes[node] = before;
  }
  return 0;
}

// No two nodes of a colour share a tetrahedron.
std::vector<std::vector<int>> colour_nodes(const WorkingMesh& mesh, const std::vector<char>& active) {
  std::vector<std::uint64_t> colour_bits(active.size());
  std::vector<std::vector<int>> colours(64);
  for (int node = 0; node < count_of(active); ++node) {
    if (active[node] == 0 || mesh.nodes[node].freedom == Freedom::fixed) continue;
    std::uint64_t taken = 0;
    for (const int tet : mesh.star_of(node)) {
      for (const int corner : mesh.tets()[tet].corners) taken |= colour_bits[corner];
    }
    const int colour = std::countr_one(taken);
    if (colour == 64) continue;
    colour_bits[node] = std::uint64_t{1} << colour;
    colours[colour].push_back(node);
  }
  return colours;
}

}  // namespace

double energy_of_tets(const WorkingMesh& mesh, std::span<const int> tets) {
  double energy = 0;
  for (const int tet : tets) energy += energy_of(distortion_of(mesh.corners_of(mesh.tets()[tet].corners)));
  return energy;
}

double smooth_node(const Domain& domain, WorkingMesh& mesh, int node) {
  constexpr double reach = 0.25;
  WorkingNode& own = mesh.nodes[node];
  if (own.freedom == Freedom::fixed) return 0;
  NewtonSystem system = system_at(mesh, node);
  if (own.freedom == Freedom::free)
    return descend(mesh, node, system, reach, [&](const Vec& to, double /*length*/) { own.position = to; });
  system.add_outer(1e4 * trace(system.hessian), own.normal);
  return descend(mesh, node, system, reach, [&](const Vec& to, double length) {
    const auto foot = domain.surface().nearest(to, length);
    if (!foot) return;
    const Vec normal = domain.normal_of(foot->facet);
    if (std::abs(dot(normal, own.normal)) > 0.5) own = {foot->point, normal, Freedom::on_surface};
  });
}

void release_node(WorkingMesh& mesh, int node, double reach) {
  WorkingNode& own = mesh.nodes[node];
  const double moved =
      descend(mesh, node, system_at(mesh, node), reach, [&](const Vec& to, double /*length*/) { own.position = to; });
  if (moved > 0 && own.freedom == Freedom::on_surface) own.freedom = Freedom::fixed;
}

void widen_angles(WorkingMesh& mesh, int node, double reach) {
  WorkingNode& own = mesh.nodes[node];
  const auto margin_at = [&](const Vec& position) {
    own.position = position;
    double least = endless;
    for (const int tet : mesh.star_of(node))
      least = std::min(least, angle_margin(mesh.corners_of(mesh.tets()[tet].corners)));
    return least;
  };
  Vec best = own.position;
  double margin = margin_at(best);
  for (const double step : {reach / 2, reach / 4, reach / 8}) {
    const Vec from = best;
    for (int way = 0; way < 27 && margin <= 0; ++way) {
      const std::array along{way % 3, way / 3 % 3, way / 9};
      const Vec to = from + step * Vec{along[0] - 1.0, along[1] - 1.0, along[2] - 1.0};
      if (const double found = margin_at(to); found > margin) {
        margin = found;
        best = to;
        own.freedom = own.freedom == Freedom::free ? Freedom::free : Freedom::fixed;
      }
    }
  }
  own.position = best;
}

void smooth_nodes(const Domain& domain, WorkingMesh& mesh, std::vector<char>& active) {
  const std::vector<std::vector<int>> colours = colour_nodes(mesh, active);
  std::vector<double> moves(active.size());
  for (const std::vector<int>& nodes : colours)
    parallel_for(count_of(nodes), 128, [&](int i) { moves[nodes[i]] = smooth_node(domain, mesh, nodes[i]); });
  std::ranges::fill(active, 0);
  for (int node = 0; node < count_of(active); ++node) {
    if (moves[node] > 0.01) active[node] = 1;
    if (moves[node] < 0.04) continue;
    for (const int tet : mesh.star_of(node)) {
      for (const int corner : mesh.tets()[tet].corners) active[corner] = 1;
    }
  }
}

}  // namespace tetfem::detail
