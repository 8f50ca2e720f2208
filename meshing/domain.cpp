#include "meshing/domain.hpp"

#include "meshing/creases.hpp"

namespace tetfem::detail {
namespace {

std::vector<Facet> scaled_facets(const Shells& shells, const Vec& origin, double size) {
  const auto corner = [&](int vertex) { return (1 / size) * (shells.vertices[vertex] - origin); };
  std::vector<Facet> facets;
  facets.reserve(shells.triangles.size());
  for (const auto [a, b, c] : shells.triangles) facets.push_back({corner(a), corner(b), corner(c)});
  return facets;
}

}  // namespace

Enclosures::Enclosures(const Shells& shells, const Vec& origin, double size)
    : shells_of_facet_(shells.shells_of_triangle), tree_(scaled_facets(shells, origin, size)) {}

// A ray may slip through a crack or meet an edge, so two must agree.
std::vector<int> Enclosures::shells_around(const Vec& point) const {
  const auto by_ray = [&](const Vec& step) {
    std::vector<int> odd;
    tree_.for_each_crossing(point, step, endless, [&](int facet, double /*t*/) {
      for (const int shell : shells_of_facet_[facet]) {
        if (shell >= 0 && std::erase(odd, shell) == 0) odd.push_back(shell);
      }
    });
    std::ranges::sort(odd);
    return odd;
  };
  std::vector<int> first = by_ray({0.9137, 0.3271, 0.2417});
  return first == by_ray({-0.2953, -0.8861, 0.3571}) ? first : by_ray({-0.3313, 0.2707, -0.9043});
}

Domain::Domain(const Shells& shells, const Box& bounds, double size)
    : origin_(vec_of(bounds.low)),
      size_(size),
      extent_((1 / size) * vec_of(sides_of(bounds))),
      shells_(shells.shells),
      enclosures_(shells, origin_, size),
      creases_(chain_creases(shells)) {
  for (Polyline& crease : creases_) {
    for (Vec& point : crease) point = (1 / size) * (point - origin_);
  }
}

int Domain::region_at(const Vec& point) const {
  Shell smallest{0, endless};
  for (const int shell : enclosures_.shells_around(point)) {
    if (shells_[shell].volume < smallest.volume) smallest = shells_[shell];
  }
  return smallest.region;
}

Vec Domain::normal_of(int facet) const {
  const Vec area = area_vector(surface().facets()[facet]);
  return square_of(area) > 0 ? (1 / std::sqrt(square_of(area))) * area : area;
}

std::optional<SurfacePoint> Domain::surface_point(const Vec& position, int facet) const {
  constexpr double aside = 1e-3;  // more than files round by, so that shells which coincide count as one
  const Vec normal = normal_of(facet);
  const int behind = region_at(position - aside * normal);
  const int ahead = region_at(position + aside * normal);
  if (behind == ahead) return std::nullopt;
  return behind < ahead ? SurfacePoint{position, normal, {behind, ahead}}
                        : SurfacePoint{position, -normal, {ahead, behind}};
}

double Domain::distance_to_surface(const Vec& point, double reach) const {
  const auto nearest = surface().nearest(point, reach);
  return nearest ? nearest->distance : reach;
}

}  // namespace tetfem::detail
