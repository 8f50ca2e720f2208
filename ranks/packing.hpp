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

TETFEM_BYTES(Analysis)
TETFEM_BYTES(ElementResult)
TETFEM_BYTES(MeshReport)
TETFEM_BYTES(MidsideNode)
TETFEM_BYTES(Pose)
TETFEM_BYTES(PronyTerm)
TETFEM_BYTES(Rotation)
TETFEM_BYTES(TimeStepReport)
TETFEM_MEMBERS(Curve, shape, start, end, frequency, points)
TETFEM_MEMBERS(DataArray, name, components, values, integer)
TETFEM_MEMBERS(Force, nodes, total, curve)
TETFEM_MEMBERS(Group, tag, name, members, faces)
TETFEM_MEMBERS(Material, model, parameters, density, tets, young_per_tet, fibres, prony)
TETFEM_MEMBERS(MeshFile, mesh, regions, node_sets, point_arrays, cell_arrays, midside_nodes, notes, sources)
TETFEM_MEMBERS(Pressure, nodes, pascals, curve)
TETFEM_MEMBERS(Probe, name, point)
TETFEM_MEMBERS(Result, displacements, velocities, elements, precision)
TETFEM_MEMBERS(Scene, path, mesh_path, mesh_file, setup, samples, default_material, stretch_test, selections, origins)
TETFEM_MEMBERS(Setup, element, materials, supports, forces, tractions, pressures, gravity, gravity_curve,
               initial_velocities, probes, analysis, tools)
TETFEM_MEMBERS(Support, name, nodes, displacement, rotation, curve)
TETFEM_MEMBERS(TetMesh, nodes, tets)
TETFEM_MEMBERS(Tool, name, shape, radius, length, size, surface, resolution, friction, stiffness, path, curve)
TETFEM_MEMBERS(Traction, nodes, pascals, curve)
TETFEM_MEMBERS(TriangleMesh, vertices, triangles)

namespace detail {

TETFEM_BYTES(ContactFace<double>)
TETFEM_BYTES(ConstraintMap)
TETFEM_BYTES(MaterialEntry<double>)
TETFEM_BYTES(PlaceInTet)
TETFEM_BYTES(Relaxation<double>)
TETFEM_BYTES(Vec)
TETFEM_MEMBERS(ContactModel, grids, faces, nodes, stiffnesses)
TETFEM_MEMBERS(Csr, offsets, items)
TETFEM_MEMBERS(MaterialArrays, entries, terms, entry_of_unit, scales, fibres)
TETFEM_MEMBERS(MaterialSet, arrays, parameters, tet_count, history_terms, channels, uniform, own_volume_strains)
TETFEM_MEMBERS(ModelData, mesh, setup, report, time_step, longest_step, warnings, input_tets, original_tet, materials,
               masses, inertias, compliances, volume_factors, constraint_map, loads, curves, contact, probes, watched,
               pivots, part)
TETFEM_MEMBERS(NodalLoad, vector, nodes, weights, follower_faces)
TETFEM_MEMBERS(Numbering, nodes, tets, faces)
TETFEM_MEMBERS(Patch, nodes, rest, held, faces, frames)
TETFEM_MEMBERS(PatchFrame, time, tools, per_node, per_face)
TETFEM_MEMBERS(SampledDistances, values, points, low, spacing)
TETFEM_MEMBERS(Subset, members, whole_count)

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
