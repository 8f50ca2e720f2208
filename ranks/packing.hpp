#pragma once

// Plain data as bytes, for other ranks of the same program.

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>

#include <sstream>

#include "ranks/partitioner.hpp"
#include "report/recording.hpp"
#include "solver/schema/schema.hpp"

// These list all of a struct's members, so one that is added but not listed does not compile.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define TETFEM_MEMBERS(Type, ...)              \
  void serialize(auto& archive, Type& value) { \
    auto& [__VA_ARGS__] = value;               \
    archive(__VA_ARGS__);                      \
  }

#define TETFEM_BYTES(Type)                              \
  void serialize(auto& archive, Type& value) {          \
    static_assert(std::is_trivially_copyable_v<Type>);  \
    archive(cereal::binary_data(&value, sizeof value)); \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace cereal {

// A string must not turn into a path to reach these.
template <class Archive, std::same_as<std::filesystem::path> Path>
void save(Archive& archive, const Path& path) {
  archive(path.native());
}

template <class Archive, std::same_as<std::filesystem::path> Path>
void load(Archive& archive, Path& path) {
  std::string text;
  archive(text);
  path = text;
}

}  // namespace cereal

namespace tetfem {

template <detail::HasSchema Record>
void serialize(auto& archive, Record& record) {
  detail::for_each_field(record, [&](const detail::Key& /*key*/, auto& value) { archive(value); });
}

TETFEM_BYTES(ElementResult)
TETFEM_BYTES(MeshReport)
TETFEM_BYTES(MidsideNode)
TETFEM_BYTES(TimeStepReport)
TETFEM_MEMBERS(DataArray, name, components, values, integer)
TETFEM_MEMBERS(Group, tag, name, members, faces)
TETFEM_MEMBERS(MaterialStresses, name, nodes, values)
TETFEM_MEMBERS(MeshFile, mesh, regions, node_sets, point_arrays, cell_arrays, midside_nodes, notes, sources, warnings)
TETFEM_MEMBERS(CutShape, mesh, parents, sources, weights, displacements, velocities, elements, stresses)
TETFEM_MEMBERS(Result, displacements, velocities, elements, precision, stresses, mesh, cut)
TETFEM_MEMBERS(Scene, path, mesh_path, mesh_file, setup, samples, default_material, stretch_test, selections, origins,
               warnings)
TETFEM_MEMBERS(Stresses, nodes, materials, probes, peak_von_mises, error_estimate, element_errors, too_stiff,
               contact_pressures)
TETFEM_MEMBERS(TetMesh, nodes, tets, edge_nodes)
TETFEM_MEMBERS(TriangleMesh, vertices, triangles)

namespace detail {

TETFEM_BYTES(MaterialEntry<double>)
TETFEM_BYTES(PlacedProbe)
TETFEM_BYTES(Relaxation<double>)
TETFEM_BYTES(Vec)
TETFEM_MEMBERS(Conditions, controls, gravity_control, contact_value, value_count, unit_values, bounded_values,
               has_support_states, has_stages, has_free_bodies, has_shared_nodes, tables, fields, stiffnesses,
               contact_stiffness)
TETFEM_MEMBERS(Control, key, kind, curve, keys, width, first_value, scales_stiffness, inner_force, inner_motion)
TETFEM_MEMBERS(Csr, offsets, items)
TETFEM_MEMBERS(MaterialArrays, entries, terms, entry_of_unit, scales, fibres)
TETFEM_MEMBERS(MaterialSet, arrays, parameters, tet_count, points, history_terms, channels, uniform, own_volume_strains,
               zone_of_tet, material_of_zone)
TETFEM_MEMBERS(Numbering, nodes, tets, tables)
TETFEM_MEMBERS(Patch, nodes, zones, rest, flags, face_vertices, faces, nodes_per_tet, tets, frames)
TETFEM_MEMBERS(PatchFrame, time, tools, per_vertex, line_points, peaks, has_interior)
TETFEM_MEMBERS(StateField, name, domain, width, layers, is_optional)
TETFEM_MEMBERS(Subset, members, whole_count)
TETFEM_MEMBERS(Tables, by_name)

void serialize(auto& archive, Table& table) {
  auto& [arity, row_bytes, bytes] = table;
  std::size_t size = bytes.size();
  archive(arity, row_bytes, size);
  bytes.resize(size);
  archive(cereal::binary_data(bytes.data(), size));
}

// A part has no `on_corners`, `prestress`, `cutting` or `source`.
void serialize(auto& archive, ModelData& value) {
  auto& [mesh, setup, report, time_step, longest_step, least_height, warnings, input_tets, original_tet, merged_nodes,
         added_edges, on_corners, materials, masses, gravity_masses, inertias, compliances, volume_factors, conditions,
         probes, watched, pivots, part, prestress, cutting, source] = value;
  archive(mesh, setup, report, time_step, longest_step, least_height, warnings, input_tets, original_tet, merged_nodes,
          added_edges, materials, masses, gravity_masses, inertias, compliances, volume_factors, conditions, probes,
          watched, pivots, part);
}

void serialize(auto& archive, Part& value) {
  auto& [ranks, input_tet, neighbours, shared, ghost] = value;
  archive(input_tet, neighbours, shared, ghost);
}

void save(auto& archive, const MaterialParameters& parameters) {
  archive(parameters.values(), parameters.fibre_families());
}

void load(auto& archive, MaterialParameters& parameters) {
  std::map<std::string, std::vector<double>> values;
  int fibre_families = 0;
  archive(values, fibre_families);
  parameters = {std::move(values), fibre_families};
}

[[nodiscard]] std::string packed(const auto&... values) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(values...);
  return std::move(bytes).str();
}

void unpack(std::string bytes, auto&... values) {
  std::istringstream stream(std::move(bytes));
  cereal::BinaryInputArchive{stream}(values...);
}

}  // namespace detail
}  // namespace tetfem

#undef TETFEM_MEMBERS
#undef TETFEM_BYTES
