#include "meshing/sampling.hpp"

#include <random>

#include "mesh/parallel.hpp"

namespace tetfem::detail {
namespace {

// In units of the mesh size.
constexpr double lattice_cell = 1.08;  // of a body-centred cubic lattice whose mean edge is 1
constexpr double disc_radius = 0.76;   // random discs pack so loosely that relaxing them gives edges of 1
constexpr double least_depth = 0.5;

struct Candidate {
  Vec position;
  int facet;
};

// Spread by area, in a random order.
std::vector<Candidate> candidates_on(const TriangleTree& surface) {
  constexpr double per_area = 14;
  std::mt19937 random(1);
  const auto share = [&] { return static_cast<double>(random()) / 0x1p32; };
  std::vector<Candidate> candidates;
  double due = 0.5;
  for (int index = 0; index < count_of(surface.facets()); ++index) {
    const Facet& facet = surface.facets()[index];
    due += per_area * length_of(area_vector(facet));
    while (due >= 1) {
      due -= 1;
      const double out = std::sqrt(share());
      const double across = share();
      candidates.push_back({facet.at({0, out * across, out * (1 - across)}), index});
      std::swap(candidates.back(), candidates[random() % candidates.size()]);
    }
  }
  return candidates;
}

// Poisson discs. Two sheets that are near each other are sampled each on its own.
std::vector<SurfacePoint> sample_surface(const Domain& domain, const CreasePoints& crease_nodes,
                                         const CreasePoints& middles) {
  std::vector<SurfacePoint> samples;
  std::vector<int> facets;
  PointGrid grid(2);
  for (const auto& [position, facet] : candidates_on(domain.surface())) {
    const auto is_crowded = [&, at = position](auto is_rival) {
      return grid.any_near(at, disc_radius, [&](int other) {
        return square_of(samples[other].position - at) < disc_radius * disc_radius && is_rival(other);
      });
    };
    // This spares most candidates the rays that find their regions.
    const auto is_on_same_shell = [&, own = facet](int other) {
      return domain.shells_of_facet(facets[other]) == domain.shells_of_facet(own) &&
             dot(domain.normal_of(facets[other]), domain.normal_of(own)) > 0.5;
    };
    if (is_crowded(is_on_same_shell) || crease_nodes.surely_crowd(position, disc_radius) ||
        middles.surely_crowd(position, 0.55))
      continue;
    const std::optional<SurfacePoint> point = domain.surface_point(position, facet);
    if (!point || is_crowded([&](int other) { return point->is_on_sheet_of(samples[other]); })) continue;
    if (!crease_nodes.beside(*point, disc_radius).empty() || !middles.beside(*point, 0.55).empty()) continue;
    grid.add(position, count_of(samples));
    samples.push_back(*point);
    facets.push_back(facet);
  }
  return samples;
}

// The samples push each other apart, along the surface.
void relax(const Domain& domain, const CreasePoints& crease_nodes, const CreasePoints& middles,
           std::vector<SurfacePoint>& samples) {
  constexpr double reach = 1.25;
  for (int round = 0; round < 12; ++round) {
    const std::vector<SurfacePoint> before = samples;
    PointSet others;
    for (const SurfacePoint& sample : before) others.add(sample.position);
    parallel_for(count_of(samples), 256, [&](int index) {
      const SurfacePoint& own = before[index];
      Vec push{};
      const auto add_push = [&](const Vec& from, double range) {
        const double apart = distance_between(own.position, from);
        if (apart > 0) push = push + (0.35 * (range - apart) / apart) * (own.position - from);
      };
      others.for_each_near(own.position, reach, [&](int other) {
        if (own.is_on_sheet_of(before[other])) add_push(before[other].position, reach);
      });
      for (const Vec& node : crease_nodes.beside(own, reach)) add_push(node, reach);
      for (const Vec& middle : middles.beside(own, 0.8)) add_push(middle, 0.8);
      push = push - dot(push, own.normal) * own.normal;
      const auto foot = domain.surface().nearest(own.position + push, length_of(push));
      if (!foot || !middles.beside({foot->point, own.normal, own.regions}, 0.5).empty()) return;
      const Vec normal = domain.normal_of(foot->facet);
      const double turn = dot(normal, own.normal);
      if (std::abs(turn) > 0.7) samples[index] = {foot->point, turn > 0 ? normal : -normal, own.regions};
    });
  }
}

// Along a row of the lattice, the region can only change near the surface.
void sample_row(const Domain& domain, const PointSet& boundary, Vec point, std::vector<std::pair<Vec, int>>& row) {
  constexpr double far = 8;
  for (int region = -1; point.x < domain.extent().x;) {
    const auto foot = domain.surface().nearest(point, region > 0 ? lattice_cell : far);
    const double depth = foot ? foot->distance : (region > 0 ? lattice_cell : far);
    const bool is_deep = depth > 0.51 * lattice_cell;
    if (region < 0 || !is_deep) region = domain.region_at(point);
    const bool is_clear = depth >= least_depth || (region != 0 && !domain.surface_point(foot->point, foot->facet));
    if (region != 0 && is_clear && (depth > 1 || !boundary.has_near(point, 0.62))) row.emplace_back(point, region);
    point.x += lattice_cell * (region == 0 ? std::max(std::floor(depth / lattice_cell - 0.5), 1.0) : 1);
    if (!is_deep) region = -1;
  }
}

void sample_inside(const Domain& domain, const PointSet& boundary, Samples& samples) {
  const auto count = [](double extent) { return static_cast<int>(extent / lattice_cell) + 1; };
  // Centred, so that a symmetric body gets much the same mesh on both sides.
  const auto first = [&](double extent) { return (extent - lattice_cell * count(extent)) / 2; };
  const Vec& extent = domain.extent();
  const int across = count(extent.y) + 1;
  std::vector<std::vector<std::pair<Vec, int>>> layers(2 * count(extent.z) + 1);
  parallel_for(count_of(layers), 1, [&](int layer) {
    const double shift = layer % 2 * 0.5;
    for (int row = 0; row < across; ++row) {
      const Vec start =
          Vec{first(extent.x), first(extent.y), first(extent.z)} + lattice_cell * Vec{shift, row + shift, 0.5 * layer};
      sample_row(domain, boundary, start, layers[layer]);
    }
  });
  for (const auto& layer : layers) {
    for (const auto& [point, region] : layer) {
      samples.off_surface.push_back(point);
      samples.regions.push_back(region);
    }
  }
}

// Without these, long flat tetrahedra would lie along the surface wherever it is not convex.
void sample_outside(const Domain& domain, Samples& samples) {
  for (const auto& [position, normal, regions] : samples.on_surface) {
    const Vec point = position - outside_distance * normal;
    if (regions[0] != 0 || domain.distance_to_surface(point, 0.7) < 0.7 || domain.region_at(point) != 0) continue;
    samples.off_surface.push_back(point);
    samples.regions.push_back(0);
  }
}

}  // namespace

Samples sample_domain(const Domain& domain) {
  Samples samples;
  PointSet boundary = sample_creases(domain, samples.crease_middles);
  PointSet halfway;
  for (const auto& entry : samples.crease_middles) halfway.add(entry.second);
  const CreasePoints nodes(domain, boundary);
  const CreasePoints middles(domain, std::move(halfway));
  samples.on_creases = nodes.points();
  samples.on_surface = sample_surface(domain, nodes, middles);
  relax(domain, nodes, middles, samples.on_surface);
  for (const SurfacePoint& sample : samples.on_surface) boundary.add(sample.position);
  sample_inside(domain, boundary, samples);
  sample_outside(domain, samples);
  return samples;
}

}  // namespace tetfem::detail
