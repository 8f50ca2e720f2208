#include "meshing/fidelity.hpp"

#include <fmt/core.h>

#include "mesh/parallel.hpp"
#include "meshing/distortion.hpp"

namespace tetfem::detail {
namespace {

// In mesh sizes.
constexpr double thin_wall = 0.28;   // any thinner, and no tetrahedra with good angles fit
constexpr double narrow_gap = 0.06;  // any narrower, and it may close
constexpr double far_off = 0.3;

// Of the solid or the gap behind or ahead of a sample, up to `thin_wall`, where its other side is parallel.
double thickness_at(const Domain& domain, const SurfacePoint& sample) {
  double thickness = thin_wall;
  for (const int side : {0, 1}) {
    const double reach = sample.regions[side] == 0 ? narrow_gap : thin_wall;
    const Vec way = side == 0 ? -sample.normal : sample.normal;
    domain.surface().for_each_crossing(sample.position, way, reach, [&](int facet, double t) {
      if (t > 2e-3 && std::abs(dot(way, domain.normal_of(facet))) > 0.965 &&
          domain.surface_point(sample.position + t * way, facet))
        thickness = std::min(thickness, t);
    });
  }
  return thickness;
}

}  // namespace

std::vector<std::string> fidelity_warnings(const Domain& domain, const WorkingMesh& mesh,
                                           std::span<const InterfaceFace> faces, std::span<const SurfacePoint> samples,
                                           double size) {
  std::vector<Facet> facets;
  for (const InterfaceFace& face : faces) facets.push_back(mesh.facet_of(face.corners));
  const TriangleTree meshed(std::move(facets));
  std::vector<double> thicknesses(samples.size());
  std::vector<double> gaps(samples.size() + faces.size());  // from the true surface to the mesh's, and then back
  const auto point_of = [&](std::size_t i) {
    return i < samples.size() ? samples[i].position : meshed.facets()[i - samples.size()].at({0, 1.0 / 3, 1.0 / 3});
  };
  parallel_for(count_of(gaps), 1024, [&](int i) {
    const bool is_sample = i < count_of(samples);
    if (is_sample) thicknesses[i] = thickness_at(domain, samples[i]);
    gaps[i] = (is_sample ? meshed : domain.surface()).nearest(point_of(i), endless)->distance;
  });
  const auto place = [&](const Vec& point) {
    const auto [x, y, z] = domain.in_metres(point);
    return fmt::format("({:.4g}, {:.4g}, {:.4g}) m", x, y, z);
  };
  std::vector<std::string> warnings;
  std::vector<int> thin;
  for (int i = 0; i < count_of(samples); ++i) {
    if (thicknesses[i] < thin_wall) thin.push_back(i);
  }
  if (thin.size() >= 3) {
    std::ranges::stable_sort(thin, {}, [&](int i) { return thicknesses[i]; });
    const int median = thin[thin.size() / 2];  // the thinnest is often where a wall runs out
    warnings.push_back(fmt::format(
        "{:.2g}% of the surface bounds features that are too thin for a mesh_size of {:g} m, and that the mesh may "
        "have thickened or lost. A typical one has {:.2g} m, at {}. Give a smaller mesh_size",
        100.0 * count_of(thin) / count_of(samples), size, thicknesses[median] * size, place(point_of(median))));
  }
  if (const auto widest = std::ranges::max_element(gaps); *widest > far_off) {
    warnings.push_back(
        fmt::format("a feature at {} is too thin or too small for a mesh_size of {:g} m: the mesh misses the surface "
                    "there by {:.2g} m. Give a smaller mesh_size if it matters",
                    place(point_of(widest - gaps.begin())), size, *widest * size));
  }
  return warnings;
}

}  // namespace tetfem::detail
