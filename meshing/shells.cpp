#include "meshing/shells.hpp"

#include <fmt/core.h>

#include "meshing/domain.hpp"
#include "meshing/surface_repair.hpp"
#include "solver/common/text.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

struct MeasuredShell {
  const std::vector<Triangle>* triangles;
  double signed_volume = 0;
  double area = 0;
};

// From the largest. Those that enclose nothing are left out.
std::vector<MeasuredShell> measure_shells(const RepairedSurface& surface) {
  std::vector<MeasuredShell> shells;
  for (const std::vector<Triangle>& triangles : surface.shells) {
    MeasuredShell shell{&triangles};
    for (const Triangle& triangle : triangles) {
      const Facet facet = surface.facet_of(triangle);
      shell.signed_volume += dot(area_vector(facet), facet.a - surface.vertices[triangles[0][0]]) / 3;
      shell.area += length_of(area_vector(facet));
    }
    if (std::abs(shell.signed_volume) > 1e-7 * std::pow(shell.area, 1.5)) shells.push_back(shell);
  }
  if (shells.empty()) throw InputError("the surface is a sheet, which encloses no volume; give it a thickness");
  std::ranges::stable_sort(shells, std::greater{}, [](const auto& shell) { return std::abs(shell.signed_volume); });
  return shells;
}

// The smallest of the earlier shells that holds all of this one, or -1.
int parent_of(int shell, const std::vector<Triangle>& triangles, const Shells& all, const Enclosures& enclosures) {
  constexpr int trials = 16;
  std::vector<int> votes(shell);
  for (int trial = 0; trial < trials; ++trial) {
    const auto [a, b, c] = triangles[triangles.size() * trial / trials];
    const Vec point = Facet{all.vertices[a], all.vertices[b], all.vertices[c]}.at({0, 0.3, 0.3});
    for (const int other : enclosures.shells_around(point)) {
      if (other < shell) ++votes[other];
    }
  }
  return static_cast<int>(votes.rend() - std::find(votes.rbegin(), votes.rend(), trials)) - 1;
}

// A shell that faces the other way than the outermost one round it is a cavity.
Shells shells_of_one(const TriangleMesh& given) {
  constexpr int most_shells = 10'000;
  RepairedSurface surface = repair_surface(given);
  const std::vector<MeasuredShell> measured = measure_shells(surface);
  if (measured.size() > most_shells)
    throw InputError(fmt::format("the surface has {} shells, and the limit is {}", measured.size(), most_shells));
  Shells all{surface.vertices, {}, {}, {}, {}, {}, std::move(surface.notes), std::move(surface.warnings)};
  for (int shell = 0; shell < count_of(measured); ++shell) {
    all.triangles.insert(all.triangles.end(), measured[shell].triangles->begin(), measured[shell].triangles->end());
    all.shells_of_triangle.resize(all.triangles.size(), {shell, -1});
    all.shells.push_back({1, std::abs(measured[shell].signed_volume), measured[shell].area});
  }
  if (measured.size() == 1) return all;
  const Enclosures enclosures(all, {}, 1);
  std::vector<bool> solid_faces_out;
  int regions = 0;
  int nested = 0;
  for (int shell = 0; shell < count_of(measured); ++shell) {
    const int parent = parent_of(shell, *measured[shell].triangles, all, enclosures);
    const bool faces_out = measured[shell].signed_volume > 0;
    solid_faces_out.push_back(parent < 0 ? faces_out : solid_faces_out[parent]);
    all.shells[shell].region = faces_out == solid_faces_out[shell] ? ++regions : 0;
    if (parent >= 0 && all.shells[parent].region != 0 && all.shells[shell].region != 0) ++nested;
  }
  if (const int cavities = count_of(measured) - regions; cavities > 0)
    all.notes.push_back(fmt::format("facing inwards, and left empty: {}", counted(cavities, "inner shell")));
  if (nested > 0) {
    // Where triangles had to be turned, the way that a shell faces may be chance.
    (surface.has_turned ? all.warnings : all.notes)
        .push_back(fmt::format("facing outwards, and filled: {}. If one is a cavity, leave_out its region",
                               counted(nested, "inner shell")));
  }
  return all;
}

}  // namespace

Shells shells_of(std::span<const TriangleMesh> surfaces) {
  if (surfaces.empty()) throw InputError("there is no surface to mesh");
  if (surfaces.size() == 1) return shells_of_one(surfaces[0]);
  Shells all;
  for (int index = 0; index < count_of(surfaces); ++index) {
    const std::string title = fmt::format("surface {}: ", index + 1);
    Shells one;
    try {
      one = shells_of_one(surfaces[index]);
    } catch (const InputError& error) {
      throw InputError(title + error.what());
    }
    const int first = count_of(all.vertices);
    for (const auto [a, b, c] : one.triangles) all.triangles.push_back({first + a, first + b, first + c});
    for (const auto& sides : one.shells_of_triangle)
      all.shells_of_triangle.push_back({count_of(all.shells) + sides[0], -1});
    for (const Shell& shell : one.shells)
      all.shells.push_back({shell.region == 0 ? 0 : index + 1, shell.volume, shell.area});
    all.vertices.insert(all.vertices.end(), one.vertices.begin(), one.vertices.end());
    for (const std::string& note : one.notes) all.notes.push_back(title + note);
    for (const std::string& warning : one.warnings) all.warnings.push_back(title + warning);
  }
  return all;
}

}  // namespace tetfem::detail
