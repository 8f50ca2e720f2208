#pragma once

#include "tetfem/realtime.hpp"
#include "view/live_model.hpp"

namespace tetfem::detail {

enum class HandAction { push, grasp, cut };

/// What the mouse asks for. Points are those of the ball's centre or the blade's tip, m.
struct Aim {
  HandAction action;
  Vec direction;  // of the line of sight, of length 1
  Vec start;      // where the tool, coming along that line, meets the solid
  Vec target;
};

/// Turns the jumps of a mouse into motion that the solid can follow. A tool is placed beside the solid, follows the
/// target at a limited speed, backs off, and is taken away.
class Hand {
 public:
  explicit Hand(HandTools tools) : tools_(std::move(tools)) {}

  /// A new `stroke` begins once the last has ended.
  void aim(std::int64_t stroke, const Aim& aim);
  /// It first finishes its way to the target.
  void let_go() { is_held_ = false; }
  /// On the loop's thread, ahead of each frame, which lasts so many `seconds`.
  void move(RealTimeLoop& loop, Simulation& simulation, double seconds);
  /// The tool that is at the solid, if any.
  [[nodiscard]] std::optional<int> tool_in_use() const;

 private:
  enum class Phase { parked, coming, touching, following, retreating, leaving };  // in order

  [[nodiscard]] bool is_blade() const { return aim_.action == HandAction::cut; }
  [[nodiscard]] int tool() const { return is_blade() ? *tools_.blade : tools_.ball; }
  // These three return whether the tool is there, or can get no nearer.
  bool take_step(double seconds);
  bool move_at_solid(const Vec& to, double reach);
  bool move_to(const Vec& to, double reach);

  HandTools tools_;
  Vec tip_{};  // of the tool in use
  Phase phase_ = Phase::parked;
  Aim aim_{};
  Aim next_{};
  std::int64_t stroke_ = -1;  // of `next_`
  bool has_next_ = false;     // which has not begun
  bool is_held_ = false;
  Vec clear_{};  // of the solid: where the retreat ends
};

}  // namespace tetfem::detail
