#include "capi/boundary.hpp"
#include "capi/handles.hpp"
#include "capi/options.hpp"
#include "tetfem/error.hpp"

namespace tetfem::capi {
namespace {

constexpr Constants fields{"TETFEM_FIELD_",
                           std::array{NodalField::displacement, NodalField::velocity, NodalField::internal_force}};
constexpr Constants statuses{"TETFEM_STATUS_", std::array{Status::completed, Status::converged, Status::not_converged,
                                                          Status::diverged, Status::interrupted}};

tetfem_step_report report_of(const StepReport& report, const tetfem_simulation* handle) {
  handle->shared->last_report = report;
  return {.size = sizeof(tetfem_step_report),
          .status = statuses.to_c(report.status),
          .failing_element = static_cast<int32_t>(report.failing_element),
          .steps = report.steps,
          .inverted_elements = report.inverted_elements,
          .time = report.time,
          .time_step = report.time_step,
          .residual = report.residual};
}

void copy_lines(std::span<const LineReading> readings, double* lengths, double* tensions, int32_t count,
                const char* what) {
  require_count(count, readings.size(), what);
  std::ranges::transform(readings, rows_of<double>(lengths, count, "lengths").begin(), &LineReading::length);
  std::ranges::transform(readings, rows_of<double>(tensions, count, "tensions").begin(), &LineReading::tension);
}

}  // namespace

Simulation& simulation_of(const tetfem_simulation* handle) {
  SharedSimulation& shared = *required(handle, "simulation").shared;
  if (shared.in_loop && !handle->of_callback) throw InputError("a loop runs the simulation; stop the loop first");
  return shared.simulation;
}

extern "C" {

tetfem_error tetfem_simulation_create(const tetfem_model* model, const tetfem_options* options,
                                      tetfem_simulation** simulation) {
  return guarded(__func__, [&] {
    tetfem_simulation*& made = cleared(simulation, "simulation");
    made =
        new tetfem_simulation{std::make_shared<SharedSimulation>(required(model, "model").model, options_of(options))};
  });
}

void tetfem_simulation_destroy(tetfem_simulation* simulation) {
  if (simulation && !simulation->of_callback) delete simulation;
}

tetfem_error tetfem_simulation_get_options(const tetfem_simulation* simulation, tetfem_options* options) {
  return guarded(__func__, [&] {
    const Options& chosen = simulation_of(simulation).options();
    sized(options, "options") = {.size = sizeof *options,
                                 .device = devices.to_c(chosen.device),
                                 .gpu = chosen.gpu,
                                 .precision = precisions.to_c(chosen.precision),
                                 .assembly = assemblies.to_c(chosen.assembly),
                                 .layout = layouts.to_c(chosen.layout),
                                 .threads = chosen.threads,
                                 .stream = chosen.stream};
  });
}

tetfem_error tetfem_simulation_get_fallback_reason(const tetfem_simulation* simulation, const char** text) {
  return guarded(__func__, [&] {
    const std::string& reason = required(simulation, "simulation").shared->fallback_reason;
    required(text, "text") = reason.c_str();
  });
}

tetfem_error tetfem_simulation_advance(tetfem_simulation* simulation, double seconds, tetfem_step_report* report) {
  return guarded(__func__, [&] {
    tetfem_step_report& filled = sized(report, "report");
    filled = report_of(simulation_of(simulation).advance(seconds), simulation);
  });
}

tetfem_error tetfem_simulation_run_to(tetfem_simulation* simulation, double fraction, tetfem_step_report* report) {
  return guarded(__func__, [&] {
    tetfem_step_report& filled = sized(report, "report");
    filled = report_of(simulation_of(simulation).run_to(fraction), simulation);
  });
}

tetfem_error tetfem_simulation_get_solver_report(const tetfem_simulation* simulation, tetfem_solver_report* report) {
  return guarded(__func__, [&] {
    const StepReport& last = required(simulation, "simulation").shared->last_report;
    sized(report, "report") = {.size = sizeof *report,
                               .is_implicit = last.solver == Solver::implicit_solver ? 1 : 0,
                               .in_double = last.in_double ? 1 : 0,
                               .force_evaluations = last.force_evaluations,
                               .bucklings = last.bucklings};
  });
}

tetfem_error tetfem_simulation_get_progress(const tetfem_simulation* simulation, int64_t* steps, double* fraction) {
  return guarded(__func__, [&] {
    const Progress progress = required(simulation, "simulation").shared->simulation.progress();
    required(steps, "steps") = progress.steps;
    required(fraction, "fraction") = progress.fraction;
  });
}

tetfem_error tetfem_simulation_cancel(tetfem_simulation* simulation) {
  return guarded(__func__, [&] { simulation_of(simulation).cancel(); });
}

tetfem_error tetfem_simulation_move_tool(tetfem_simulation* simulation, int32_t tool, const tetfem_pose* pose) {
  return guarded(__func__, [&] { simulation_of(simulation).move_tool(tool, from_c(required(pose, "pose"))); });
}

tetfem_error tetfem_simulation_move_support(tetfem_simulation* simulation, int32_t support,
                                            const double displacement[3], double degrees) {
  return guarded(__func__, [&] {
    simulation_of(simulation).move_support(support, vector_of(displacement, "displacement"), degrees);
  });
}

tetfem_error tetfem_simulation_set_force(tetfem_simulation* simulation, int32_t force, const double total[3]) {
  return guarded(__func__, [&] { simulation_of(simulation).set_force(force, vector_of(total, "total")); });
}

tetfem_error tetfem_simulation_set_traction(tetfem_simulation* simulation, int32_t traction, const double value[3]) {
  return guarded(__func__, [&] { simulation_of(simulation).set_traction(traction, vector_of(value, "value")); });
}

tetfem_error tetfem_simulation_set_pressure(tetfem_simulation* simulation, int32_t pressure, double value) {
  return guarded(__func__, [&] { simulation_of(simulation).set_pressure(pressure, value); });
}

tetfem_error tetfem_simulation_set_gravity(tetfem_simulation* simulation, const double gravity[3]) {
  return guarded(__func__, [&] { simulation_of(simulation).set_gravity(vector_of(gravity, "gravity")); });
}

tetfem_error tetfem_simulation_set_load(tetfem_simulation* simulation, const char* key, const double* numbers,
                                        int32_t count) {
  return guarded(__func__, [&] {
    simulation_of(simulation).set_load(text_of(key, "key"), rows_of<const double>(numbers, count, "numbers"));
  });
}

tetfem_error tetfem_simulation_grasp(tetfem_simulation* simulation, int32_t tool, double reach, int32_t* held) {
  return guarded(__func__, [&] {
    const int count = simulation_of(simulation).grasp(tool, reach);
    if (held) *held = count;
  });
}

tetfem_error tetfem_simulation_release(tetfem_simulation* simulation, int32_t tool) {
  return guarded(__func__, [&] { simulation_of(simulation).release(tool); });
}

tetfem_error tetfem_simulation_get_tool_wrench(const tetfem_simulation* simulation, int32_t tool,
                                               tetfem_wrench* wrench) {
  return guarded(__func__, [&] {
    const std::span wrenches = simulation_of(simulation).tool_wrenches();
    require_index(tool, wrenches.size(), "tool");
    required(wrench, "wrench") = to_c(wrenches[tool]);
  });
}

tetfem_error tetfem_simulation_get_tool_pose(const tetfem_simulation* simulation, int32_t tool, tetfem_pose* pose) {
  return guarded(__func__, [&] { required(pose, "pose") = to_c(simulation_of(simulation).tool_pose(tool)); });
}

tetfem_error tetfem_simulation_read_penetration(tetfem_simulation* simulation, int32_t tool,
                                                tetfem_penetration* penetration) {
  return guarded(__func__, [&] {
    const Measurements measured = simulation_of(simulation).measure();
    const bool of_solid = tool == -1;
    if (!of_solid) require_index(tool, measured.tool_penetrations.size(), "tool");
    const Penetration found = of_solid ? measured.contact.value_or(Penetration{}) : measured.tool_penetrations[tool];
    sized(penetration, "penetration") = {
        .size = sizeof *penetration,
        .depth = found.depth,
        .peak = found.peak,
        .is_large = found.is_large ? 1 : 0,
        .passed_through = of_solid && simulation->shared->last_report.passed_through ? 1 : 0};
  });
}

tetfem_error tetfem_simulation_read_contact_pressures(tetfem_simulation* simulation, double* pressures, int32_t count) {
  return guarded(__func__, [&] {
    Simulation& source = simulation_of(simulation);
    require_count(count, source.model().nodes().size(), "the count of nodes");
    const std::span rows = rows_of<double>(pressures, count, "pressures");
    std::ranges::fill(rows, 0);
    std::ranges::copy(source.recover_stresses().contact_pressures, rows.begin());
  });
}

tetfem_error tetfem_simulation_read_reactions(tetfem_simulation* simulation, double* forces, double* torques,
                                              int32_t count) {
  return guarded(__func__, [&] {
    const std::vector<Reaction> reactions = simulation_of(simulation).measure().reactions;
    require_count(count, reactions.size(), "the count of supports");
    std::ranges::transform(reactions, rows_of<Vector>(forces, count, "forces").begin(), &Reaction::force);
    if (torques)
      std::ranges::transform(reactions, rows_of<Vector>(torques, count, "torques").begin(), &Reaction::torque);
  });
}

tetfem_error tetfem_simulation_read_probes(tetfem_simulation* simulation, double* displacements, double* rotations,
                                           int32_t count) {
  return guarded(__func__, [&] {
    const Measurements measured = simulation_of(simulation).measure();
    require_count(count, measured.probes.size(), "the count of probes");
    std::ranges::copy(measured.probes, rows_of<Vector>(displacements, count, "displacements").begin());
    std::ranges::copy(measured.probe_rotations, rows_of<Vector>(rotations, count, "rotations").begin());
  });
}

tetfem_error tetfem_simulation_read_pressures(tetfem_simulation* simulation, double* values, double* volume_changes,
                                              int32_t count) {
  return guarded(__func__, [&] {
    const std::vector<PressureReading> readings = simulation_of(simulation).measure().pressures;
    require_count(count, readings.size(), "the count of pressures");
    std::ranges::transform(readings, rows_of<double>(values, count, "values").begin(), &PressureReading::value);
    std::ranges::transform(readings, rows_of<double>(volume_changes, count, "volume_changes").begin(),
                           &PressureReading::volume_change);
  });
}

tetfem_error tetfem_simulation_read_cables(tetfem_simulation* simulation, double* lengths, double* tensions,
                                           int32_t count) {
  return guarded(__func__, [&] {
    copy_lines(simulation_of(simulation).measure().cables, lengths, tensions, count, "the count of cables");
  });
}

tetfem_error tetfem_simulation_read_springs(tetfem_simulation* simulation, double* lengths, double* tensions,
                                            int32_t count) {
  return guarded(__func__, [&] {
    copy_lines(simulation_of(simulation).measure().springs, lengths, tensions, count, "the count of springs");
  });
}

tetfem_error tetfem_simulation_read_field(tetfem_simulation* simulation, int32_t field, double* values, int32_t count) {
  return guarded(__func__, [&] {
    static constexpr Constants readers{
        "TETFEM_FIELD_",
        std::array{&Simulation::read_displacements, &Simulation::read_velocities, &Simulation::read_internal_forces}};
    (simulation_of(simulation).*readers.from_c(field))(rows_of<Vector>(values, count, "values"));
  });
}

tetfem_error tetfem_simulation_read_stresses(tetfem_simulation* simulation, double* stresses, int32_t count) {
  return guarded(__func__, [&] {
    Simulation& source = simulation_of(simulation);
    require_count(count, source.model().tet_count(), "the count of tetrahedra");
    const std::span rows = rows_of<SymmetricTensor>(stresses, count, "stresses");
    std::vector<ElementResult> results(rows.size());
    source.read_elements(results);
    std::ranges::transform(results, rows.begin(), &ElementResult::stress);
  });
}

tetfem_error tetfem_simulation_recover_stresses(tetfem_simulation* simulation, double* stresses, int32_t count,
                                                double* error_estimate) {
  return guarded(__func__, [&] {
    Simulation& source = simulation_of(simulation);
    if (stresses) require_count(count, source.model().nodes().size(), "the count of nodes");
    const std::span rows = rows_or_none<SymmetricTensor>(stresses, count, "stresses");
    const Stresses found = source.recover_stresses();
    if (stresses) std::ranges::transform(found.nodes, rows.begin(), &ElementResult::stress);
    if (error_estimate) *error_estimate = found.error_estimate;
  });
}

tetfem_error tetfem_simulation_get_device_array(tetfem_simulation* simulation, int32_t field,
                                                tetfem_device_array* array) {
  return guarded(__func__, [&] {
    const DeviceArray found = simulation_of(simulation).device_array(fields.from_c(field));
    sized(array, "array") = {.size = sizeof *array,
                             .data = found.data,
                             .nodes = static_cast<int32_t>(found.nodes),
                             .precision = precisions.to_c(found.precision),
                             .device = devices.to_c(found.device),
                             .gpu = found.gpu};
  });
}

tetfem_error tetfem_simulation_set_state(tetfem_simulation* simulation, const double* displacements,
                                         const double* velocities, int32_t count) {
  return guarded(__func__, [&] {
    Simulation& target = simulation_of(simulation);
    const std::size_t nodes = target.model().nodes().size();
    if ((displacements || velocities) && std::cmp_not_equal(count + target.model().report().added_nodes, nodes))
      require_count(count, nodes, "the count of nodes");
    target.set_state(rows_or_none<const Vector>(displacements, count, "displacements"),
                     rows_or_none<const Vector>(velocities, count, "velocities"));
  });
}

tetfem_error tetfem_simulation_save_state(tetfem_simulation* simulation, tetfem_state** state) {
  return guarded(__func__, [&] {
    tetfem_state*& made = cleared(state, "state");
    made = new tetfem_state{simulation_of(simulation).save_state()};
  });
}

tetfem_error tetfem_simulation_restore_state(tetfem_simulation* simulation, const tetfem_state* state) {
  return guarded(__func__, [&] { simulation_of(simulation).restore_state(required(state, "state").state); });
}

void tetfem_state_destroy(tetfem_state* state) { delete state; }

}  // extern "C"
}  // namespace tetfem::capi
