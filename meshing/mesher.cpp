#include <fmt/core.h>

#include <set>

#include "mesh/disjoint_sets.hpp"
#include "meshing/conforming.hpp"
#include "meshing/creases.hpp"
#include "meshing/curving.hpp"
#include "meshing/distortion.hpp"
#include "meshing/fidelity.hpp"
#include "meshing/improvement.hpp"
#include "meshing/label_surfaces.hpp"
#include "meshing/mesh_size.hpp"
#include "meshing/specks.hpp"
#include "solver/common/text.hpp"
#include "solver/model/quadratic_mesh.hpp"
#include "tetfem/error.hpp"

namespace tetfem {
namespace detail {
namespace {

// Returns each node's new number, or -1.
std::vector<int> add_tets(const Domain& domain, const WorkingMesh& mesh, MeshFile& file) {
  std::vector<int> numbers(mesh.nodes.size(), -1);
  std::map<int, std::vector<std::int32_t>> members;
  DataArray tags{"region", 1, {}, true};
  for (auto [corners, region] : mesh.tets()) {
    if (region == 0) continue;
    for (int& node : corners) {
      if (numbers[node] < 0) {
        numbers[node] = count_of(file.mesh.nodes);
        file.mesh.nodes.push_back(array_of(domain.in_metres(mesh.nodes[node].position)));
      }
      node = numbers[node];
    }
    members[region].push_back(count_of(file.mesh.tets));
    tags.values.push_back(region);
    file.mesh.tets.push_back(corners);
  }
  for (auto& [region, tets] : members) file.regions.push_back({.tag = region, .members = std::move(tets)});
  file.cell_arrays.push_back(std::move(tags));
  return numbers;
}

void add_edge_nodes(const Domain& domain, const std::map<NodePair, Vec>& middles, const std::vector<int>& numbers,
                    MeshFile& file) {
  const int first = count_of(file.mesh.nodes);
  const std::vector<NodePair> edges = complete_edges(file.mesh).added;
  for (int edge = 0; edge < count_of(edges); ++edge) file.midside_nodes.push_back({first + edge, edges[edge]});
  for (const auto& [ends, middle] : middles) {
    const auto [low, high] = std::minmax(numbers[ends[0]], numbers[ends[1]]);
    const auto edge = std::ranges::lower_bound(edges, NodePair{low, high}) - edges.begin();
    file.mesh.nodes[first + edge] = array_of(domain.in_metres(middle));
  }
  if (const int folded = count_of(straighten(file.mesh)); folded > 0)
    file.notes.push_back(
        fmt::format("curved less than the surface, so as not to fold over: {}", counted(folded, "element")));
}

// A ball that is under two sizes across loses much of its volume, and its stresses mean little.
void warn_of_small_regions(const Shells& shells, double size, MeshFile& file) {
  constexpr double least_cubes = 4;  // of the size
  std::map<int, double> volumes;
  for (const Shell& shell : shells.shells) volumes[shell.region] += shell.volume;
  volumes.erase(0);
  std::vector<int> lost;
  std::vector<int> small;
  double least = endless;
  for (const auto& [tag, volume] : volumes) {
    if (std::ranges::count(file.regions, tag, &Group::tag) == 0) {
      lost.push_back(tag);
    } else if (volumes.size() > 1 && volume < least_cubes * size * size * size) {
      small.push_back(tag);
      least = std::min(least, volume);
    }
  }
  const auto listed = [](const auto& tags) { return short_list(tags, [](int tag) { return std::to_string(tag); }); };
  if (!lost.empty()) {
    file.warnings.push_back(
        fmt::format("these regions have no elements, since they are too thin or too small for a mesh_size of {:g} m, "
                    "or lie within smaller ones: {}",
                    size, listed(lost)));
  }
  if (small.empty()) return;
  file.warnings.push_back(
      fmt::format("these regions are too small for a mesh_size of {:g} m, so their volumes and stresses may be far "
                  "off: {}. They need about {:.2g} m",
                  size, listed(small), std::cbrt(least / (2 * least_cubes))));
}

// Each body has a surface of its own, or several.
void warn_of_broken_bodies(const Shells& shells, int pieces, double size, MeshFile& file) {
  DisjointSets surfaces(shells.vertices.size());
  for (const auto [a, b, c] : shells.triangles) {
    surfaces.join(a, b);
    surfaces.join(a, c);
  }
  std::set<int> roots;
  for (const Triangle& triangle : shells.triangles) roots.insert(surfaces.root_of(triangle[0]));
  if (pieces <= count_of(roots)) return;
  file.warnings.push_back(fmt::format(
      "the mesh has come apart into {} pieces, where a joint is too thin for a mesh_size of {:g} m", pieces, size));
}

void tell_of_quality(double size, bool is_chosen, MeshFile& file) {
  const MeshQuality quality = measure_quality(file.mesh);
  file.notes.push_back(
      fmt::format("meshed at {}mesh_size of {:g} m, with dihedral angles from {:.0f} to {:.0f} degrees",
                  is_chosen ? "an automatic " : "a ", size, quality.least_dihedral, quality.greatest_dihedral));
  if (quality.least_dihedral > 15 && quality.greatest_dihedral < 160) return;
  file.warnings.push_back(fmt::format(
      "features that are too thin for a mesh_size of {:g} m have left dihedral angles from {:.1f} to {:.1f} degrees",
      size, quality.least_dihedral, quality.greatest_dihedral));
}

MeshFile mesh_shells(Shells shells, double size, const MeshingOptions& options) {
  Box bounds = empty_box;
  for (const Triangle& triangle : shells.triangles) {
    for (const int vertex : triangle)
      extend(bounds, {array_of(shells.vertices[vertex]), array_of(shells.vertices[vertex])});
  }
  check_size(bounds, size);
  const Domain domain(shells, bounds, size);
  Samples samples = sample_domain(domain);
  const std::vector<SurfacePoint> on_surface = samples.on_surface;
  WorkingMesh mesh = conforming_mesh(domain, std::move(samples));
  improve(domain, mesh);
  const int pieces = remove_crumbs(mesh);
  const std::vector<InterfaceFace> faces = mesh.all_interfaces();
  if (faces.empty())
    throw InputError(fmt::format("the shape is too thin for a mesh_size of {:g} m; give a smaller one", size));

  MeshFile file{.mesh{}, .notes = std::move(shells.notes), .warnings = std::move(shells.warnings)};
  for (std::string& warning : fidelity_warnings(domain, mesh, faces, on_surface, size))
    file.warnings.push_back(std::move(warning));
  const std::map<NodePair, Vec> middles = surface_middles(domain, mesh, faces);
  if (!options.quadratic) balance_faces(mesh, faces, middles);
  const std::vector<int> numbers = add_tets(domain, mesh, file);
  tell_of_quality(size, options.size == 0, file);
  warn_of_small_regions(shells, size, file);
  warn_of_broken_bodies(shells, pieces, size, file);
  if (options.quadratic) add_edge_nodes(domain, middles, numbers, file);
  return file;
}

}  // namespace
}  // namespace detail

MeshFile mesh_surfaces(std::span<const TriangleMesh> surfaces, const MeshingOptions& options) {
  detail::Shells shells = detail::shells_of(surfaces);
  const double size = detail::settle_size(shells.shells, options.size);
  shells.creases = detail::sharp_edges(shells, size);
  shells.tips = detail::sharp_tips(shells);
  return detail::mesh_shells(std::move(shells), size, options);
}

MeshFile mesh_labels(const LabelImage& image, const MeshingOptions& options) {
  std::vector<detail::Shell> labels = detail::measure_labels(image);
  const double size = detail::settle_size(labels, options.size);
  detail::CleanedImage cleaned = detail::remove_specks(image, size);
  if (cleaned.image) labels = detail::measure_labels(*cleaned.image);
  detail::Shells shells = detail::shells_of(cleaned.image ? *cleaned.image : image, std::move(labels), size);
  cleaned.image.reset();
  shells.notes = std::move(cleaned.notes);
  shells.warnings = std::move(cleaned.warnings);
  return detail::mesh_shells(std::move(shells), size, options);
}

}  // namespace tetfem
