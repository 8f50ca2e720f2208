#include "view/hand.hpp"

#include <algorithm>
#include <limits>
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

bool Hand::move_to(Place& place, const Vec& to, double reach) {
  const double distance = length_of(to - place.tip);
  place.tip = distance <= reach ? to : place.tip + (reach / distance) * (to - place.tip);
  return distance == 0;
}

// A ball that went on into a fixed node would crush the elements round it to nothing.
bool Hand::move_at_solid(Place& place, const Vec& to, double reach) const {
  const auto is_in_the_way = [&](const Vec& point) {
    const Vec apart = point - place.tip;
    return dot(apart, apart) < tools_.clearance * tools_.clearance && dot(apart, to - place.tip) > 0;
  };
  return (!is_blade() && std::ranges::any_of(tools_.fixed_points, is_in_the_way)) || move_to(place, to, reach);
}

bool Hand::turn_to_aim(Place& place) const {
  constexpr double most_turn = 0.5;
  const Vec lack = aim_.direction - place.direction;
  const double size = length_of(lack);
  // The added part gets it started towards the opposite side.
  const Vec turned = size <= most_turn
                         ? aim_.direction
                         : unit_along(place.direction + (most_turn / size) * lack + Vec{0.05, 0.03, 0.02});
  place = {tools_.parked(turned), turned};
  return size == 0;
}

void Hand::move(RealTimeLoop& loop, Simulation& simulation, double seconds) {
  if (phase_ == Phase::parked && !has_next_) return;
  if (phase_ == Phase::parked) {
    aim_ = next_;
    has_next_ = false;
    phase_ = Phase::circling;
  }
  Place& place = is_blade() ? blade_ : ball_;
  const bool jumps = !tool_in_use();
  if (take_step(place, seconds)) {
    if (aim_.action == HandAction::grasp && phase_ == Phase::touching) loop.post_grasp(tool(), 0.5 * tools_.radius);
    if (aim_.action == HandAction::grasp && phase_ == Phase::following) loop.post_release(tool());
    if (phase_ == Phase::following) {
      const double depth = std::max(dot(place.tip - aim_.start, aim_.direction), 0.0);
      clear_ = place.tip - (is_blade() ? 0 : depth + 2 * tools_.radius) * aim_.direction;
    }
    phase_ = phase_ == Phase::leaving ? Phase::parked : static_cast<Phase>(static_cast<int>(phase_) + 1);
  }
  const Pose pose = is_blade() ? tools_.blade_pose(place.tip, place.direction) : Pose{array_of(place.tip)};
  loop.post_pose(tool(), pose);
  if (!jumps) return;
  // A jump takes no time, so it strikes nothing that is in its way.
  simulation.move_tool(tool(), pose);
  Access::procedure(simulation).advance(0);
}

bool Hand::take_step(Place& place, double seconds) const {
  constexpr double lag = 0.03;  // s, which smooths the steps of a mouse
  const double reach = seconds * (is_blade() ? 4 * tools_.size : tools_.speed);
  constexpr double at_once = std::numeric_limits<double>::infinity();
  const Vec far = (3 * tools_.size) * aim_.direction;
  const Vec near = aim_.start - (0.3 * tools_.radius) * aim_.direction;
  switch (phase_) {
    case Phase::circling:
      return turn_to_aim(place);
    case Phase::lining_up:
      return move_to(place, aim_.start - far, at_once);
    case Phase::coming:
      return move_to(place, near, at_once);
    case Phase::touching:
      return move_to(place, aim_.start, reach);
    case Phase::following:
      return move_at_solid(place, aim_.target,
                           std::clamp(length_of(aim_.target - place.tip) * seconds / lag, 0.05 * reach, reach)) &&
             (has_next_ || !is_held_);
    case Phase::retreating:
      return move_at_solid(place, clear_, reach);
    default:
      return move_to(place, clear_ - far, at_once);
  }
}

}  // namespace tetfem::detail
