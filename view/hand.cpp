#include "view/hand.hpp"

#include <algorithm>
#include <utility>

#include "solver/api/access.hpp"

namespace tetfem::detail {

void Hand::aim(std::int64_t stroke, const Aim& aim) {
  if (std::exchange(stroke_, stroke) != stroke) {
    next_ = aim;
    has_next_ = is_held_ = true;
  } else if (is_held_) {
    Aim& own = has_next_ ? next_ : aim_;
    own.target = aim.target;
  }
}

std::optional<int> Hand::tool_in_use() const {
  if (phase_ < Phase::touching || phase_ > Phase::retreating) return std::nullopt;
  return tool();
}

bool Hand::move_to(const Vec& to, double reach) {
  const double distance = length_of(to - tip_);
  tip_ = distance <= reach ? to : tip_ + (reach / distance) * (to - tip_);
  return distance == 0;
}

// A ball that went on into a fixed node would crush the elements round it to nothing.
bool Hand::move_at_solid(const Vec& to, double reach) {
  const auto is_in_the_way = [&](const Vec& point) {
    const Vec apart = point - tip_;
    return dot(apart, apart) < tools_.clearance * tools_.clearance && dot(apart, to - tip_) > 0;
  };
  return (!is_blade() && std::ranges::any_of(tools_.fixed_points, is_in_the_way)) || move_to(to, reach);
}

void Hand::move(RealTimeLoop& loop, Simulation& simulation, double seconds) {
  if (phase_ == Phase::parked && !has_next_) return;
  if (phase_ == Phase::parked) {
    aim_ = next_;
    has_next_ = false;
    phase_ = Phase::coming;
  }
  const bool jumps = !tool_in_use();
  if (take_step(seconds)) {
    if (aim_.action == HandAction::grasp && phase_ == Phase::touching) loop.post_grasp(tool(), 0.5 * tools_.radius);
    if (aim_.action == HandAction::grasp && phase_ == Phase::following) loop.post_release(tool());
    if (phase_ == Phase::following) {
      const double depth = std::max(dot(tip_ - aim_.start, aim_.direction), 0.0);
      clear_ = tip_ - (is_blade() ? 0 : depth + 2 * tools_.radius) * aim_.direction;
    }
    phase_ = phase_ == Phase::leaving ? Phase::parked : static_cast<Phase>(static_cast<int>(phase_) + 1);
  }
  const Pose pose = is_blade() ? tools_.blade_pose(tip_, aim_.direction) : Pose{array_of(tip_)};
  loop.post_pose(tool(), pose);
  if (!jumps) return;
  // A jump takes no time, so it strikes nothing that is in its way.
  simulation.move_tool(tool(), pose);
  Access::procedure(simulation).advance(0);
}

bool Hand::take_step(double seconds) {
  constexpr double lag = 0.03;  // s, which smooths the steps of a mouse
  const double reach = seconds * (is_blade() ? 4 * tools_.size : tools_.speed);
  switch (phase_) {
    case Phase::coming:
      tip_ = aim_.start - (0.3 * tools_.radius) * aim_.direction;
      return true;
    case Phase::touching:
      return move_to(aim_.start, reach);
    case Phase::following:
      return move_at_solid(aim_.target,
                           std::clamp(length_of(aim_.target - tip_) * seconds / lag, 0.05 * reach, reach)) &&
             (has_next_ || !is_held_);
    case Phase::retreating:
      return move_at_solid(clear_, reach);
    default:
      tip_ = tools_.parked();
      return true;
  }
}

}  // namespace tetfem::detail
