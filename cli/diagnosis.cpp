#include "cli/diagnosis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "io/text.hpp"
#include "report/page_json.hpp"
#include "solver/api/access.hpp"
#include "solver/common/names.hpp"
#include "solver/model/actuators.hpp"
#include "solver/model/cutting.hpp"
#include "solver/model/supports.hpp"
#include "solver/schema/checks.hpp"

namespace tetfem::cli {
namespace {

bool is_driven_without_tools(Setup setup) {
  setup.tools.clear();
  std::erase_if(setup.supports, std::not_fn(detail::moves));
  if (setup.analysis.type == AnalysisType::statics) setup.initial_velocities.clear();
  return detail::has_conditions(setup);
}

// A probe dents a body that is held well, so nothing moves much further than the probe does.
bool gives_way_to_a_probe(const Setup& setup, const Outcome& outcome) {
  if (outcome.report.status != Status::converged || setup.tools.size() != 1 || is_driven_without_tools(setup))
    return false;
  const Tool& tool = setup.tools.front();
  const double travel = detail::length_of(detail::vec_of(outcome.measurements.tools.front().position) -
                                          detail::vec_of(tool.path.front().position));
  return tool.shape == ToolShape::sphere && tool.mass == 0 && setup.contact == std::nullopt &&
         std::ranges::count(setup.supports, tool.name, &Support::tool) == 0 && travel > 0 &&
         outcome.max_displacement > 1.5 * travel;
}

// Free tools may rest on it.
bool is_a_floor(const Setup& setup, std::size_t tool) {
  return setup.tools[tool].shape == ToolShape::plane &&
         std::ranges::any_of(setup.tools, [](const Tool& other) { return other.mass > 0; });
}

// Newton's method goes back to the last load that the body carried.
bool ends_in_equilibrium(const Model& model, const StepReport& report) {
  const detail::ModelData& data = detail::Access::data(model);
  return !data.is_dynamic() && report.solver == Solver::implicit_solver && report.time < data.duration();
}

// Of the largest ball about its position that it holds. That of a mesh is not known.
double inner_radius(const Tool& tool) {
  if (tool.shape == ToolShape::box) return std::ranges::min(tool.size) / 2;
  return tool.shape == ToolShape::sphere || tool.shape == ToolShape::capsule ? tool.radius : 0;
}

void add_overlapping_tools(std::span<const Tool> tools, std::span<const Wrench> wrenches,
                           std::vector<std::string>& warnings) {
  for (std::size_t i = 0; i < wrenches.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const double apart =
          detail::length_of(detail::vec_of(wrenches[i].position) - detail::vec_of(wrenches[j].position));
      if (tools[i].mass + tools[j].mass == 0 || inner_radius(tools[i]) * inner_radius(tools[j]) == 0 ||
          apart >= 0.9 * (inner_radius(tools[i]) + inner_radius(tools[j])))
        continue;
      warnings.push_back(fmt::format(R"(tools "{}" and "{}" end inside each other: a free tool touches only planes )"
                                     "and the solid",
                                     detail::plain_text(tools[j].name), detail::plain_text(tools[i].name)));
      return;
    }
  }
}

void add_contact_warnings(const Setup& setup, const Outcome& outcome, std::vector<std::string>& warnings) {
  const Measurements& measured = outcome.measurements;
  for (std::size_t tool = 0; tool < measured.tool_penetrations.size(); ++tool) {
    if (!measured.tool_penetrations[tool].is_large) continue;
    warnings.push_back(fmt::format(
        R"(tool "{}" was up to {:.3g} m inside the surface, so its force may be wrong. Check that it starts clear of )"
        "the body, that it does not press on nodes that a support holds, and that its stiffness is not far below 1",
        detail::plain_text(setup.tools[tool].name), measured.tool_penetrations[tool].peak));
  }
  if (measured.contact && measured.contact->is_large) {
    warnings.push_back(fmt::format(
        "surfaces were up to {:.3g} m inside each other, so their forces may be wrong. Check that supports do not "
        "drive them together",
        measured.contact->peak));
  }
  add_overlapping_tools(setup.tools, measured.tools, warnings);
  if (!outcome.report.passed_through) return;
  warnings.emplace_back(
      setup.contact ? "the surface runs deep into itself in spite of [contact]. Check that bodies overlap by less "
                      "than a tenth of an element at the start, and that supports do not drive them together"
                    : "the surface has passed through itself, or one body through another. Add [contact] to the "
                      "scene to make them touch");
}

// In explicit dynamics a constraint is a stiff spring, until damping lets its multiplier take over.
void add_constraint_warnings(const Model& model, const Outcome& outcome, std::vector<std::string>& warnings) {
  constexpr double tolerated_share = 0.02;
  const detail::ModelData& data = detail::Access::data(model);
  const Measurements& measured = outcome.measurements;
  const StepReport& report = outcome.report;
  if (report.status != Status::completed && report.status != Status::converged) return;
  for (std::size_t index = 0; index < data.table(detail::actuator_table).size(); ++index) {
    const detail::ActuatorRow& row = data.table(detail::actuator_table)[index];
    if (row.law != detail::ActuatorLaw::constraint) continue;
    const detail::Control& control = data.conditions.controls[row.control];
    const double full = control.keys.back()[0];
    const double asked = full * detail::evaluate(control.curve, report.time, report.time).value;
    const double reached = row.is_line ? row.size - measured.cables[index - measured.pressures.size()].length
                                       : measured.pressures[index].volume_change;
    const double lack = row.is_line ? asked - reached : std::abs(asked - reached);
    if (full == 0 || lack <= std::max(tolerated_share * std::abs(full), 2 * row.least_tolerance)) continue;
    warnings.push_back(fmt::format("{} ends at {:.4g}, and not at {:.4g}. {}", control.key, reached, asked,
                                   data.is_explicit_dynamics()
                                       ? "It gives like a stiff spring until damping settles it. Add damping, give a "
                                         "shorter time_step, or use the implicit solver"
                                       : "Check that supports leave it something to move"));
  }
}

std::string advice(const Scene& scene, const Model& model, const Outcome& outcome) {
  const Analysis& analysis = scene.setup.analysis;
  const StepReport& report = outcome.report;
  constexpr const char* remesh = "remesh there if --check finds slivers";
  if (analysis.type == AnalysisType::dynamics) {
    return fmt::format("Check the units of the loads, the stiffness and --scale; load more slowly, with {}; or {}",
                       analysis.steps > 0 ? "more --steps" : "a longer --duration or a smooth curve", remesh);
  }
  if (outcome.pieces > model.report().bodies) {
    return fmt::format(
        "Cuts have left {} pieces, and one that nothing holds has no equilibrium: hold each, or give a --duration to "
        "let it fall",
        *outcome.pieces);
  }
  for (std::size_t tool = 0; tool < outcome.measurements.tools.size(); ++tool) {
    const Wrench& wrench = outcome.measurements.tools[tool];
    if (scene.setup.tools[tool].mass == 0 || wrench.force != Vector{}) continue;
    return fmt::format(R"(The solid does not carry the free tool "{}", which is at {} m: check that it has something )"
                       "to rest on, and cannot roll off",
                       detail::plain_text(scene.setup.tools[tool].name), detail::text_of(wrench.position));
  }
  if (report.status == Status::not_converged && report.steps >= analysis.max_iterations) {
    return "Raise max_iterations in the scene's [analysis], or --tolerance";
  }
  if (report.status == Status::not_converged && report.residual < 1e-2 && !ends_in_equilibrium(model, report)) {
    return "Try a larger --tolerance";
  }
  if (detail::Access::data(model).conditions.has_free_bodies && !detail::Access::data(model).can_touch()) {
    const bool has_bed =
        std::ranges::any_of(scene.setup.supports, [](const Support& it) { return it.stiffness.has_value(); });
    return has_bed
               ? "The spring beds may be too soft to hold the body: check their stiffness, and the units of the loads"
               : "The supports leave a body free to slide or turn, and its loads may drive it on: hold more of it";
  }
  const bool may_burst = std::ranges::any_of(scene.setup.pressures, [](const Pressure& it) { return it.value > 0; });
  return fmt::format(
      "The load may be more than the body can bear: check the units of the loads, the stiffness and --scale; or {}{}",
      remesh,
      may_burst ? ". To take a balloon past its limit pressure, give a volume_change in place of the value" : "");
}

void add_cutting_warnings(const Setup& setup, const Outcome& outcome, std::vector<std::string>& warnings) {
  if (outcome.report.cutting_stopped) {
    warnings.emplace_back(
        "the capacity for cuts was used up, so cutting stopped and the run went on without it. Give [cutting] a "
        "larger capacity");
  }
  const bool is_over = outcome.report.status == Status::completed || outcome.report.status == Status::converged;
  if (is_over && !outcome.is_cut && (!setup.cuts.empty() || detail::has_cutting_tools(setup))) {
    warnings.emplace_back(
        "nothing has been cut or removed. Check the places and times of the cuts and tools, and that they are in "
        "metres; "
        "a cut must be larger than an element");
  }
}

}  // namespace

detail::MeshQuality simulated_quality(const Scene& scene) {
  return detail::measure_quality(detail::edited_mesh(scene.mesh_file.mesh, scene.setup));
}

StressFacts stress_facts(const MeshFile& mesh_file, const Stresses& stresses) {
  StressFacts facts{stresses.probes,
                    {},
                    stresses.error_estimate,
                    stresses.too_stiff,
                    std::ranges::max_element(stresses.element_errors) - stresses.element_errors.begin()};
  for (const Group& region : mesh_file.regions) {
    double peak = 0;
    for (const int tet : region.members) peak = std::max(peak, stresses.peak_von_mises[tet]);
    facts.peak_von_mises.emplace_back(detail::key_of_region(region), peak);
  }
  facts.peak_von_mises.emplace_back("all", std::ranges::max(stresses.peak_von_mises));
  return facts;
}

ElementPlace locate_element(const MeshFile& mesh_file, std::int64_t index) {
  ElementPlace place{index, {}, {}};
  for (const int node : mesh_file.mesh.tets.at(index)) {
    for (int axis = 0; axis < 3; ++axis) place.position[axis] += mesh_file.mesh.nodes[node][axis] / 4;
  }
  const auto ids = std::ranges::find(mesh_file.cell_arrays, "element_id", &DataArray::name);
  if (ids != mesh_file.cell_arrays.end() && ids->components == 1) place.id = std::llround(ids->values[index]);
  return place;
}

std::string describe_element(const MeshFile& mesh_file, std::int64_t index) {
  const ElementPlace place = locate_element(mesh_file, index);
  return fmt::format("element {}{} at {}", index, place.id ? fmt::format(" (element_id {})", *place.id) : "",
                     detail::text_of(place.position));
}

std::vector<std::string> problem_warnings(const Scene& scene, const Model& model) {
  std::vector<std::string> warnings = model.warnings();
  warnings.insert(warnings.end(), scene.warnings.begin(), scene.warnings.end());
  warnings.insert(warnings.begin(), scene.mesh_file.warnings.begin(), scene.mesh_file.warnings.end());
  if (!is_driven_without_tools(scene.setup) && scene.setup.tools.empty()) {
    warnings.emplace_back("nothing loads or moves the body, so it stays at rest; add --gravity, or a load in a scene");
  }
  const Analysis& analysis = scene.setup.analysis;
  if (analysis.type == AnalysisType::statics && (analysis.damping > 0 || analysis.time_step > 0)) {
    warnings.emplace_back(
        "the analysis is static, so its damping and time step do nothing; --duration makes it dynamic");
  }
  return warnings;
}

std::vector<std::string> run_warnings(const Scene& scene, const Model& model, const Outcome& outcome) {
  const Analysis& analysis = scene.setup.analysis;
  std::vector<std::string> warnings;
  if (outcome.resumed_from_other_faces) {
    warnings.emplace_back(
        "the checkpoint is from a tetfem that loaded other faces than the mesh names. From there on the run has the "
        "right ones; start it afresh for the right history");
  }
  if (analysis.type == AnalysisType::dynamics && outcome.shortest_time_step < analysis.time_step) {
    warnings.push_back(
        fmt::format("the time step of {:g} s was shortened to {:.3g} s as the tissue stiffened, rang or was struck",
                    analysis.time_step, outcome.shortest_time_step));
  }
  for (std::size_t tool = 0; tool < outcome.measurements.tools.size() && outcome.report.status != Status::interrupted;
       ++tool) {
    const Wrench& wrench = outcome.measurements.tools[tool];
    // In dynamics it may have come and gone.
    if (wrench.force != Vector{} || scene.setup.tools[tool].action != ToolAction::touch ||
        scene.setup.tools[tool].mass > 0 || is_a_floor(scene.setup, tool) ||
        outcome.measurements.tool_penetrations[tool].is_large ||
        (analysis.type == AnalysisType::dynamics && outcome.max_displacement > 0))
      continue;
    warnings.push_back(fmt::format(R"(tool "{}" does not touch the body's surface at the end, when it is at {} m)",
                                   detail::plain_text(scene.setup.tools[tool].name), detail::text_of(wrench.position)));
  }
  add_cutting_warnings(scene.setup, outcome, warnings);
  add_contact_warnings(scene.setup, outcome, warnings);
  add_constraint_warnings(model, outcome, warnings);
  if (gives_way_to_a_probe(scene.setup, outcome)) {
    warnings.emplace_back(
        "the body moves much further than the tool. Unless it is meant to tip or bend, hold more of it");
  }
  if (const auto& balance = outcome.measurements.energies.balance; balance && balance->far_off) {
    warnings.push_back(
        fmt::format("the energy balance is far off, by {:.3g} J beside {:.3g} J of external work, so the motion may be "
                    "wrong. {}",
                    balance->error, balance->external_work,
                    outcome.report.solver == Solver::implicit_solver
                        ? "Long steps damp the ringing that a sudden load starts. If that does not matter, ramp the "
                          "load over one step; or else try a shorter --time-step"
                        : "Try a shorter --time-step, or --precision double"));
  }
  if (outcome.report.status == Status::converged && outcome.stresses.too_stiff) {
    warnings.push_back(fmt::format(
        "the answer is probably more than 20% too stiff, since the mesh is too coarse for {}: the error estimate is "
        "{:.2g}. "
        "{}. The error is greatest in {}",
        detail::name_of(model.setup().element), outcome.stresses.error_estimate,
        model.setup().element == Element::t10 ? "Refine the mesh where the cell array error_estimate is high"
        : outcome.pieces                      ? "Use a finer mesh"
                                              : "Use --element t10, or a finer mesh",
        describe_element(scene.mesh_file, outcome.stresses.worst_element)));
  }
  if (outcome.report.bucklings > 0) {
    warnings.emplace_back(
        "the body buckled or snapped through on the way, and was followed to a stable shape. A real one may go to "
        "another side");
  }
  if (outcome.report.inverted_elements > 0) {
    warnings.push_back(
        fmt::format("the result has {}, where it is wrong. Check the units of the loads and the stiffness, and that "
                    "the supports hold enough of the body",
                    detail::counted(outcome.report.inverted_elements, "inverted element")));
  }
  return warnings;
}

std::string explain_shortfall(const Scene& scene, const Model& model, const Outcome& outcome) {
  const StepReport& report = outcome.report;
  const Analysis& analysis = scene.setup.analysis;
  if (report.status == Status::completed || report.status == Status::converged) return "";
  const std::string when =
      analysis.type == AnalysisType::dynamics
          ? fmt::format("at time {:.6g} s, step {}", report.time, report.steps)
          : fmt::format("at iteration {}, under the loads of time {:.6g}", report.steps, report.time);
  if (report.status == Status::interrupted) return fmt::format("interrupted {}; the result is the state reached", when);
  const std::string where = report.failing_element < 0 ? ""
                                                       : ". The most distorted is " +
                                                             describe_element(scene.mesh_file, report.failing_element);
  const double duration = detail::Access::data(model).duration();
  if (ends_in_equilibrium(model, report)) {
    return fmt::format(
        "{}: the body carried its loads up to time {:.3g}, which is {:.3g}% of the way{}. {}. The result is the last "
        "equilibrium",
        report.status == Status::diverged ? "diverged" : "not converged", report.time, 100 * report.time / duration,
        where, advice(scene, model, outcome));
  }
  const std::string what = report.status == Status::diverged
                               ? "diverged " + when
                               : fmt::format("not converged {}, with a residual of {:.2g} and a tolerance of {:g}",
                                             when, report.residual, analysis.tolerance);
  const bool creeps = report.status == Status::not_converged && report.residual <= analysis.tolerance;
  const char* caveat = analysis.type == AnalysisType::statics ? ", which is not an equilibrium" : "";
  return fmt::format("{}{}{}. {}. The result is the last {}{}", what,
                     creeps ? ", since the body is still creeping" : "", where, advice(scene, model, outcome),
                     report.status == Status::diverged ? "good state" : "state", caveat);
}

}  // namespace tetfem::cli
