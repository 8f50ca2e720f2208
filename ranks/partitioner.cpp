#include "ranks/partitioner.hpp"

#include <cstring>
#include <map>
#include <numeric>

#include "io/pieces.hpp"
#include "io/result_arrays.hpp"
#include "mesh/ordering.hpp"
#include "solver/schema/schema.hpp"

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

// What the items list for single nodes and tetrahedra has done its work, and is left out.
template <class T>
void drop_mesh_lists(T& value) {
  if constexpr (std::same_as<T, std::vector<std::int32_t>> || std::same_as<T, std::vector<FaceNodes>> ||
                std::same_as<T, std::vector<double>> || std::same_as<T, std::vector<Vector>> ||
                std::same_as<T, std::vector<std::vector<Vector>>>) {
    value = T();
  } else if constexpr (HasSchema<T>) {
    for_each_field(value, [](const Key& /*key*/, auto& member) { drop_mesh_lists(member); });
  } else if constexpr (RecordList<T>) {
    for (auto& item : value) drop_mesh_lists(item);
  }
}

// The nodes of one row.
std::vector<std::int32_t> nodes_of_row(const Table& table, std::size_t row) {
  std::vector<std::int32_t> nodes(table.arity);
  std::memcpy(nodes.data(), &table.bytes[row * table.row_bytes], std::span(nodes).size_bytes());
  return nodes;
}

MaterialSet cut_materials(const MaterialSet& whole, const Subset& tets) {
  const MaterialArrays& arrays = whole.arrays;
  return {
      {arrays.entries, arrays.terms, tets.cut(arrays.entry_of_unit), tets.cut(arrays.scales), tets.cut(arrays.fibres)},
      whole.parameters,
      count_of(tets.members),
      whole.points,
      whole.history_terms,
      whole.channels,
      whole.uniform,
      whole.own_volume_strains,
      tets.cut(whole.zone_of_tet),
      whole.material_of_zone};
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
      setup_(whole.setup),
      tets_(without_empty_rows(group_by_key(split_tets(whole.mesh, whole.report.bounds, most_parts), most_parts))) {
  std::vector<std::int32_t> last_part(whole.mesh.nodes.size(), absent);
  for (int part = 0; part < count(); ++part) {
    for (const int tet : tets_[part]) {
      for (const int node : nodes_of(whole.mesh, tet)) {
        if (std::exchange(last_part[node], part) != part) nodes_.items.push_back(node);
      }
    }
    std::sort(nodes_.items.begin() + nodes_.offsets.back(), nodes_.items.end());
    nodes_.close_row();
  }
  parts_of_node_ = transpose(nodes_, count_of(whole.mesh.nodes));

  for (const auto& [name, table] : whole.conditions.tables.by_name) {
    if (table.arity > 0) rows_[name] = deal_rows(table);
  }
  drop_mesh_lists(setup_);
}

// See `Table`.
Csr Partitioner::deal_rows(const Table& table) const {
  Csr parts_of_row;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::vector<std::int32_t> nodes = nodes_of_row(table, row);
    if (table.arity == 1) {
      std::ranges::copy(parts_of_node_[nodes[0]], std::back_inserter(parts_of_row.items));
    } else {
      parts_of_row.items.push_back(first_part_with(nodes));
    }
    parts_of_row.close_row();
  }
  return transpose(parts_of_row, count());
}

// For the nodes of a tetrahedron or of one of its faces, there is one.
int Partitioner::first_part_with(std::span<const std::int32_t> nodes) const {
  const std::span parts = parts_of_node_[nodes.front()];
  const auto found = std::ranges::find_if(parts, [&](int part) {
    return std::ranges::all_of(nodes, [&](int node) { return std::ranges::binary_search(parts_of_node_[node], part); });
  });
  assert_that(found != parts.end(), "the nodes of a row lie in one tetrahedron");
  return *found;
}

Numbering Partitioner::numbering(int part) const {
  Numbering found{
      subset_of(nodes_[part], whole_.mesh.nodes.size()), subset_of(tets_[part], whole_.mesh.tets.size()), {}};
  for (const auto& [name, rows] : rows_) found.tables[name] = subset_of(rows[part], whole_.item_count(name));
  for (const StateField& field : whole_.conditions.fields) {  // every rank has all rows of a table with no nodes
    if (!whole_.conditions.tables.by_name.contains(field.domain) || rows_.contains(field.domain)) continue;
    Subset& all = found.tables[field.domain];
    all.members.resize(all.whole_count = whole_.item_count(field.domain));
    std::iota(all.members.begin(), all.members.end(), 0);
  }
  return found;
}

ModelData Partitioner::model(int part, const Numbering& numbering) const {
  const auto& [nodes, tets, tables] = numbering;
  std::vector<std::int32_t> number(nodes.whole_count, absent);
  for (int node = 0; node < count_of(nodes.members); ++node) number[nodes.members[node]] = node;

  ModelData cut{.mesh = {nodes.cut(whole_.mesh.nodes), tets.cut(whole_.mesh.tets), tets.cut(whole_.mesh.edge_nodes)},
                .setup = setup_,
                .report = whole_.report,
                .time_step = whole_.time_step,
                .longest_step = whole_.longest_step,
                .least_height = whole_.least_height,
                .warnings = whole_.warnings,
                .input_tets = count_of(tets.members),
                .original_tet = std::vector<std::int32_t>(tets.members.size()),
                .merged_nodes = {},
                .added_edges = {},
                .on_corners = {},
                .materials = cut_materials(whole_.materials, tets),
                .masses = nodes.cut(whole_.masses),
                .gravity_masses = nodes.cut(whole_.gravity_masses),
                .inertias = nodes.cut(whole_.inertias),
                .compliances = nodes.cut(whole_.compliances),
                .volume_factors = nodes.cut(whole_.volume_factors),
                .conditions = cut_conditions(numbering, number),
                .probes = {},
                .watched = present(whole_.watched, number),
                .pivots = whole_.pivots,
                .part = links(part, numbering)};
  std::iota(cut.original_tet.begin(), cut.original_tet.end(), 0);
  for (Tet& tet : cut.mesh.tets) renumber(tet, number);
  for (EdgeNodes& edges : cut.mesh.edge_nodes) renumber(edges, number);
  cut.setup.initial_velocities = nodes.cut(whole_.setup.initial_velocities);
  for (const PlacedProbe& probe : whole_.probes) {  // each goes to the part that has its tetrahedron
    PlacedProbe& own = cut.probes.emplace_back();
    const auto tet = std::ranges::lower_bound(tets.members, probe.tet);
    if (tet == tets.members.end() || *tet != probe.tet) continue;
    own = probe;
    own.tet = static_cast<int>(tet - tets.members.begin());
    renumber(own.place.nodes, number);
  }
  return cut;
}

Conditions Partitioner::cut_conditions(const Numbering& numbering, const std::vector<std::int32_t>& number) const {
  Conditions cut = whole_.conditions;
  cut.stiffnesses = numbering.nodes.cut(cut.stiffnesses);
  for (const auto& [name, rows] : numbering.tables) {
    Table& table = cut.tables.by_name.at(name);
    if (table.arity == 0) continue;
    table.bytes = rows.cut(table.bytes, table.row_bytes);
    for (std::size_t row = 0; row < table.rows(); ++row) {
      std::vector<std::int32_t> nodes = nodes_of_row(table, row);
      renumber(nodes, number);
      std::memcpy(&table.bytes[row * table.row_bytes], nodes.data(), std::span(nodes).size_bytes());
    }
  }
  return cut;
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

MeshFile Partitioner::piece(const MeshFile& whole, const ModelData& part, const Numbering& numbering) const {
  MeshFile piece{part.mesh};
  std::vector<DataArray> point_arrays = whole.point_arrays;
  for (DataArray& array : point_arrays)
    array = with_added_nodes(std::move(array), whole.mesh.nodes.size(), whole_.mesh);
  cut_arrays(point_arrays, numbering.nodes, node_index_name, piece.point_arrays);
  cut_arrays(whole.cell_arrays, {part.part.input_tet, whole.mesh.tets.size()}, element_index_name, piece.cell_arrays);
  for (const Group& region : whole.regions) {
    Group& own = piece.regions.emplace_back(Group{region.tag, region.name});
    for (int tet = 0; tet < count_of(part.part.input_tet); ++tet) {
      if (std::ranges::binary_search(region.members, part.part.input_tet[tet])) own.members.push_back(tet);
    }
  }
  return piece;
}

}  // namespace tetfem::detail
