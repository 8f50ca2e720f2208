#include "tetfem/simulation.hpp"

#include <fmt/core.h>

#include <cmath>

#include "solver/access.hpp"
#include "solver/dynamics.hpp"
#include "solver/statics.hpp"
#include "tetfem/error.hpp"

namespace tetfem {
namespace detail {

struct SimulationState {
  SimulationState(Model shared_model, const Options& options, const Tuning& tuning)
      : owner(std::move(shared_model)),
        model(Access::data(owner)),
        target(choose_target(options, tuning)),
        engine(make_engine(model, target)) {
    if (model.setup.analysis.type == AnalysisType::dynamics) {
      dynamics = std::make_unique<Dynamics>(*engine, model.setup.analysis, control);
    } else {
      statics = std::make_unique<Statics>(*engine, model, control);
    }
  }

  void check_size(std::size_t size) const {
    if (size != model.mesh.nodes.size()) {
      throw InputError(
          fmt::format("an array has {} entries, but the mesh has {} nodes", size, model.mesh.nodes.size()));
    }
  }

  Model owner;
  const ModelData& model;
  Target target;
  std::unique_ptr<Engine> engine;
  RunControl control;
  std::unique_ptr<Dynamics> dynamics;  // one of these two
  std::unique_ptr<Statics> statics;
};

Simulation Access::simulation(const Model& model, const Options& options, const Tuning& tuning) {
  return Simulation(std::make_unique<SimulationState>(model, options, tuning));
}

Engine& Access::engine(Simulation& simulation) { return *simulation.state_->engine; }

}  // namespace detail

using detail::count_of;
using detail::Field;

Simulation::Simulation(const Model& model, const Options& options)
    : Simulation(detail::Access::simulation(model, options, {})) {}
Simulation::Simulation(std::unique_ptr<detail::SimulationState> state) : state_(std::move(state)) {}
Simulation::Simulation(Simulation&& other) noexcept = default;
Simulation& Simulation::operator=(Simulation&& other) noexcept = default;
Simulation::~Simulation() = default;

StepReport Simulation::run() { return state_->dynamics ? state_->dynamics->run() : state_->statics->run(); }

StepReport Simulation::advance(double seconds) {
  if (!state_->dynamics) throw InputError("a static analysis has no time to advance; call run()");
  return state_->dynamics->advance(seconds);
}

Progress Simulation::progress() const {
  const std::int64_t steps = state_->engine->steps_finished();
  return {steps, state_->control.fraction_at(steps)};
}

void Simulation::cancel() { state_->control.cancel(); }

void Simulation::set_state(std::span<const Vector> displacements, std::span<const Vector> velocities) {
  for (const std::span<const Vector> values : {displacements, velocities}) {
    if (!values.empty()) state_->check_size(values.size());
    for (int node = 0; node < count_of(values); ++node) {
      if (!std::isfinite(values[node][0] + values[node][1] + values[node][2])) {
        throw InputError(fmt::format("the state given for node {} is not finite", node));
      }
    }
  }
  state_->engine->write(Field::displacement, displacements);
  state_->engine->write(Field::half_step_velocity, state_->dynamics ? velocities : std::span<const Vector>{});
  if (state_->dynamics) state_->dynamics->restart();
  if (state_->statics) state_->statics->restart();
}

void Simulation::read_displacements(std::span<Vector> out) {
  state_->check_size(out.size());
  state_->engine->read(Field::displacement, out);
}

void Simulation::read_velocities(std::span<Vector> out) {
  const detail::SimulationState& state = *state_;
  state.check_size(out.size());
  if (!state.dynamics) {
    std::ranges::fill(out, Vector{});
    return;
  }
  // The stored velocities are half a step behind.
  state.engine->read(Field::half_step_velocity, out);
  std::vector<Vector> forces(state.model.mesh.nodes.size());
  read_internal_forces(forces);
  const double lag = state.dynamics->velocity_lag();
  const double motion_rate = state.dynamics->motion().slope;
  const Setup& setup = state.model.setup;
  for (int node = 0; node < count_of(out); ++node) {
    if (state.model.mass(node) == 0) continue;
    for (int axis = 0; axis < 3; ++axis) {
      double& v = out[node][axis];
      v += lag * (setup.gravity[axis] - forces[node][axis] / state.model.mass(node) - setup.analysis.damping * v);
      if (const std::optional<double> full = state.model.prescribed(node, axis)) v = *full * motion_rate;
    }
  }
}

void Simulation::read_internal_forces(std::span<Vector> out) {
  state_->check_size(out.size());
  state_->engine->find_forces();
  state_->engine->read(Field::scratch, out);
}

std::vector<Vector> Simulation::reactions() {
  const detail::SimulationState& state = *state_;
  const Setup& setup = state.model.setup;
  const double load = state.dynamics ? 1 : state.statics->load();
  // Per unit of mass and of prescribed displacement, the force that moving the held nodes themselves takes.
  const detail::Ramp motion = state.dynamics ? state.dynamics->motion() : detail::Ramp{};
  const double drive = motion.curvature + setup.analysis.damping * motion.slope;

  std::vector<Vector> forces(state.model.mesh.nodes.size());
  read_internal_forces(forces);
  std::vector<Vector> totals(setup.supports.size());
  for (int node = 0; node < count_of(forces); ++node) {
    for (int axis = 0; axis < 3; ++axis) {
      if (const std::optional<double> full = state.model.prescribed(node, axis)) {
        totals[state.model.holders[node].of_axis[axis] - 1][axis] +=
            forces[node][axis] + state.model.mass(node) * (*full * drive - load * setup.gravity[axis]);
      }
    }
  }
  return totals;
}

Energies Simulation::energies() {
  std::vector<Vector> velocities(state_->model.mesh.nodes.size());
  read_velocities(velocities);
  Energies energies;
  for (int node = 0; node < count_of(velocities); ++node) {
    for (const double v : velocities[node]) energies.kinetic += state_->model.mass(node) * v * v / 2;
  }
  energies.strain = state_->engine->survey({.job = detail::NodeJob::read_survey}).strain_energy;
  return energies;
}

const Options& Simulation::options() const { return state_->target.options; }

std::string Simulation::device_name() const { return state_->engine->device_name(); }

}  // namespace tetfem
