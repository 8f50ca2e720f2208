#include "report/patch.hpp"

#include <cmath>

#include "mesh/edge_nodes.hpp"
#include "mesh/geometry.hpp"
#include "solver/api/access.hpp"
#include "solver/model/constraints.hpp"
#include "solver/skin/drawing.hpp"

namespace tetfem::detail {
namespace {

using Zone = std::array<std::int32_t, 2>;

// Per tetrahedron of the input. Where regions overlap, the smallest has it.
std::vector<Zone> zones_of_tets(const ModelData& model, std::span<const Group> regions) {
  std::vector<Zone> zones(model.input_tets);
  for (int region = 0; region < count_of(regions); ++region) {
    for (const int tet : regions[region].members) {
      int& own = zones[tet][0];
      if (own == 0 || regions[region].members.size() < regions[own - 1].members.size()) own = region + 1;
    }
  }
  const MaterialSet& materials = model.materials;
  if (model.setup.materials.size() > most_drawn_regions) return zones;
  for (int tet = 0; tet < count_of(materials.zone_of_tet); ++tet)
    zones[model.original_tet[tet]][1] = materials.material_of_zone[materials.zone_of_tet[tet]];
  return zones;
}

double largest_strain(const SymmetricTensor& e) {
  const auto [mean, radius, shape] = spread_of(Symmetric3<double>{e[0], e[1], e[2], e[3], e[5], e[4]});
  return mean + 2 * radius * std::cos(std::acos(std::clamp(determinant(full(shape)) / 2, -1.0, 1.0)) / 3);
}

const ElementResult& stress_at(const Stresses& stresses, int node, int material) {
  if (stresses.materials.empty() || stresses.materials.size() > most_drawn_regions) return stresses.nodes[node];
  const MaterialStresses& own = stresses.materials[material];
  const auto found = std::ranges::lower_bound(own.nodes, node);
  return found != own.nodes.end() && *found == node ? own.values[found - own.nodes.begin()] : stresses.nodes[node];
}

template <class... Values>
DrawnValues as_floats(Values... values) {
  return {static_cast<float>(values)...};
}

}  // namespace

PatchSource::PatchSource(const Model& model, std::span<const Group> regions)
    : regions_(regions),
      input_tets_(Access::data(model).input_tets),
      parents_(Access::data(model).original_tet),
      is_cut_(false) {
  TetMesh room;
  build(model, given_mesh(Access::data(model), room));
}

PatchSource::PatchSource(const Model& model, std::span<const Group> regions, const CutShape& shape)
    : regions_(regions), input_tets_(Access::data(model).input_tets), parents_(shape.parents), is_cut_(true) {
  build(model, shape.mesh);
}

void PatchSource::build(const Model& model, const TetMesh& mesh) {
  if (regions_.size() > most_drawn_regions) regions_ = {};
  const std::vector<Zone> zones = zones_of_tets(Access::data(model), regions_);
  TetMesh parted{{}, mesh.tets, mesh.edge_nodes};
  std::vector<std::pair<int, Zone>> sources;
  std::vector<std::vector<int>> copies(mesh.nodes.size());
  for (int tet = 0; tet < count_of(mesh.tets); ++tet) {
    const Zone& zone = zones[parents_[tet]];
    for (int place = 0; place < nodes_per_tet(mesh); ++place) {
      int& node = place < 4 ? parted.tets[tet][place] : parted.edge_nodes[tet][place - 4];
      auto copy = std::ranges::find(copies[node], zone, [&](int vertex) { return sources[vertex].second; });
      if (copy == copies[node].end()) {
        copy = copies[node].insert(copy, count_of(sources));
        sources.emplace_back(node, zone);
        parted.nodes.push_back(mesh.nodes[node]);
      }
      node = *copy;
    }
  }
  auto [surface, order] = boundary_of(parted);
  patch_.faces = std::move(surface.triangles);
  patch_.face_vertices = count_of(order);
  const std::vector<bool> is_on_face = mask_of(order, sources.size());
  for (int copy = 0; copy < count_of(sources); ++copy) {
    if (!is_on_face[copy]) order.push_back(copy);
  }
  const std::vector<bool> supported = supported_nodes(Access::data(model));
  const std::vector<bool> is_corner = used_nodes(parted);
  std::vector<int> vertex_of(order.size());
  for (const int copy : order) {
    const auto& [node, zone] = sources[copy];
    vertex_of[copy] = count_of(patch_.nodes);
    patch_.nodes.push_back(node);
    patch_.zones.push_back(zone);
    patch_.rest.push_back(parted.nodes[copy]);
    patch_.flags.push_back((node < count_of(supported) && supported[node] ? Patch::held : 0) |
                           (is_corner[copy] ? 0 : Patch::mid_side));
  }
  patch_.nodes_per_tet = nodes_per_tet(mesh);
  for (int tet = 0; tet < count_of(parted.tets); ++tet) {
    for (const int copy : nodes_of(parted, tet)) patch_.tets.push_back(vertex_of[copy]);
  }
}

PatchFrame PatchSource::frame_of(const CutShape& fields) const {
  const Stresses& stresses = fields.stresses;
  std::vector<std::array<double, 2>> errors(patch_.nodes.size());  // a sum and a count
  for (std::size_t use = 0; use < patch_.tets.size() && !stresses.element_errors.empty(); ++use) {
    const std::size_t tet = use / patch_.nodes_per_tet;
    errors[patch_.tets[use]][0] += stresses.element_errors[is_cut_ ? tet : parents_[tet]];
    errors[patch_.tets[use]][1] += 1;
  }
  PatchFrame frame{0, {}, {}};
  for (int vertex = 0; vertex < count_of(patch_.nodes); ++vertex) {
    const int node = patch_.nodes[vertex];
    const auto [x, y, z] = fields.displacements[node];
    const ElementResult& at = stress_at(stresses, node, patch_.zones[vertex][1]);
    frame.per_vertex.push_back(as_floats(
        x, y, z, length_of(vec_of(fields.velocities[node])), at.von_mises, at.pressure, at.volume_ratio,
        largest_strain(at.strain), node < count_of(stresses.contact_pressures) ? stresses.contact_pressures[node] : 0,
        errors[vertex][0] / std::max(errors[vertex][1], 1.0)));
  }
  frame.peaks = peaks_of(frame.per_vertex);
  frame.has_interior = true;
  return frame;
}

std::vector<Vector> PatchSource::peaks_of(std::span<const DrawnValues> values) const {
  const auto raise = [](Vector& peak, const Vector& other) {
    for (int i = 0; i < 3; ++i) peak[i] = std::max(peak[i], other[i]);
  };
  std::vector<Vector> of_vertices;
  for (const auto& [x, y, z, speed, von_mises, pressure, ratio, strain, contact, error] : values)
    of_vertices.push_back({std::hypot(x, y, z), von_mises, strain});
  std::vector<Vector> of_tets(input_tets_);
  for (std::size_t use = 0; use < patch_.tets.size(); ++use)
    raise(of_tets[parents_[use / patch_.nodes_per_tet]], of_vertices[patch_.tets[use]]);
  std::vector<Vector> peaks(regions_.size() + 1);
  for (std::size_t region = 0; region < regions_.size(); ++region) {
    for (const int tet : regions_[region].members) raise(peaks[region], of_tets[tet]);
  }
  for (const Vector& own : of_vertices) raise(peaks.back(), own);
  return peaks;
}

CutShape read_drawn_fields(Simulation& simulation) {
  if (simulation.is_cut()) return simulation.read_cut_shape();
  CutShape fields;
  fields.displacements.resize(simulation.model().nodes().size());
  fields.velocities.resize(fields.displacements.size());
  simulation.read_displacements(fields.displacements);
  simulation.read_velocities(fields.velocities);
  fields.stresses = simulation.recover_stresses();
  return fields;
}

}  // namespace tetfem::detail
