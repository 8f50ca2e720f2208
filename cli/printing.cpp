#include "cli/printing.hpp"

#include <fmt/format.h>

#include "cli/console.hpp"
#include "cli/diagnosis.hpp"
#include "io/text.hpp"
#include "solver/api/access.hpp"
#include "solver/common/names.hpp"
#include "solver/model/actuators.hpp"

namespace tetfem::cli {
namespace {

using detail::counted;
using detail::list_of;
using detail::name_of;
using detail::text_of;

template <class... Values>
void line(std::string_view heading, fmt::format_string<Values...> format, Values&&... values) {
  say(stdout, "{:<10}{}\n", heading, detail::plain_text(fmt::format(format, std::forward<Values>(values)...)));
}

void print_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) say(stderr, "fem_solve: warning: {}\n", warning);
}

void print_mesh(const Scene& scene, const Model& model) {
  const MeshReport& mesh = model.report();
  line("Mesh", "{}: {} nodes, {} tetrahedra, volume {:.6g}", scene.mesh_path.string(), mesh.nodes, mesh.tets,
       mesh.volume);
  line("", "{}", text_of(mesh.bounds));
  if (mesh.bodies > 1) line("", "{} bodies that share no node", mesh.bodies);
  if (mesh.reoriented > 0)
    line("Repaired", "{} wound the other way, turned round", counted(mesh.reoriented, "element"));
  if (mesh.degenerate > 0) line("Repaired", "{} left out", counted(mesh.degenerate, "flat element"));
  if (mesh.duplicates > 0) line("Repaired", "{} left out", counted(mesh.duplicates, "duplicate element"));
  if (mesh.left_out > 0) line("Left out", "{}", counted(mesh.left_out, "element"));
  if (scene.setup.merge_nodes > 0) line("Merged", "{} into others", counted(mesh.merged_nodes, "node"));
  if (mesh.added_nodes > 0) line("Added", "{} on straight edges, for t10", counted(mesh.added_nodes, "node"));
  const std::vector<double>& masses = detail::Access::data(model).masses;
  const std::int64_t unused =
      mesh.unused_nodes - std::ranges::count_if(scene.mesh_file.midside_nodes,
                                                [&](const MidsideNode& midside) { return masses[midside.node] == 0; });
  if (unused > 0 && mesh.left_out == 0) line("Repaired", "{} in no tetrahedron, kept at rest", counted(unused, "node"));
  for (const std::string& note : scene.mesh_file.notes) line("Note", "{}", note);
}

void print_materials(const Scene& scene) {
  for (const Material& material : scene.setup.materials) {
    std::string text = material.model + ": ";
    if (!material.young_per_tet.empty()) text += "young by element, ";
    for (const auto& [name, values] : material.parameters)
      text += fmt::format("{} {:g}, ", name, fmt::join(values, " "));
    text += fmt::format("density {:g}", material.density);
    if (!material.fibres.empty()) text += material.fibres.size() == 1 ? ", one fibre family" : ", two fibre families";
    if (material.active) text += fmt::format(", active stress {:g}", material.active->stress);
    if (!material.prony.empty()) text += ", " + counted(std::ssize(material.prony), "Prony term");
    if (!material.prony.empty()) text += ", " + detail::name_of(material.moduli) + " moduli";
    if (!material.tets.empty()) {
      text += ", in " + counted(std::ssize(material.tets), "element");
    } else if (scene.setup.materials.size() > 1) {
      text += ", in the rest";
    }
    line("Material", "{}", text);
  }
  if (scene.default_material) {
    line("", "the default soft tissue; change it with --young, --poisson and --density, or [[material]] in a scene");
  }
}

void print_actuators(const Setup& setup, const Model& model) {
  using detail::title_of_item;
  auto row = detail::Access::data(model).table(detail::actuator_table).begin();
  for (std::size_t i = 0; i < setup.pressures.size(); ++i, ++row) {
    const Pressure& pressure = setup.pressures[i];
    const std::string title = title_of_item("pressure", pressure.name, i);
    if (pressure.gas) line("Cavity", "{}: {:.6g} m^3 of gas at {:g} Pa", title, row->size, *pressure.gas);
    if (pressure.volume_change) line("Cavity", "{}: pumped by {:g} m^3", title, *pressure.volume_change);
  }
  for (std::size_t i = 0; i < setup.cables.size(); ++i, ++row) {
    const Cable& cable = setup.cables[i];
    line("Cable", "{}: {:.6g} m long, {}through {}, {}", title_of_item("cable", cable.name, i), row->size,
         cable.anchor ? "from an anchor " : "", counted(std::ssize(cable.points), "point"),
         cable.pull ? fmt::format("drawn in by {:g} m", *cable.pull)
                    : fmt::format("with a tension of {:g} N", cable.tension.value_or(0)));
  }
  for (std::size_t i = 0; i < setup.springs.size(); ++i, ++row) {
    const Spring& spring = setup.springs[i];
    line("Spring", "{}: {:.6g} m long, {:.6g} m at rest, {:g} N/m{}", title_of_item("spring", spring.name, i),
         row->size, detail::Access::data(model).conditions.controls[row->control].keys.back()[0], spring.stiffness,
         spring.tension_only ? ", in tension only" : "");
  }
  for (std::size_t i = 0; i < setup.membranes.size(); ++i) {
    const Membrane& membrane = setup.membranes[i];
    line("Membrane", "{}: {:g} m thick, young {:g}, poisson {:g}, density {:g}",
         title_of_item("membrane", membrane.name, i), membrane.thickness, membrane.young, membrane.poisson,
         membrane.density);
  }
}

void print_stretch_test(const Setup& setup) {
  const Support& pulled = setup.supports.back();
  const auto axis = std::ranges::max_element(pulled.displacement) - pulled.displacement.begin();
  line("Assumed", "a stretch test, since there are no supports or loads: along {}, the lowest 5% ({} nodes)",
       "xyz"[axis], setup.supports.front().nodes.size());
  line("", "is held, and the highest 5% ({} nodes) is pulled by {:.6g}", pulled.nodes.size(),
       pulled.displacement.at(axis).value_or(0));
  line("", "set your own with flags, as in --scale 0.001 --fix zmin --gravity, or a scene (docs/scenes.md)");
}

void print_time_step(const Scene& scene, const TimeStepReport& step) {
  line("Step", "at least {:.3g} s is stable at rest, and a run usually finds twice that; {} limits it", step.time_step,
       describe_element(scene.mesh_file, step.limiting_element));
  if (step.added_mass > 0) {
    line("", "mass scaling adds {:.2g}% to the mass (--max-added-mass); with none, the step is {:.3g} s",
         100 * step.added_mass, step.unscaled_time_step);
    line("", "it multiplies no node's mass by more than {:.3g}", step.largest_mass_factor);
  } else {
    line("", "no mass is added");
  }
}

void print_analysis(const Scene& scene, const Model& model) {
  const Analysis& analysis = scene.setup.analysis;
  if (analysis.type == AnalysisType::statics) {
    line("Analysis", "static, to a residual of {:g}; --duration or --steps makes it dynamic", analysis.tolerance);
    return;
  }
  line("Analysis", "dynamic, for {}, with {} and damping {:g} /s",
       analysis.steps > 0 ? counted(analysis.steps, "step") : fmt::format("{:g} s", analysis.duration),
       analysis.time_step > 0 ? fmt::format("steps of at most {:g} s", analysis.time_step) : "an automatic step",
       analysis.damping);
  print_time_step(scene, model.time_step_report());
}

void print_measurements(const Setup& setup, const Measurements& measured) {
  for (std::size_t i = 0; i < measured.reactions.size(); ++i) {
    line("", "reaction on {}: {} N, torque {} N m", setup.supports[i].name, text_of(measured.reactions[i].force),
         text_of(measured.reactions[i].torque));
  }
  for (std::size_t i = 0; i < measured.probes.size(); ++i) {
    line("", "probe {} moved by {}, and turned by {:.4g} degrees", setup.probes[i].name, text_of(measured.probes[i]),
         detail::length_of(detail::vec_of(measured.probe_rotations[i])));
  }
  for (std::size_t i = 0; i < measured.pressures.size(); ++i) {
    line("", "{} is {:.6g} Pa, and has swept {:.6g} m^3", detail::title_of_item("pressure", setup.pressures[i].name, i),
         measured.pressures[i].value, measured.pressures[i].volume_change);
  }
  const auto print_lines = [](const char* kind, const auto& items, std::span<const LineReading> readings) {
    for (std::size_t i = 0; i < readings.size(); ++i) {
      line("", "{} is {:.6g} m long, with a tension of {:.6g} N", detail::title_of_item(kind, items[i].name, i),
           readings[i].length, readings[i].tension);
    }
  };
  print_lines("cable", setup.cables, measured.cables);
  print_lines("spring", setup.springs, measured.springs);
  for (std::size_t i = 0; i < measured.tools.size(); ++i) {
    line("", "force on tool {}: {} N, torque {} N m", setup.tools[i].name, text_of(measured.tools[i].force),
         text_of(measured.tools[i].torque));
  }
  const Energies& energies = measured.energies;
  line("", "strain energy {:.6g} J{}", energies.strain,
       setup.analysis.type == AnalysisType::dynamics ? fmt::format(", kinetic {:.6g} J", energies.kinetic) : "");
  if (energies.balance) {
    line("", "external work {:.6g} J; the balance is off by {:.2g} J", energies.balance->external_work,
         energies.balance->error);
  }
}

}  // namespace

void print_problem(const Scene& scene, const Model& model) {
  print_mesh(scene, model);
  print_materials(scene);
  for (const std::string& selection : scene.selections) line("Selected", "{}", selection);
  print_actuators(scene.setup, model);
  if (scene.setup.gravity != Vector{}) line("Gravity", "{} m/s^2", text_of(scene.setup.gravity));
  if (scene.setup.prestress) {
    double longest = 0;
    for (const Vector& u : detail::Access::data(model).prestress.displacements)
      longest = std::max(longest, detail::length_of(detail::vec_of(u)));
    line("Prestress", "the unloaded shape is up to {:.4g} m from the mesh; --unloaded writes it", longest);
  }
  if (scene.stretch_test) print_stretch_test(scene.setup);
  print_analysis(scene, model);
  print_warnings(problem_warnings(scene, model));
}

void print_view(const Scene& scene, const detail::LiveView& view) {
  print_mesh(scene, view.model());
  print_materials(scene);
  if (scene.stretch_test) print_stretch_test(scene.setup);
  for (const std::string& selection : scene.selections) line("Selected", "{}", selection);
  print_warnings(view.warnings());
  line("Device", "{}", view.device_name());
  line("View", "{}", view.address());
  line("", "from another machine, first run there: ssh -N -L {0}:127.0.0.1:{0} THIS_HOST", view.port());
  line("", "Ctrl-C ends it");
}

void print_check(const Scene& scene, const Model& model, const detail::MeshQuality& quality) {
  const MeshFile& file = scene.mesh_file;
  if (scene.setup.analysis.type == AnalysisType::statics) print_time_step(scene, model.time_step_report());
  line("Top", "the highest node is at {}",
       text_of(std::ranges::max(file.mesh.nodes, {}, [](const Vector& x) { return x[2]; })));
  line("Regions", "{}", list_of(file.regions));
  line("Node sets", "{}", list_of(file.node_sets));
  line("Arrays", "of points: {}; of cells: {}", list_of(file.point_arrays), list_of(file.cell_arrays));
  line("Quality", "shape (1 is regular): median {:.3g}, least {:.3g}, in {}", quality.median_shape, quality.least_shape,
       describe_element(file, quality.worst_element));
  line("", "altitude: median {:.3g}, least {:.3g}; {} with a shape below {:g}", quality.median_altitude,
       quality.least_altitude, counted(quality.slivers, "sliver"), detail::sliver_shape);
}

void print_ranks(int working, int all) {
  line("Ranks", "{}{}", working, working < all ? fmt::format(" of {}; the mesh is too small for more", all) : "");
}

void print_device(const Model& model, const Simulation& simulation) {
  const Options& options = simulation.options();
  const std::string& reason = simulation.fallback_reason();
  line("Device", "{} ({}){}", name_of(options.device), simulation.device_name(),
       reason.empty() ? "" : ", since " + reason);
  line("Method", "{} assembly, {} layout, {} element, {}", name_of(options.assembly), name_of(options.layout),
       name_of(model.setup().element), name_of(options.precision));
}

void print_outcome(const Scene& scene, const Model& model, const Outcome& outcome) {
  const StepReport& report = outcome.report;
  const double element_steps =
      static_cast<double>(report.steps - outcome.first_step) * static_cast<double>(model.report().tets);
  const std::string pace = fmt::format(" ({:.1f} M tetrahedra/s)", element_steps / outcome.solve_seconds / 1e6);
  line("Result", "{} after {} steps, in {:.3g} s{}", name_of(report.status), report.steps, outcome.solve_seconds,
       report.solver == Solver::implicit_solver ? "" : pace);
  if (scene.setup.analysis.type == AnalysisType::statics) {
    line("", "residual {:.2g}; the mesh's error in the energy norm is about {:.2g}%", report.residual,
         100 * outcome.stresses.error_estimate);
  } else {
    line("", "{:.6g} s simulated; the time step is {:.3g} s", report.time, report.time_step);
  }
  line("", "{} solver, {} force evaluations", name_of(report.solver), report.force_evaluations);
  if (report.in_double) line("", "finished in double, since float rounds too coarsely for this problem");
  line("", "largest displacement {:.6g}", outcome.max_displacement);
  if (outcome.pieces) line("", "the solid is in {} piece{}", *outcome.pieces, *outcome.pieces == 1 ? "" : "s");
  line("", "peak von Mises stress {:.6g} Pa", outcome.stresses.peak_von_mises.back().second);
  print_measurements(scene.setup, outcome.measurements);
  print_warnings(run_warnings(scene, model, outcome));
  if (const std::string why = explain_shortfall(scene, model, outcome); !why.empty())
    say(stderr, "fem_solve: {}\n", why);
}

}  // namespace tetfem::cli
