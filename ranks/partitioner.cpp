#include "ranks/partitioner.hpp"

#include <map>
#include <numeric>

#include "io/pieces.hpp"
#include "mesh/ordering.hpp"

namespace tetfem::detail {
namespace {

constexpr std::int32_t absent = -1;

Csr without_empty_rows(Csr rows) {
  rows.offsets.erase(std::unique(rows.offsets.begin(), rows.offsets.end()), rows.offsets.end());
  return rows;
}

Subset subset_of(std::span<const std::int32_t> members, std::size_t whole_count) {
  return {{members.begin(), members.end()}, whole_count};
}

// Those of the whole's `nodes` that the part has, by its numbers.
std::vector<std::int32_t> present(const std::vector<std::int32_t>& nodes, const std::vector<std::int32_t>& number) {
  std::vector<std::int32_t> kept;
  for (const int node : nodes) {
    if (number[node] != absent) kept.push_back(number[node]);
  }
  return kept;
}

template <class Nodes>
void renumber(Nodes& nodes, const std::vector<std::int32_t>& number) {
  for (std::int32_t& node : nodes) node = number[node];
}

// The lists of nodes and tetrahedra have done their work, and are left out.
Setup cut_setup(const Setup& whole, const Subset& nodes) {
  Setup setup{.element = whole.element,
              .materials = {},
              .gravity = whole.gravity,
              .gravity_curve = whole.gravity_curve,
              .initial_velocities = nodes.cut(whole.initial_velocities),
              .probes = whole.probes,
              .analysis = whole.analysis,
              .tools = whole.tools};
  for (const Material& material : whole.materials) {
    setup.materials.push_back({.model = material.model,
                               .parameters = material.parameters,
                               .density = material.density,
                               .prony = material.prony});
  }
  const auto copy_without_nodes = [](const auto& from, auto& to) {
    to = from;
    for (auto& item : to) item.nodes = std::vector<std::int32_t>();
  };
  copy_without_nodes(whole.supports, setup.supports);
  copy_without_nodes(whole.forces, setup.forces);
  copy_without_nodes(whole.tractions, setup.tractions);
  copy_without_nodes(whole.pressures, setup.pressures);
  return setup;
}

MaterialSet cut_materials(const MaterialSet& whole, const Subset& tets) {
  const MaterialArrays& arrays = whole.arrays;
  return {
      {arrays.entries, arrays.terms, tets.cut(arrays.entry_of_unit), tets.cut(arrays.scales), tets.cut(arrays.fibres)},
      whole.parameters,
      count_of(tets.members),
      whole.history_terms,
      whole.channels,
      whole.uniform,
      whole.own_volume_strains};
}

void cut_arrays(const std::vector<DataArray>& whole, const Subset& items, const char* numbers,
                std::vector<DataArray>& piece) {
  for (const DataArray& array : whole) {
    piece.push_back({array.name, array.components, items.cut(array.values, array.components), array.integer});
    // All pieces must store an array in one type.
    piece.back().integer &= std::ranges::all_of(array.values, [](double x) { return std::abs(x) < 0x1p63; });
  }
  piece.push_back({numbers, 1, {items.members.begin(), items.members.end()}, true});
}

}  // namespace

Partitioner::Partitioner(const ModelData& whole, int most_parts)
    : whole_(whole),
      tets_(without_empty_rows(group_by_key(split_tets(whole.mesh, whole.report.bounds, most_parts), most_parts))) {
  std::vector<std::int32_t> last_part(whole.mesh.nodes.size(), absent);
  for (int part = 0; part < count(); ++part) {
    for (const int tet : tets_[part]) {
      for (const int node : whole.mesh.tets[tet]) {
        if (std::exchange(last_part[node], part) != part) nodes_.items.push_back(node);
      }
    }
    std::sort(nodes_.items.begin() + nodes_.offsets.back(), nodes_.items.end());
    nodes_.close_row();
  }
  parts_of_node_ = transpose(nodes_, count_of(whole.mesh.nodes));

  std::vector<std::int32_t> part_of_face(whole.contact.faces.size());
  std::ranges::transform(whole.contact.faces, part_of_face.begin(),
                         [&](const auto& face) { return first_part_with(face.nodes); });
  faces_ = group_by_key(part_of_face, count());
}

// For the corners of a tetrahedron or of one of its faces, there is one.
int Partitioner::first_part_with(std::span<const std::int32_t> nodes) const {
  return *std::ranges::find_if(parts_of_node_[nodes.front()], [&](int part) {
    return std::ranges::all_of(nodes, [&](int node) { return std::ranges::binary_search(parts_of_node_[node], part); });
  });
}

Numbering Partitioner::numbering(int part) const {
  return {subset_of(nodes_[part], whole_.mesh.nodes.size()), subset_of(tets_[part], whole_.mesh.tets.size()),
          subset_of(faces_[part], whole_.contact.faces.size())};
}

ModelData Partitioner::model(int part, const Numbering& numbering) const {
  const auto& [nodes, tets, faces] = numbering;
  std::vector<std::int32_t> number(nodes.whole_count, absent);
  for (int node = 0; node < count_of(nodes.members); ++node) number[nodes.members[node]] = node;

  ModelData cut{.mesh = {nodes.cut(whole_.mesh.nodes), tets.cut(whole_.mesh.tets)},
                .setup = cut_setup(whole_.setup, nodes),
                .report = whole_.report,
                .time_step = whole_.time_step,
                .longest_step = whole_.longest_step,
                .warnings = whole_.warnings,
                .input_tets = count_of(tets.members),
                .original_tet = std::vector<std::int32_t>(tets.members.size()),
                .materials = cut_materials(whole_.materials, tets),
                .masses = nodes.cut(whole_.masses),
                .inertias = nodes.cut(whole_.inertias),
                .compliances = nodes.cut(whole_.compliances),
                .volume_factors = nodes.cut(whole_.volume_factors),
                .constraint_map = nodes.cut(whole_.constraint_map),
                .loads = {},
                .curves = whole_.curves,
                .contact = {whole_.contact.grids, faces.cut(whole_.contact.faces),
                            present(whole_.contact.nodes, number), nodes.cut(whole_.contact.stiffnesses)},
                .probes = {},
                .watched = present(whole_.watched, number),
                .pivots = whole_.pivots,
                .part = links(part, numbering)};
  std::iota(cut.original_tet.begin(), cut.original_tet.end(), 0);
  for (Tet& tet : cut.mesh.tets) renumber(tet, number);
  for (ContactFace<double>& face : cut.contact.faces) renumber(face.nodes, number);
  cut_conditions(part, number, cut);
  return cut;
}

// Every copy of a node bears the whole of a fixed load. A face under pressure, like a probe, goes to one part.
void Partitioner::cut_conditions(int part, const std::vector<std::int32_t>& number, ModelData& cut) const {
  for (const NodalLoad& whole : whole_.loads) {
    NodalLoad load{whole.value, present(whole.nodes, number), {}, {}};
    for (int i = 0; i < count_of(whole.weights); ++i) {
      if (number[whole.nodes[i]] != absent) load.weights.push_back(whole.weights[i]);
    }
    for (const Triangle& face : whole.follower_faces) {
      if (number[face[0]] != absent && first_part_with(face) == part)
        renumber(load.follower_faces.emplace_back(face), number);
    }
    cut.loads.push_back(std::move(load));
  }
  for (const PlaceInTet& probe : whole_.probes) {
    const bool here = first_part_with(probe.nodes) == part;
    cut.probes.push_back(here ? probe : PlaceInTet{});
    if (here) renumber(cut.probes.back().nodes, number);
  }
}

Part Partitioner::links(int part, const Numbering& numbering) const {
  Part found;
  found.input_tet = numbering.tets.cut(whole_.original_tet);
  std::map<int, std::vector<std::int32_t>> shared;
  for (int node = 0; node < count_of(numbering.nodes.members); ++node) {
    const std::span<const std::int32_t> parts = parts_of_node_[numbering.nodes.members[node]];
    found.ghost.push_back(parts.front() == part ? 0 : 1);
    for (const int other : parts) {
      if (other != part) shared[other].push_back(node);
    }
  }
  for (const auto& [other, nodes] : shared) {
    found.neighbours.push_back(other);
    found.shared.items.insert(found.shared.items.end(), nodes.begin(), nodes.end());
    found.shared.close_row();
  }
  return found;
}

MeshFile cut_piece(const MeshFile& whole, const ModelData& part, const Numbering& numbering) {
  MeshFile piece{part.mesh};
  cut_arrays(whole.point_arrays, numbering.nodes, node_index_name, piece.point_arrays);
  cut_arrays(whole.cell_arrays, {part.part.input_tet, whole.mesh.tets.size()}, element_index_name, piece.cell_arrays);
  return piece;
}

}  // namespace tetfem::detail
