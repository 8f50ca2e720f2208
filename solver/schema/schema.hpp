#pragma once

// Every field of a set-up, once. The scene reader, the checks, the messages between ranks, the fingerprints, the Python
// records and the keyed C setter all go by this, and a test holds the manual to it. A member with no field here does
// not compile. The order is that of the fingerprints: add a field, but never move one.

#include "solver/schema/field.hpp"
#include "tetfem/selection.hpp"

namespace tetfem::detail {

// Keys that several records have.
inline constexpr Key name_key{.name = "name", .help = "names its results", .matters = Matters::never};
inline constexpr Key curve_key{.name = "curve", .help = "the factor on it, against time", .stored = ""};
inline constexpr Key nodes_key{.name = "nodes",
                               .help = "where it acts",
                               .scene = InScene::special,
                               .python = InPython::required,
                               .unless = "faces",
                               .stored = "nodes"};
inline constexpr Key faces_key{.name = "faces",
                               .help = "rows of three nodes, in place of the boundary triangles among the nodes",
                               .scene = InScene::special};

template <>
struct Schema<Curve> {
  static constexpr const char* name = "Curve";
  static constexpr const char* help =
      "The factor on a load or a motion, against time. Where one is wanted, the name of a shape will do.";
  static constexpr std::tuple fields{
      field(&Curve::shape,
            {.name = "shape", .scene = InScene::required, .python = InPython::positional, .stored = "shape"}),
      field(&Curve::start, {.name = "start", .unit = "s", .stored = "start"}),
      field(&Curve::end, {.name = "end", .unit = "s", .help = "none is the end of the run", .stored = "end"}),
      field(&Curve::frequency, {.name = "frequency", .unit = "Hz", .help = "of a sine", .stored = "frequency"}),
      field(&Curve::points,
            {.name = "points", .help = "rows of time and factor, for the shape \"table\"", .stored = "points"})};
};

template <>
struct Schema<PronyTerm> {
  static constexpr const char* name = "PronyTerm";
  static constexpr const char* help = "A share of the isochoric stiffness that relaxes.";
  static constexpr std::tuple fields{
      field(&PronyTerm::share, {.name = "share", .help = "of the instantaneous stiffness", .scene = InScene::required}),
      field(&PronyTerm::time, {.name = "time", .unit = "s", .scene = InScene::required})};
};

template <>
struct Schema<ActiveStress> {
  static constexpr const char* name = "ActiveStress";
  static constexpr const char* help = "A tension along a material's first fibre family, as in a muscle.";
  static constexpr std::tuple fields{field(&ActiveStress::stress, {.name = "stress",
                                                                   .unit = "Pa",
                                                                   .help = "second Piola-Kirchhoff",
                                                                   .check = Check::not_negative,
                                                                   .scene = InScene::required,
                                                                   .python = InPython::required}),
                                     field(&ActiveStress::curve, curve_key)};
};

template <>
struct Schema<Material> {
  static constexpr const char* name = "Material";
  static constexpr const char* help =
      "A model of docs/materials.md, with its parameters as keywords: `Material(\"yeoh\", c10=500, bulk=5e4)`.\n\n"
      "A neo-Hookean one defaults to a soft tissue, of `young=3000` and `poisson=0.45`.";
  static constexpr std::array scene_keys{"fibres"};
  static constexpr std::tuple fields{
      field(&Material::model, {.name = "model", .python = InPython::positional, .stored = "model"}),
      field(&Material::parameters, {.name = "parameters", .scene = InScene::special, .stored = "parameter"}),
      field(&Material::density, {.name = "density", .unit = "kg/m³", .check = Check::positive, .stored = "density"}),
      field(&Material::tets, {.name = "tets",
                              .help = "none is all that no other material names",
                              .setting = "region",
                              .of_tets = true,
                              .stored = "tets"}),
      field(&Material::young_per_tet, {.name = "young_per_tet",
                                       .unit = "Pa",
                                       .help = "for the whole mesh, in place of `young`",
                                       .scene = InScene::special,
                                       .stored = "young_per_tet"}),
      field(&Material::fibres, {.name = "fibres",
                                .help = "per family: one direction, or one for each tet of the mesh",
                                .scene = InScene::special,
                                .stored = "fibres"}),
      field(&Material::prony, {.name = "prony",
                               .help = "rows of a share of the stiffness, and the time in which it relaxes",
                               .stored = "prony"}),
      field(&Material::name, name_key),
      field(&Material::moduli, {.name = "moduli", .help = "which stiffness the parameters give, with `prony`"}),
      field(&Material::nodal_fibres, {.name = "nodal_fibres",
                                      .help = "per family: one direction for each node of the mesh",
                                      .scene = InScene::special}),
      field(&Material::active, {.name = "active"}),
      field(&Material::tear_stretch,
            {.name = "tear_stretch", .help = "the stretch at which an element fails", .check = Check::positive})};
};

template <>
struct Schema<Rotation> {
  static constexpr const char* name = "Rotation";
  static constexpr const char* help = "Right-handed about `axis`. The support's curve scales the angle.";
  static constexpr std::tuple fields{
      field(&Rotation::axis, {.name = "axis", .scene = InScene::required, .stored = "axis"}),
      field(&Rotation::origin, {.name = "origin", .unit = "m", .stored = "origin"}),
      field(&Rotation::degrees, {.name = "degrees", .scene = InScene::required, .stored = "degrees"})};
};

template <>
struct Schema<Support> {
  static constexpr const char* name = "Support";
  static constexpr const char* help = "Holds or moves nodes.";
  static constexpr std::array scene_keys{"displacement"};
  static constexpr std::tuple fields{
      field(&Support::nodes, nodes_key),
      field(&Support::name, name_key),
      field(&Support::displacement, {.name = "displacement",
                                     .unit = "m",
                                     .help = "an axis with none is free",
                                     .scene = InScene::special,
                                     .stored = "displacement"}),
      field(&Support::rotation, {.name = "rotation", .stored = ""}),
      field(&Support::curve, curve_key),
      field(&Support::normal,
            {.name = "normal", .help = "a roller holds only the component along it", .check = Check::finite}),
      field(&Support::displacements, {.name = "displacements",
                                      .unit = "m",
                                      .help = "one for each node of the mesh, added to `displacement`",
                                      .scene = InScene::special}),
      field(&Support::stiffness, {.name = "stiffness",
                                  .unit = "Pa/m",
                                  .help = "of a bed of springs under its faces",
                                  .check = Check::positive}),
      field(&Support::until, {.name = "until", .unit = "s", .help = "when it lets go", .check = Check::positive}),
      field(&Support::faces, faces_key),
      field(&Support::tool, {.name = "tool", .help = "the name of a tool that the nodes move with"})};
};

template <>
struct Schema<Force> {
  static constexpr const char* name = "Force";
  static constexpr const char* help = "Shared equally among its nodes. It keeps its direction.";
  static constexpr std::tuple fields{
      field(&Force::nodes,
            {.name = "nodes", .scene = InScene::special, .python = InPython::required, .stored = "nodes"}),
      field(&Force::total, {.name = "total",
                            .unit = "N",
                            .check = Check::finite,
                            .scene = InScene::required,
                            .python = InPython::required,
                            .unless = "torque",
                            .stored = "value"}),
      field(&Force::curve, curve_key), field(&Force::name, name_key),
      field(&Force::torque, {.name = "torque",
                             .unit = "N m",
                             .help = "about the present centre of the nodes, with no net force",
                             .check = Check::finite})};
};

template <>
struct Schema<Traction> {
  static constexpr const char* name = "Traction";
  static constexpr const char* help =
      "On faces, or on the boundary triangles whose three nodes are selected. It keeps its direction.";
  static constexpr std::tuple fields{field(&Traction::nodes, nodes_key),
                                     field(&Traction::value, {.name = "value",
                                                              .unit = "Pa",
                                                              .help = "over the area at rest",
                                                              .check = Check::finite,
                                                              .scene = InScene::required,
                                                              .python = InPython::required,
                                                              .unless = "total",
                                                              .stored = "value"}),
                                     field(&Traction::curve, curve_key),
                                     field(&Traction::name, name_key),
                                     field(&Traction::faces, faces_key),
                                     field(&Traction::total, {.name = "total",
                                                              .unit = "N",
                                                              .help = "in place of `value`, spread by area at rest",
                                                              .check = Check::finite})};
};

template <>
struct Schema<Pressure> {
  static constexpr const char* name = "Pressure";
  static constexpr const char* help =
      "On faces, or on the boundary triangles whose three nodes are selected. It follows the deformed surface.";
  static constexpr std::tuple fields{
      field(&Pressure::nodes, nodes_key),
      field(&Pressure::value, {.name = "value",
                               .unit = "Pa",
                               .help = "positive pushes on the solid",
                               .check = Check::finite,
                               .scene = InScene::required,
                               .python = InPython::required,
                               .unless = "volume_change gas",
                               .stored = "value"}),
      field(&Pressure::curve, curve_key),
      field(&Pressure::name, name_key),
      field(&Pressure::faces, faces_key),
      field(&Pressure::volume_change,
            {.name = "volume_change",
             .unit = "m³",
             .help = "in place of `value`: what the faces sweep, as if a liquid were pumped in",
             .check = Check::finite}),
      field(&Pressure::gas, {.name = "gas",
                             .unit = "Pa",
                             .help = "in place of `value`: the first absolute pressure of a sealed gas",
                             .check = Check::positive})};
};

inline constexpr Key anchor_key{
    .name = "anchor", .unit = "m", .help = "a point fixed in space", .check = Check::finite};

template <>
struct Schema<Spring> {
  static constexpr const char* name = "Spring";
  static constexpr const char* help = "From a material point to another, or to an `anchor`.";
  static constexpr std::tuple fields{
      field(&Spring::from, {.name = "from_",
                            .unit = "m",
                            .help = "in the mesh",
                            .check = Check::finite,
                            .scene = InScene::required,
                            .python = InPython::required,
                            .setting = "from"}),
      field(&Spring::to, {.name = "to", .unit = "m", .check = Check::finite}),
      field(&Spring::anchor, anchor_key),
      field(&Spring::stiffness,
            {.name = "stiffness", .unit = "N/m", .check = Check::positive, .scene = InScene::required}),
      field(
          &Spring::rest_length,
          {.name = "rest_length", .unit = "m", .help = "none is its length in the mesh", .check = Check::not_negative}),
      field(&Spring::tension_only, {.name = "tension_only"}),
      field(&Spring::name, name_key)};
};

template <>
struct Schema<Cable> {
  static constexpr const char* name = "Cable";
  static constexpr const char* help =
      "It runs without friction from its `anchor`, if any, through material points, and is tied to the last.";
  static constexpr std::tuple fields{
      field(&Cable::points, {.name = "points",
                             .unit = "m",
                             .help = "in the mesh",
                             .check = Check::finite,
                             .scene = InScene::required,
                             .python = InPython::required}),
      field(&Cable::anchor, anchor_key),
      field(&Cable::tension, {.name = "tension", .unit = "N", .check = Check::not_negative}),
      field(&Cable::pull, {.name = "pull",
                           .unit = "m",
                           .help = "in place of `tension`: how far it is drawn in",
                           .check = Check::finite}),
      field(&Cable::curve, curve_key),
      field(&Cable::name, name_key)};
};

template <>
struct Schema<Membrane> {
  static constexpr const char* name = "Membrane";
  static constexpr const char* help = "A skin in plane stress, on outer or inner faces.";
  static constexpr std::tuple fields{
      field(&Membrane::nodes, nodes_key),
      field(&Membrane::thickness,
            {.name = "thickness", .unit = "m", .check = Check::positive, .scene = InScene::required}),
      field(&Membrane::young, {.name = "young", .unit = "Pa", .check = Check::positive, .scene = InScene::required}),
      field(&Membrane::poisson, {.name = "poisson", .help = "from 0 to 0.5", .check = Check::not_negative}),
      field(&Membrane::density, {.name = "density", .unit = "kg/m³", .check = Check::not_negative}),
      field(&Membrane::name, name_key),
      field(&Membrane::faces, faces_key)};
};

template <>
struct Schema<Contact> {
  static constexpr const char* name = "Contact";
  static constexpr const char* help = "Makes the solid touch itself, and its bodies each other.";
  static constexpr std::tuple fields{
      field(&Contact::friction,
            {.name = "friction", .help = "Coulomb's coefficient", .check = Check::not_negative, .stored = "friction"})};
};

template <>
struct Schema<Tie> {
  static constexpr const char* name = "Tie";
  static constexpr const char* help = "Bonds nodes to the other bodies in which, or on whose surface, they lie.";
  static constexpr std::tuple fields{
      field(&Tie::nodes, {.name = "nodes", .scene = InScene::special, .python = InPython::required}),
      field(&Tie::name, name_key)};
};

template <>
struct Schema<Probe> {
  static constexpr const char* name = "Probe";
  static constexpr const char* help = "A material point whose displacement and rotation `Simulation.measure` reports.";
  static constexpr std::array scene_keys{"node"};
  static constexpr std::tuple fields{
      field(&Probe::point,
            {.name = "point", .unit = "m", .help = "at rest", .check = Check::finite, .python = InPython::required}),
      field(&Probe::name, name_key)};
};

template <>
struct Schema<Pose> {
  static constexpr const char* name = "Pose";
  static constexpr const char* help = "Takes a tool's own frame into the world's.";
  static constexpr std::tuple fields{
      field(&Pose::position, {.name = "position", .unit = "m", .python = InPython::positional}),
      field(&Pose::orientation,
            {.name = "orientation", .help = "a quaternion, w first", .python = InPython::positional})};
};

template <>
struct Schema<Tool> {
  static constexpr const char* name = "Tool";
  static constexpr const char* help =
      "A rigid body that moves as it is told or, with a mass, freely. docs/tools.md gives the shapes.";
  static constexpr std::array scene_keys{"surface", "scale", "position", "rotation", "displacement", "path"};
  static constexpr std::tuple fields{
      field(&Tool::shape,
            {.name = "shape", .scene = InScene::required, .python = InPython::positional, .stored = "shape"}),
      field(&Tool::name, name_key),
      field(&Tool::radius, {.name = "radius", .unit = "m", .stored = "radius"}),
      field(&Tool::length, {.name = "length", .unit = "m", .stored = "length"}),
      field(&Tool::size, {.name = "size", .unit = "m", .stored = "size"}),
      field(&Tool::surface, {.name = "surface",
                             .help = "of a mesh; closed",
                             .scene = InScene::special,
                             .matters = Matters::for_mesh_tools,
                             .stored = "facets"}),
      field(&Tool::resolution,
            {.name = "resolution",
             .help = "cells along the longest side of the grid of distances that stands for `surface`",
             .matters = Matters::for_mesh_tools,
             .stored = "resolution"}),
      field(&Tool::friction,
            {.name = "friction", .help = "Coulomb's coefficient", .check = Check::not_negative, .stored = "friction"}),
      field(&Tool::stiffness, {.name = "stiffness",
                               .help = "a factor on the contact's automatic stiffness",
                               .check = Check::positive,
                               .stored = "stiffness"}),
      field(&Tool::path, {.name = "path",
                          .help = "passed at equal intervals as the curve goes from 0 to 1",
                          .scene = InScene::special,
                          .stored = ""}),
      field(&Tool::curve, {.name = "curve", .stored = "curve"}),
      field(&Tool::mass, {.name = "mass", .unit = "kg", .help = "makes it a free body", .check = Check::not_negative}),
      field(&Tool::velocity, {.name = "velocity",
                              .unit = "m/s",
                              .help = "of a free body at the start",
                              .check = Check::finite,
                              .matters = Matters::in_dynamics}),
      field(&Tool::action, {.name = "action"}),
      field(&Tool::resistance, {.name = "resistance",
                                .unit = "N/m",
                                .help = "that a blade meets, for each metre of it in the solid",
                                .check = Check::not_negative})};
};

template <>
struct Schema<Cut> {
  static constexpr const char* name = "Cut";
  static constexpr const char* help = "At that time the solid parts along a flat convex polygon.";
  static constexpr std::tuple fields{field(&Cut::corners, {.name = "corners",
                                                           .unit = "m",
                                                           .help = "in the mesh, in their order round it",
                                                           .check = Check::finite,
                                                           .scene = InScene::required,
                                                           .python = InPython::required}),
                                     field(&Cut::time, {.name = "time", .unit = "s", .check = Check::not_negative}),
                                     field(&Cut::name, name_key)};
};

template <>
struct Schema<Cutting> {
  static constexpr const char* name = "Cutting";
  static constexpr const char* help = "Lets a simulation be cut by calls.";
  static constexpr std::tuple fields{field(
      &Cutting::capacity,
      {.name = "capacity", .help = "the elements that cuts may affect; 0 is automatic", .check = Check::not_negative})};
};

template <>
struct Schema<Analysis> {
  static constexpr const char* name = "Analysis";
  static constexpr const char* help =
      "As in a scene, it is dynamic if it has a `duration` or `steps`, unless `type` says otherwise.\n\n"
      "With `type=\"dynamic\"` and neither, it is open-ended: for `Simulation.advance` and `RealTimeLoop`.";
  static constexpr std::array scene_keys{"samples"};
  static constexpr std::tuple fields{
      field(&Analysis::type, {.name = "type", .python = InPython::positional, .stored = "type"}),
      field(&Analysis::duration, {.name = "duration", .unit = "s", .check = Check::not_negative, .stored = "duration"}),
      field(&Analysis::steps,
            {.name = "steps", .check = Check::not_negative, .matters = Matters::in_dynamics, .stored = "steps"}),
      field(&Analysis::time_step, {.name = "time_step",
                                   .unit = "s",
                                   .help = "the longest to take; 0 leaves it to stability",
                                   .check = Check::not_negative,
                                   .matters = Matters::in_dynamics,
                                   .stored = "time_step"}),
      field(&Analysis::damping, {.name = "damping",
                                 .unit = "1/s",
                                 .help = "mass-proportional",
                                 .check = Check::not_negative,
                                 .matters = Matters::in_dynamics,
                                 .stored = "damping"}),
      field(&Analysis::max_added_mass, {.name = "max_added_mass",
                                        .help = "over each body's mass",
                                        .check = Check::not_negative,
                                        .matters = Matters::in_dynamics,
                                        .stored = "max_added_mass"}),
      field(&Analysis::energy_balance,
            {.name = "energy_balance", .matters = Matters::in_dynamics, .stored = "energy_balance"}),
      field(&Analysis::solver, {.name = "solver", .matters = Matters::in_implicit_dynamics}),
      field(&Analysis::tolerance, {.name = "tolerance",
                                   .help = "statics: the relative force residual at which to stop",
                                   .check = Check::positive,
                                   .matters = Matters::never}),
      field(&Analysis::max_iterations, {.name = "max_iterations",
                                        .help = "statics: for each equilibrium",
                                        .check = Check::positive,
                                        .matters = Matters::never})};
};

template <>
struct Schema<Setup> {
  static constexpr const char* name = "Setup";
  static constexpr const char* help = "Everything about a problem except its mesh.";
  static constexpr std::array scene_keys{"mesh", "scale", "mesh_size", "region_array", "initial_velocity"};
  static constexpr std::tuple fields{
      field(&Setup::element, {.name = "element", .part = "analysis", .stored = "element"}),
      field(&Setup::leave_out,
            {.name = "leave_out", .help = "tets that are not simulated", .of_tets = true, .part = "mesh"}),
      field(&Setup::merge_nodes, {.name = "merge_nodes",
                                  .unit = "m",
                                  .help = "joins nodes that are nearer than this",
                                  .check = Check::not_negative,
                                  .part = "mesh"}),
      field(&Setup::materials, {.name = "materials", .setting = "material", .part = "materials", .stored = "material"}),
      field(&Setup::supports, {.name = "supports", .setting = "support", .part = "supports", .stored = "support"}),
      field(&Setup::forces, {.name = "forces", .setting = "force", .part = "loads", .stored = "force"}),
      field(&Setup::tractions, {.name = "tractions", .setting = "traction", .part = "loads", .stored = "traction"}),
      field(&Setup::pressures, {.name = "pressures", .setting = "pressure", .part = "loads", .stored = "pressure"}),
      field(&Setup::gravity, {.name = "gravity",
                              .unit = "m/s²",
                              .check = Check::finite,
                              .matters = Matters::with_gravity,
                              .part = "loads",
                              .stored = "gravity.value"}),
      field(&Setup::gravity_curve,
            {.name = "gravity_curve", .matters = Matters::with_gravity, .part = "loads", .stored = "gravity"}),
      field(&Setup::initial_velocities, {.name = "initial_velocities",
                                         .unit = "m/s",
                                         .help = "per node",
                                         .check = Check::finite,
                                         .scene = InScene::special,
                                         .setting = "initial_velocity",
                                         .matters = Matters::in_dynamics,
                                         .part = "loads",
                                         .stored = "initial_velocities"}),
      field(&Setup::probes, {.name = "probes", .setting = "probe", .matters = Matters::never}),
      field(&Setup::tools, {.name = "tools", .setting = "tool", .part = "tools", .stored = "tool"}),
      field(&Setup::contact, {.name = "contact", .part = "contact"}),
      field(&Setup::ties, {.name = "ties", .setting = "tie", .part = "contact"}),
      field(&Setup::analysis, {.name = "analysis", .part = "analysis", .stored = ""}),
      field(&Setup::springs, {.name = "springs", .setting = "spring", .part = "loads"}),
      field(&Setup::cables, {.name = "cables", .setting = "cable", .part = "loads"}),
      field(&Setup::membranes, {.name = "membranes", .setting = "membrane", .part = "materials"}),
      field(&Setup::prestress,
            {.name = "prestress", .help = "the mesh is in equilibrium under the loads of time 0", .part = "mesh"}),
      field(&Setup::cuts, {.name = "cuts", .setting = "cut", .part = "cuts"}),
      field(&Setup::cutting, {.name = "cutting", .part = "cuts"})};
};

// A selection is no part of a set-up, but its keys stand beside those of any record with `nodes`.

template <>
struct Schema<Selector::Sphere> {
  static constexpr const char* name = "Sphere";
  static constexpr std::array scene_keys{"centre", "center"};
  static constexpr std::tuple fields{
      field(&Selector::Sphere::centre,
            {.name = "centre", .unit = "m", .check = Check::finite, .scene = InScene::special}),
      field(&Selector::Sphere::radius,
            {.name = "radius", .unit = "m", .check = Check::positive, .scene = InScene::required})};
};

template <>
struct Schema<Selector> {
  static constexpr const char* name = "Selector";
  static constexpr std::tuple fields{field(&Selector::box, {.name = "box", .check = Check::finite}),
                                     field(&Selector::sphere, {.name = "sphere"}),
                                     field(&Selector::side, {.name = "side"}),
                                     field(&Selector::set, {.name = "set"}),
                                     field(&Selector::nodes, {.name = "nodes"}),
                                     field(&Selector::cavity, {.name = "cavity", .check = Check::finite}),
                                     field(&Selector::depth, {.name = "depth", .check = Check::not_negative})};
};

}  // namespace tetfem::detail
