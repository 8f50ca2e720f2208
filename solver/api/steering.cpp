// What a `Simulation`'s user can change between calls.

#include "solver/api/steering.hpp"

#include <fmt/format.h>

#include "solver/api/simulation_state.hpp"
#include "solver/common/requirements.hpp"
#include "solver/common/text.hpp"
#include "solver/contact/tools.hpp"

namespace tetfem {
namespace detail {

void require_pose(const Pose& pose) {
  if (!std::ranges::all_of(value_of(pose), [](double number) { return std::isfinite(number); })) {
    throw InputError("a tool's pose has a quaternion of 0, or is not finite");
  }
}

void require_driven(const Tool& tool) {
  if (tool.mass > 0) throw InputError(fmt::format(R"(tool "{}" has a mass, and moves freely)", tool.name));
}

void require_movable(const Support& support, bool turns) {
  if (!support.tool.empty())
    throw InputError(fmt::format(R"(support "{}" moves with a tool; move that)", support.name));
  if (turns && !support.rotation)
    throw InputError(fmt::format(R"(support "{}" cannot turn; give it a rotation in the set-up)", support.name));
}

double lowest_value_of(std::string_view key) {
  if (key.ends_with(".gas") || key.ends_with(".young")) return std::numeric_limits<double>::min();
  const bool is_size = key.ends_with(".tension") || key.ends_with(".rest_length") || key.ends_with(".stress");
  return is_size ? 0 : -std::numeric_limits<double>::infinity();
}

void require_possible(std::string_view key, double value) {
  const double lowest = lowest_value_of(key);
  if (value < lowest)
    throw InputError(fmt::format("{} must be {}, not {}", key, lowest > 0 ? "above 0" : "0 or more", value));
}

int control_of_load(const ModelData& model, std::string_view key) {
  const std::vector<Control>& controls = model.conditions.controls;
  const int index = model.conditions.find_control(key);
  const auto takes_numbers = [](const Control& it) {
    return it.kind == ControlKind::load || it.kind == ControlKind::parameter;
  };
  if (index < 0 || !takes_numbers(controls[index])) {
    std::vector<std::string> keys;
    for (const Control& control : controls) {
      if (takes_numbers(control)) keys.push_back(control.key);
    }
    throw InputError(fmt::format(R"(the set-up has no load "{}"; it has {})", key, short_list(keys, std::identity{})));
  }
  return index;
}

LoadCommand command_for_load(const ModelData& model, std::string_view key, std::span<const double> value) {
  const std::vector<Control>& controls = model.conditions.controls;
  const int index = control_of_load(model, key);
  if (count_of(value) != controls[index].width) {
    throw InputError(fmt::format("{} takes {}, not {}", key, counted(controls[index].width, "number"), value.size()));
  }
  const Vector vector{value[0], value[1 % value.size()], value[2 % value.size()]};
  if (!is_finite(vector)) throw InputError(fmt::format("{} is not finite", key));
  require_possible(key, vector[0]);
  return {index, vector};
}

}  // namespace detail

namespace {

using detail::require_item;
using detail::tool_control;

void set_item(Simulation& simulation, const char* list, int index, std::size_t count, const char* member,
              std::span<const double> value) {
  require_item(index, count, list);
  const detail::Conditions& conditions = detail::Access::data(simulation.model()).conditions;
  simulation.set_load(conditions.controls[conditions.control_of(list, index, member)].key, value);
}

}  // namespace

void Simulation::move_tool(int tool, const Pose& pose) {
  require_item(tool, state_->model.setup.tools.size(), "tool");
  detail::require_driven(state_->model.setup.tools[tool]);
  detail::require_pose(pose);
  state_->controls.aim(tool_control(state_->model, tool), detail::value_of(pose));
}

void Simulation::move_support(int support, const Vector& displacement, double degrees) {
  const std::vector<Support>& supports = state_->model.setup.supports;
  require_item(support, supports.size(), "support");
  detail::require_movable(supports[support], degrees != 0);
  if (!detail::is_finite(displacement) || !std::isfinite(degrees)) throw InputError("a support's motion is not finite");
  const double nodal = state_->controls.travel(support, state_->procedure->factor(support).value).nodal;
  state_->controls.aim(support, {displacement[0], displacement[1], displacement[2], degrees, nodal});
}

void Simulation::set_load(std::string_view key, std::span<const double> value) {
  const auto [control, vector] = detail::command_for_load(state_->model, key, value);
  state_->controls.aim(control, {vector[0], vector[1], vector[2]});
}

void Simulation::set_force(int force, const Vector& total) {
  set_item(*this, "force", force, state_->model.setup.forces.size(), "total", total);
}

void Simulation::set_traction(int traction, const Vector& value) {
  const std::vector<Traction>& tractions = state_->model.setup.tractions;
  require_item(traction, tractions.size(), "traction");
  if (tractions[traction].total) {
    throw InputError(fmt::format(
        R"(traction {0} was given as a total in N, not in Pa; change it with set_load and the key "traction[{0}].total")",
        traction));
  }
  set_item(*this, "traction", traction, tractions.size(), "value", value);
}

void Simulation::set_pressure(int pressure, double value) {
  const std::vector<Pressure>& pressures = state_->model.setup.pressures;
  require_item(pressure, pressures.size(), "pressure");
  if (pressures[pressure].volume_change || pressures[pressure].gas) {
    throw InputError(
        fmt::format(R"(pressure {0} has no given value; change it with set_load and the key "pressure[{0}].{1}")",
                    pressure, pressures[pressure].gas ? "gas" : "volume_change"));
  }
  set_item(*this, "pressure", pressure, state_->model.setup.pressures.size(), "value", {&value, 1});
}

void Simulation::set_gravity(const Vector& gravity) { set_load("gravity", gravity); }

int Simulation::grasp(int tool, double reach) {
  require_item(tool, state_->model.setup.tools.size(), "tool");
  detail::require_reach(reach);
  detail::RigidFrame frame = detail::frame_of(detail::value_of(tool_pose(tool)));
  frame.position = frame.position - detail::origin_of(state_->model);
  detail::DeviceContact& contact = *state_->engine->contact();
  contact.run({detail::ContactJob::grasp, tool, frame, reach});
  return contact.report().status->held_nodes;
}

void Simulation::release(int tool) {
  require_item(tool, state_->model.setup.tools.size(), "tool");
  state_->engine->contact()->run({detail::ContactJob::release, tool});
}

Pose Simulation::tool_pose(int tool) const {
  require_item(tool, state_->model.setup.tools.size(), "tool");
  return detail::pose_of(state_->model, state_->controls, state_->engine->contact()->report(), tool,
                         state_->procedure->factor(tool_control(state_->model, tool)).value);
}

std::span<const Wrench> Simulation::tool_wrenches() const { return state_->wrenches; }

}  // namespace tetfem
