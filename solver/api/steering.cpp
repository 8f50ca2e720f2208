// What a `Simulation`'s user can change between calls.

#include "solver/api/simulation_state.hpp"
#include "solver/common/requirements.hpp"

namespace tetfem {
namespace {

using detail::require_item;

// The message is put together only on failure, since these calls must not allocate.
void aim(detail::SimulationState& state, int channel, const detail::Controls::Value& value, const char* what) {
  if (!std::ranges::all_of(value, [](double number) { return std::isfinite(number); })) {
    throw InputError(fmt::format("{} is not finite", what));
  }
  state.controls.aim(channel, value);
}

}  // namespace

void Simulation::move_tool(int tool, const Pose& pose) {
  require_item(tool, state_->model.setup.tools.size(), "tool");
  detail::require_pose(pose);
  state_->controls.aim(state_->model.tool_channel(tool), detail::value_of(pose));
}

void Simulation::move_support(int support, const Vector& displacement, double degrees) {
  const std::vector<Support>& supports = state_->model.setup.supports;
  require_item(support, supports.size(), "support");
  if (degrees != 0 && !supports[support].rotation) {
    throw InputError(
        fmt::format(R"(support "{}" cannot turn; give it a rotation in the set-up)", supports[support].name));
  }
  aim(*state_, support, {displacement[0], displacement[1], displacement[2], degrees}, "a support's motion");
}

void Simulation::set_force(int force, const Vector& total) {
  const Setup& setup = state_->model.setup;
  require_item(force, setup.forces.size(), "force");
  aim(*state_, detail::count_of(setup.supports) + force, {total[0], total[1], total[2]}, "a force");
}

void Simulation::set_traction(int traction, const Vector& value) {
  const Setup& setup = state_->model.setup;
  require_item(traction, setup.tractions.size(), "traction");
  aim(*state_, detail::count_of(setup.supports) + detail::count_of(setup.forces) + traction,
      {value[0], value[1], value[2]}, "a traction");
}

void Simulation::set_pressure(int pressure, double value) {
  const std::vector<Pressure>& pressures = state_->model.setup.pressures;
  require_item(pressure, pressures.size(), "pressure");
  aim(*state_, state_->model.gravity_channel() - detail::count_of(pressures) + pressure, {value, value, value},
      "a pressure");
}

void Simulation::set_gravity(const Vector& gravity) {
  if (state_->model.keeps_balance() && !state_->model.all_nodes_count_work()) {
    throw InputError("the energy balance cannot follow a gravity that the set-up does not have");
  }
  aim(*state_, state_->model.gravity_channel(), {gravity[0], gravity[1], gravity[2]}, "gravity");
}

int Simulation::grasp(int tool, double reach) {
  require_item(tool, state_->model.setup.tools.size(), "tool");
  detail::require_reach(reach);
  const double factor = state_->procedure->factor(state_->model.tool_channel(tool)).value;
  return state_->engine->history_variables().grasp(tool, state_->controls.frame(tool, factor), reach);
}

void Simulation::release(int tool) {
  require_item(tool, state_->model.setup.tools.size(), "tool");
  state_->engine->history_variables().release(tool);
}

Pose Simulation::tool_pose(int tool) const {
  require_item(tool, state_->model.setup.tools.size(), "tool");
  return state_->controls.pose(tool, state_->procedure->factor(state_->model.tool_channel(tool)).value);
}

std::span<const Wrench> Simulation::tool_wrenches() const { return state_->wrenches; }

}  // namespace tetfem
