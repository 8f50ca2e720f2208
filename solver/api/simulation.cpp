#include "tetfem/simulation.hpp"

#include <fmt/core.h>

#include <cmath>

#include "kernels/cpu/cpu_executor.hpp"
#include "mesh/parallel.hpp"
#include "solver/analysis/dynamics.hpp"
#include "solver/analysis/implicit_dynamics.hpp"
#include "solver/analysis/statics.hpp"
#include "solver/api/access.hpp"
#include "solver/api/simulation_state.hpp"
#include "solver/common/requirements.hpp"
#include "solver/common/vectors.hpp"
#include "solver/contact/surface.hpp"
#include "solver/cutting/cut_cells.hpp"
#include "solver/engine/engine_state.hpp"
#include "solver/model/quadratic_mesh.hpp"
#include "solver/stresses/element_results.hpp"
#include "solver/stresses/nodal_results.hpp"
#include "tetfem/error.hpp"

namespace tetfem {
namespace detail {

namespace {

constexpr const char* crossing_record = "passed_through";

// The displacements count from the mesh. A prestress has been there for long, so Prony terms have relaxed under it.
void write_displacements(const ModelData& model, Engine& engine, std::span<const Vector> displacements) {
  if (!model.setup.prestress) return engine.write(Field::displacement, displacements);
  std::vector<Vector> whole = model.prestress.displacements;
  if (model.materials.history_terms > 0)
    engine.write_state(history_field, DeformedMesh(model, whole).relaxed_history());
  for (int node = 0; node < count_of(displacements); ++node)
    whole[node] = array_of(vec_of(whole[node]) + vec_of(displacements[node]));
  engine.write(Field::displacement, whole);
}

std::unique_ptr<Procedure> make_procedure(MixedPrecisionEngine& engine, const ModelData& model, Controls& controls,
                                          RunControl& control, const SolverChoice& choice, Cutter& cutter) {
  if (model.setup.prestress) write_displacements(model, engine, {});
  if (!model.is_dynamic()) return std::make_unique<Statics>(engine, model, controls, control, choice, cutter);
  if (!model.setup.initial_velocities.empty()) engine.write(Field::half_step_velocity, model.setup.initial_velocities);
  if (model.setup.analysis.solver == Solver::implicit_solver)
    return std::make_unique<ImplicitDynamics>(engine, model, controls, control);
  return std::make_unique<Dynamics>(engine, model, controls, control, cutter);
}

Options in_precision_for(const ModelData& model, Options options) {
  if (model.setup.analysis.solver == Solver::implicit_solver) options.precision = Precision::float64;
  return options;
}

// Instruction sets round differently, and the copies of a node on the partition interface must stay equal.
Tuning common_to(const Part& part, Tuning tuning) {
  tuning.instruction_set = part.least(tuning.instruction_set.value_or(best_instruction_set()));
  return tuning;
}

}  // namespace

SimulationState::SimulationState(Model shared_model, const Options& options, const Tuning& tuning)
    : owner(std::move(shared_model)),
      model(Access::data(owner)),
      given_options(options),
      target(choose_target(in_precision_for(model, options), common_to(model.part, tuning))),
      controls(model),
      choice(choose_solver(model, target)),
      engine(std::make_unique<MixedPrecisionEngine>(model, controls, target, choice.starts_implicit)),
      control(model.part),
      cutter(*engine, model, controls),
      procedure(make_procedure(*engine, model, controls, control, choice, cutter)),
      post_processor(model, controls, *engine),
      wrenches(model.setup.tools.size()),
      crossings(model) {
  const TeamSize team(target.options.threads);
  post_processor.zero(procedure->time_state());
  find_wrenches();
}

void SimulationState::read_nodal(std::span<Vector> out, const auto& read) const {
  if (model.added_edges.empty() || count_of(out) != model.given_nodes()) {
    require_size(out.size(), model.mesh.nodes.size(), "nodes");
    read(out);
    return;
  }
  std::vector<Vector> all(model.mesh.nodes.size());
  read(std::span(all));
  std::copy_n(all.begin(), out.size(), out.begin());
}

// The last step's wrenches will do, unless there was none or it was taken back.
StepReport SimulationState::finish(StepReport report) {
  report.passed_through = passed_through;
  report.cutting_stopped = cutter.has_stopped();
  const bool stepped = std::exchange(steps_at_wrenches, engine->steps_started()) != engine->steps_started();
  if (stepped && (report.status == Status::completed || report.status == Status::converged)) {
    read_wrenches();
  } else {
    find_wrenches();
  }
  return report;
}

// A look costs about as much as a hundred steps on a CPU.
void SimulationState::look_for_crossings(std::int64_t passes, bool is_due) {
  const std::int64_t interval = target.gpu && model.setup.analysis.solver != Solver::implicit_solver ? 16384 : 1024;
  if (passed_through || (!is_due && passes < passes_at_look + interval)) return;
  passes_at_look = passes;
  const TeamSize team(target.options.threads);
  std::vector<Vector> displacements(model.node_capacity());
  engine->read(Field::displacement, displacements);
  if (engine->is_cut()) {
    passed_through = sides_overlap(*engine->cut_mesh(), displacements);
    return;
  }
  displacements.resize(model.mesh.nodes.size());
  passed_through = model.part.any(crossings.finds_crossing(displacements));
}

StepReport SimulationState::run_to(double fraction) {
  control.set_watcher([this](std::int64_t passes) { look_for_crossings(passes, false); });
  const StepReport report = procedure->run_to(fraction);
  if (report.status == Status::completed || report.status == Status::converged)
    look_for_crossings(report.force_evaluations, fraction == 1 || !model.is_dynamic());
  return finish(report);
}

StepReport SimulationState::advance(double seconds) {
  control.set_watcher({});
  crossings.forget();
  return finish(procedure->advance(seconds));
}

void SimulationState::set_active_stresses(DeformedMesh& deformed) const {
  std::vector<double> values(model.conditions.value_count);
  for (int index = 0; index < controls.size(); ++index) {
    const Control& it = model.conditions.controls[index];
    if (it.scales_stiffness) values[it.first_value] = controls.vector(index, procedure->factor(index).value).x;
  }
  deformed.set_boundary_values(values);
}

void SimulationState::find_wrenches() {
  if (wrenches.empty()) return;
  post_processor.find_results(procedure->time_state());
  read_wrenches();
}

void SimulationState::read_wrenches() {
  if (wrenches.empty()) return;
  const ContactReport report = engine->contact()->report();
  for (int tool = 0; tool < count_of(wrenches); ++tool) {
    wrenches[tool] = wrench_of(model, controls, report, tool, procedure->factor(tool_control(model, tool)).value);
  }
}

Simulation Access::simulation(const Model& model, const Options& options, const Tuning& tuning) {
  return Simulation(std::make_unique<SimulationState>(model, options, tuning));
}

MixedPrecisionEngine& Access::engine(Simulation& simulation) { return *simulation.state_->engine; }

StepReport Access::advance(Simulation& simulation, double seconds) { return simulation.state_->advance(seconds); }

Cutter& Access::cutter(Simulation& simulation) { return simulation.state_->cutter; }

Procedure& Access::procedure(Simulation& simulation) { return *simulation.state_->procedure; }

// The readings depend on the displacements alone, so the lags of velocities and histories do not matter.
void Access::read_actuators(Simulation& simulation, std::span<double> factors, std::span<ActuatorReading> out) {
  SimulationState& state = *simulation.state_;
  for (int index = 0; index < count_of(factors); ++index) factors[index] = state.procedure->factor(index).value;
  static_cast<void>(state.engine->visit_with_forces({.job = NodeJob::observe}, factors, 0));
  state.engine->read_actuators(out);
}

void Access::withdraw_stop(Simulation& simulation) { simulation.state_->control.take_stop(); }

}  // namespace detail

using detail::count_of;
using detail::Field;

Simulation::Simulation(const Model& model, const Options& options)
    : Simulation(detail::Access::simulation(model, options, {})) {}
Simulation::Simulation(std::unique_ptr<detail::SimulationState> state) : state_(std::move(state)) {}
Simulation::Simulation(Simulation&& other) noexcept = default;
Simulation& Simulation::operator=(Simulation&& other) noexcept = default;
Simulation::~Simulation() = default;

StepReport Simulation::run() { return run_to(1); }

StepReport Simulation::run_to(double fraction) {
  if (!(fraction >= 0 && fraction <= 1)) throw InputError(fmt::format("cannot run to {} of the analysis", fraction));
  return state_->run_to(fraction);
}

StepReport Simulation::advance(double seconds) {
  if (!(seconds >= 0) || std::isinf(seconds)) throw InputError(fmt::format("cannot advance by {} s", seconds));
  const StepReport report = state_->advance(seconds);
  state_->procedure->catch_up();
  return report;
}

Progress Simulation::progress() const {
  const std::int64_t steps = state_->engine->steps_finished();
  return {steps, state_->control.fraction_at(steps)};
}

void Simulation::cancel() { state_->control.cancel(); }

void Simulation::pause() { state_->control.pause(); }

State Simulation::save_state() {
  detail::Records records;
  detail::store_engine_state(state_->model, *state_->engine, records);
  state_->cutter.store(records);
  state_->controls.store(records);
  state_->procedure->store(records);
  state_->post_processor.list_state(detail::RecordWriter(records));
  if (state_->passed_through) records[detail::crossing_record] = {1};
  return detail::Access::state({state_->owner, std::move(records)});
}

void Simulation::restore_state(const State& state) {
  if (const detail::ModelData& model = detail::Access::data(state.data_->model); &model != &state_->model) {
    const bool has_other_materials = model.source && model.source == state_->model.source;
    if (!has_other_materials && (!model.on_corners || model.on_corners != state_->model.on_corners))
      throw InputError("the state is of another model");
    if (state_->engine->is_pinned()) throw InputError("a state of other materials does not go with a real-time loop");
    Simulation other(state.data_->model, state_->given_options);
    other.restore_state(state);
    if (has_other_materials) state_->hand_exports_to(*other.state_);
    *this = std::move(other);
    return;
  }
  const detail::RecordReader reader(state.data_->records);
  // Nothing changes until all of it has been read once.
  detail::check_engine_state(state_->model, reader);
  detail::Controls(state_->controls).load(reader);
  state_->cutter.check(reader);
  state_->procedure->check(reader);
  detail::PostProcessor(state_->post_processor).list_state(reader);

  state_->cutter.load(reader);
  detail::load_engine_state(state_->model, *state_->engine, reader);
  state_->controls.load(reader);
  state_->engine->update_constraints();
  state_->procedure->load(reader);
  state_->post_processor.list_state(reader);
  state_->passed_through = !reader.optional_list(detail::crossing_record).empty();
  state_->forget_way();
  state_->find_wrenches();
}

void Simulation::set_state(std::span<const Vector> displacements, std::span<const Vector> velocities) {
  for (const std::span<const Vector> values : {displacements, velocities}) {
    if (!values.empty() && count_of(values) != state_->model.given_nodes())
      detail::require_size(values.size(), state_->model.mesh.nodes.size(), "nodes");
    for (int node = 0; node < count_of(values); ++node) {
      if (!detail::is_finite(values[node])) {
        throw InputError(fmt::format("the state given for node {} is not finite", node));
      }
    }
  }
  state_->engine->set_promoted(false);
  for (const detail::StateField& field : state_->model.conditions.fields) state_->engine->write_state(field.name, {});
  std::vector<Vector> room;
  const auto over_all = [&](std::span<const Vector> values) {
    return detail::over_all_nodes(state_->model.added_edges, state_->model.given_nodes(), values, room);
  };
  detail::write_displacements(state_->model, *state_->engine, over_all(displacements));
  state_->engine->write(Field::half_step_velocity,
                        over_all(state_->model.is_dynamic() ? velocities : std::span<const Vector>{}));
  state_->procedure->restart();
  state_->passed_through = false;
  state_->forget_way();
  const detail::TeamSize team(state_->target.options.threads);
  state_->post_processor.zero(state_->procedure->time_state());
  state_->find_wrenches();
}

void Simulation::read_displacements(std::span<Vector> out) {
  state_->read_nodal(out, [&](std::span<Vector> all) {
    state_->engine->read(Field::displacement, all);
    state_->model.count_from_mesh(all);
    detail::copy_to_merged(state_->model.merged_nodes, all);
  });
}

void Simulation::read_velocities(std::span<Vector> out) {
  const detail::TeamSize team(state_->target.options.threads);
  state_->read_nodal(out, [&](std::span<Vector> all) {
    state_->post_processor.read_velocities(state_->procedure->time_state(), all);
    detail::copy_to_merged(state_->model.merged_nodes, all);
  });
}

void Simulation::read_internal_forces(std::span<Vector> out) {
  state_->read_nodal(out, [&](std::span<Vector> all) {
    state_->engine->find_forces(state_->procedure->time_state().history_lag);
    state_->engine->read(Field::scratch, all);
  });
}

DeviceArray Simulation::device_array(NodalField field) {
  Field source = Field::scratch;
  if (field == NodalField::displacement) {
    source = Field::displacement;
  } else if (field == NodalField::velocity) {
    state_->post_processor.find_velocities(state_->procedure->time_state());
  } else if (field == NodalField::internal_force) {
    state_->engine->find_forces(state_->procedure->time_state().history_lag);
  } else {
    throw InputError(fmt::format("there is no nodal field {}", static_cast<int>(field)));
  }
  const Options& chosen = options();
  return {state_->engine->export_field(source, field), count_of(state_->model.mesh.nodes), chosen.precision,
          chosen.device, chosen.gpu};
}

Measurements Simulation::measure() {
  const detail::TeamSize team(state_->target.options.threads);
  return state_->post_processor.measure(*state_->procedure);
}

double Simulation::time() const { return state_->procedure->time(); }

const Model& Simulation::model() const { return state_->owner; }

const Options& Simulation::options() const { return state_->target.options; }

std::string Simulation::device_name() const { return state_->engine->device_name(); }

const std::string& Simulation::fallback_reason() const { return state_->target.fallback_reason; }

}  // namespace tetfem
