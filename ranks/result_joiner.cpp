#include "ranks/result_joiner.hpp"

#include "io/read_result.hpp"
#include "solver/stresses/nodal_results.hpp"

namespace tetfem::detail {

void ResultJoiner::add(const Result& part, const Subset& nodes, const Subset& tets) {
  whole_.precision = part.precision;
  nodes.paste(part.displacements, whole_.displacements);
  nodes.paste(part.velocities, whole_.velocities);
  tets.paste(part.elements, whole_.elements);
  if (!part.mesh.nodes.empty()) add_cells(part.mesh, nodes, tets);
  add_stresses(part.stresses, nodes, tets);
}

void ResultJoiner::add_cells(TetMesh part, const Subset& nodes, const Subset& tets) {
  if (whole_.mesh.nodes.empty()) whole_.mesh = unsimulated_cells(input_.mesh);
  const auto renumber = [&](auto& cells) {
    for (auto& cell : cells) std::ranges::transform(cell, cell.begin(), [&](int node) { return nodes.members[node]; });
  };
  renumber(part.tets);
  renumber(part.edge_nodes);
  nodes.paste(part.nodes, whole_.mesh.nodes);
  tets.paste(part.tets, whole_.mesh.tets);
  tets.paste(part.edge_nodes, whole_.mesh.edge_nodes);
}

// Where materials meet on the partition interface, each part has just those of its own tetrahedra.
void ResultJoiner::add_stresses(const Stresses& part, const Subset& nodes, const Subset& tets) {
  Stresses& whole = whole_.stresses;
  whole.probes = part.probes;
  whole.error_estimate = part.error_estimate;
  whole.too_stiff = part.too_stiff;
  tets.paste(part.peak_von_mises, whole.peak_von_mises);
  tets.paste(part.element_errors, whole.element_errors);
  nodes.paste(part.contact_pressures, whole.contact_pressures);
  if (!part.nodes.empty()) whole.nodes.resize(nodes.whole_count);
  for (std::size_t node = 0; node < part.nodes.size(); ++node) {
    ElementResult& shown = whole.nodes[nodes.members[node]];
    if (!(part.nodes[node].von_mises < shown.von_mises)) shown = part.nodes[node];
  }
  whole.materials.resize(part.materials.size());
  of_materials_.resize(part.materials.size());
  for (std::size_t index = 0; index < part.materials.size(); ++index) {
    const auto& [name, members, values] = part.materials[index];
    whole.materials[index].name = name;
    for (std::size_t i = 0; i < members.size(); ++i)
      of_materials_[index].emplace_back(nodes.members[members[i]], values[i]);
  }
}

Result ResultJoiner::finish(std::span<const MergedNode> merged) && {
  for (std::size_t index = 0; index < of_materials_.size(); ++index)
    keep_highest(std::move(of_materials_[index]), whole_.stresses.materials[index]);
  copy_to_merged(merged, std::span(whole_.displacements));
  copy_to_merged(merged, std::span(whole_.velocities));
  copy_to_merged(merged, std::span(whole_.stresses.nodes));
  copy_to_merged(merged, std::span(whole_.stresses.contact_pressures));
  interpolate_midside_nodes(input_, merged, whole_);
  return std::move(whole_);
}

}  // namespace tetfem::detail
