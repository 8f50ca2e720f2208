#pragma once

// The fields of each plain type, under their names in Python. Each function returns the name of the Python class.

#include <concepts>

#include "solver/schema/schema.hpp"
#include "tetfem/io.hpp"
#include "tetfem/realtime.hpp"

namespace tetfem::python {

template <class T, class Wanted>
concept Is = std::same_as<std::remove_const_t<T>, Wanted>;

/// What an empty array becomes in Python.
enum class IfEmpty : bool { array, none };

const char* list_fields(Is<TriangleMesh> auto& it, const auto& field) {
  field("vertices", it.vertices);
  field("triangles", it.triangles);
  return "Surface";
}

const char* list_fields(Is<Group> auto& it, const auto& field) {
  field("members", it.members);
  field("tag", it.tag);
  field("name", it.name);
  field("faces", it.faces, IfEmpty::none);
  return "Group";
}

const char* list_fields(Is<MeshFile> auto& it, const auto& field) {
  field("nodes", it.mesh.nodes);
  field("tets", it.mesh.tets);
  field("regions", it.regions);
  field("node_sets", it.node_sets);
  field("point_data", it.point_arrays);
  field("cell_data", it.cell_arrays);
  field("midside_nodes", it.midside_nodes, IfEmpty::none);
  field("notes", it.notes);
  field("sources", it.sources);
  field("warnings", it.warnings);
  field("edge_nodes", it.mesh.edge_nodes, IfEmpty::none);
  return "Mesh";
}

const char* list_fields(Is<TetMesh> auto& it, const auto& field) {
  field("nodes", it.nodes);
  field("tets", it.tets);
  field("edge_nodes", it.edge_nodes, IfEmpty::none);
  return "Mesh";
}

// The records of a set-up, and its selectors.
template <detail::HasSchema Record>
const char* list_fields(Record& it, const auto& field) {
  detail::for_each_field(it, [&](const detail::Key& key, auto& value) {
    field(key.name, value, key.python == detail::InPython::required ? IfEmpty::array : IfEmpty::none);
  });
  return detail::Schema<std::remove_const_t<Record>>::name;
}

const char* list_fields(Is<Selection> auto& it, const auto& field) {
  field("nodes", it.nodes);
  field("faces", it.faces, IfEmpty::none);
  field("description", it.description);
  return "Selection";
}

const char* list_fields(Is<Scene> auto& it, const auto& field) {
  field("path", it.path);
  field("mesh_path", it.mesh_path);
  field("mesh", it.mesh_file);
  field("setup", it.setup);
  field("samples", it.samples);
  field("default_material", it.default_material);
  field("stretch_test", it.stretch_test);
  field("selections", it.selections);
  field("origins", it.origins);
  field("warnings", it.warnings);
  return "Scene";
}

const char* list_fields(Is<SceneOverrides> auto& it, const auto& field) {
  field("scale", it.scale);
  field("element", it.element);
  field("young", it.young);
  field("poisson", it.poisson);
  field("density", it.density);
  field("fix", it.fixed_sides);
  field("gravity", it.gravity);
  field("duration", it.duration);
  field("steps", it.steps);
  field("time_step", it.time_step);
  field("damping", it.damping);
  field("max_added_mass", it.max_added_mass);
  field("tolerance", it.tolerance);
  field("samples", it.samples);
  field("solver", it.solver);
  field("mesh_size", it.mesh_size);
  return "SceneOverrides";
}

const char* list_fields(Is<Options> auto& it, const auto& field) {
  field("device", it.device);
  field("gpu", it.gpu);
  field("assembly", it.assembly);
  field("layout", it.layout);
  field("precision", it.precision);
  field("threads", it.threads);
  return "Options";
}

const char* list_fields(Is<MeshReport> auto& it, const auto& field) {
  field("nodes", it.nodes);
  field("unused_nodes", it.unused_nodes);
  field("tets", it.tets);
  field("reoriented", it.reoriented);
  field("degenerate", it.degenerate);
  field("duplicates", it.duplicates);
  field("bodies", it.bodies);
  field("volume", it.volume);
  field("low", it.bounds.low);
  field("high", it.bounds.high);
  field("left_out", it.left_out);
  field("merged_nodes", it.merged_nodes);
  field("added_nodes", it.added_nodes);
  return "MeshReport";
}

const char* list_fields(Is<TimeStepReport> auto& it, const auto& field) {
  field("time_step", it.time_step);
  field("unscaled_time_step", it.unscaled_time_step);
  field("added_mass", it.added_mass);
  field("limiting_element", it.limiting_element);
  field("largest_mass_factor", it.largest_mass_factor);
  return "TimeStepReport";
}

const char* list_fields(Is<StepReport> auto& it, const auto& field) {
  field("status", it.status);
  field("steps", it.steps);
  field("time", it.time);
  field("time_step", it.time_step);
  field("residual", it.residual);
  field("inverted_elements", it.inverted_elements);
  field("inversions", it.inversions);
  field("failing_element", it.failing_element);
  field("in_double", it.in_double);
  field("solver", it.solver);
  field("force_evaluations", it.force_evaluations);
  field("bucklings", it.bucklings);
  field("passed_through", it.passed_through);
  field("cutting_stopped", it.cutting_stopped);
  return "StepReport";
}

const char* list_fields(Is<Progress> auto& it, const auto& field) {
  field("steps", it.steps);
  field("fraction", it.fraction);
  return "Progress";
}

const char* list_fields(Is<Reaction> auto& it, const auto& field) {
  field("force", it.force);
  field("torque", it.torque);
  return "Reaction";
}

const char* list_fields(Is<Wrench> auto& it, const auto& field) {
  field("force", it.force);
  field("torque", it.torque);
  field("position", it.position);
  return "Wrench";
}

const char* list_fields(Is<Penetration> auto& it, const auto& field) {
  field("depth", it.depth);
  field("peak", it.peak);
  field("is_large", it.is_large);
  return "Penetration";
}

const char* list_fields(Is<EnergyBalance> auto& it, const auto& field) {
  field("external_work", it.external_work);
  field("damping_loss", it.damping_loss);
  field("viscous_work", it.viscous_work);
  field("error", it.error);
  field("far_off", it.far_off);
  return "EnergyBalance";
}

const char* list_fields(Is<PressureReading> auto& it, const auto& field) {
  field("value", it.value);
  field("volume_change", it.volume_change);
  return "PressureReading";
}

const char* list_fields(Is<LineReading> auto& it, const auto& field) {
  field("length", it.length);
  field("tension", it.tension);
  return "LineReading";
}

const char* list_fields(Is<Measurements> auto& it, const auto& field) {
  field("reactions", it.reactions);
  field("probes", it.probes);
  field("tools", it.tools);
  field("kinetic_energy", it.energies.kinetic);
  field("strain_energy", it.energies.strain);
  field("energy_balance", it.energies.balance);
  field("tool_penetrations", it.tool_penetrations);
  field("contact", it.contact);
  field("probe_rotations", it.probe_rotations);
  field("pressures", it.pressures);
  field("cables", it.cables);
  field("springs", it.springs);
  return "Measurements";
}

const char* list_fields(Is<MaterialStresses> auto& it, const auto& field) {
  field("name", it.name);
  field("nodes", it.nodes);
  field("values", it.values);
  return "MaterialStresses";
}

const char* list_fields(Is<Stresses> auto& it, const auto& field) {
  field("nodes", it.nodes);
  field("materials", it.materials);
  field("probes", it.probes);
  field("peak_von_mises", it.peak_von_mises);
  field("error_estimate", it.error_estimate);
  field("element_errors", it.element_errors);
  field("too_stiff", it.too_stiff);
  field("contact_pressures", it.contact_pressures, IfEmpty::none);
  return "Stresses";
}

const char* list_fields(Is<CutShape> auto& it, const auto& field) {
  field("mesh", it.mesh);
  field("parents", it.parents);
  field("sources", it.sources);
  field("weights", it.weights);
  field("displacements", it.displacements);
  field("velocities", it.velocities, IfEmpty::none);
  field("elements", it.elements, IfEmpty::none);
  field("stresses", it.stresses);
  return "CutShape";
}

const char* list_fields(Is<CutRecord> auto& it, const auto& field) {
  field("events", it.events);
  field("displacements", it.displacements);
  return "CutRecord";
}

const char* list_fields(Is<Result> auto& it, const auto& field) {
  field("displacements", it.displacements);
  field("velocities", it.velocities, IfEmpty::none);
  field("elements", it.elements, IfEmpty::none);
  field("precision", it.precision);
  field("stresses", it.stresses);
  field("mesh", it.mesh, IfEmpty::none);
  field("cut", it.cut);
  return "Result";
}

const char* list_fields(Is<ForceSample> auto& it, const auto& field) {
  field("wrench", it.wrench);
  field("freshness", it.freshness);
  field("frame", it.frame);
  field("time", it.time);
  field("age", it.age);
  field("pose", it.pose);
  field("grasped_nodes", it.grasped_nodes);
  return "ForceSample";
}

const char* list_fields(Is<Snapshot> auto& it, const auto& field) {
  field("displacements", it.displacements);
  field("tools", it.tools);
  field("freshness", it.freshness);
  field("frame", it.frame);
  field("time", it.time);
  field("pressures", it.pressures);
  field("cables", it.cables);
  field("springs", it.springs);
  field("cuts", it.cuts);
  field("cutting_stopped", it.cutting_stopped);
  return "Snapshot";
}

const char* list_fields(Is<LoopStatistics> auto& it, const auto& field) {
  field("frames", it.frames);
  field("steps", it.steps);
  field("missed_deadlines", it.missed_deadlines);
  field("median", it.median);
  field("p90", it.p90);
  field("p99", it.p99);
  field("p999", it.p999);
  field("worst", it.worst);
  return "LoopStatistics";
}

}  // namespace tetfem::python
