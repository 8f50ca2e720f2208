// Changing a simulation's materials, and the gradients by those and by all else.

#include "solver/api/model_draft.hpp"
#include "solver/api/simulation_state.hpp"
#include "solver/common/requirements.hpp"
#include "solver/gradients/gradient.hpp"

namespace tetfem {

void detail::SimulationState::hand_exports_to(SimulationState& next) const {
  if (engine->has_exported()) next.engine->exports() = engine->exports();
}

void Simulation::set_material(int material, const MaterialChange& change) {
  const detail::ModelData& data = state_->model;
  detail::require_item(material, data.setup.materials.size(), "material");
  if (data.setup.prestress)
    detail::Setting("prestress").refuse("set_material does not go with prestress; build a new model");
  if (state_->engine->is_pinned()) throw InputError("set_material does not go with a real-time loop; stop that first");
  const detail::TeamSize team(state_->target.options.threads);
  const Model changed = detail::with_material(data, material, change);
  Simulation next = detail::Access::simulation(changed, state_->given_options, state_->target.tuning);
  std::vector<Vector> velocities(data.is_explicit_dynamics() ? data.mesh.nodes.size() : 0);
  if (!velocities.empty()) read_velocities(velocities);
  const detail::Vec before = state_->procedure->energies_less_work();
  next.restore_state(detail::Access::state({changed, save_state().data_->records}));
  next.state_->procedure->note_new_materials(velocities, before);
  next.state_->controls.take_goals_of(state_->controls);
  state_->hand_exports_to(*next.state_);
  *this = std::move(next);
}

Gradient Simulation::gradient(const ResultWeights& weights) {
  const detail::TeamSize team(state_->target.options.threads);
  const detail::Seeds seeds = detail::checked_seeds(state_->model, weights);
  if (state_->controls.has_goals())
    throw InputError(
        "a gradient needs an equilibrium, and a load or a motion has changed since; run the simulation first");
  const State before = save_state();
  const detail::Controls controls = state_->controls;
  try {
    Gradient found = detail::find_gradient(state_->model, controls, *state_->engine, *state_->procedure, seeds);
    restore_state(before);
    return found;
  } catch (const InputError&) {
    restore_state(before);
    throw;
  }
}

}  // namespace tetfem
