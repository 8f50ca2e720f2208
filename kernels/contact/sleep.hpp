#pragma once

// A listed pair that is apart sleeps until it may have closed its clearance. The odometer tells that cheaply, but
// counts the motion of the fastest node. So a pair of the surface that it wakes first looks at its own nodes.

#include "kernels/contact/data.hpp"

namespace tetfem::detail {

class Sleep {
 public:
  /// `closing` is the most that any pair is expected to close in this pass, m. It is 0 outside a time step.
  TETFEM_INLINE Sleep(const ContactData& data, const ContactLists& lists, double odometer, double closing)
      : vertices_(data.vertices), lists_(lists), odometer_(odometer), closing_(closing) {}

  [[nodiscard]] TETFEM_INLINE bool is_due(int pair) const { return !(lists_.wakes[pair] - odometer_ > closing_); }

  /// For a pair that is due. If its nodes have moved together, it sleeps on.
  [[nodiscard]] TETFEM_INLINE bool wakes(int pair) const {
    if (lists_.wakes[pair] == always_awake) return true;
    const SleepingPair& last = lists_.sleeping[pair];
    if (last.nodes[0] < 0) return true;
    const NodeInContact& origin = vertices_[last.nodes[0]];
    Bounds moved{};
    Bounds motion{};
    TETFEM_UNROLL
    for (int i = 0; i < 3; ++i) {
      const NodeInContact& node = vertices_[last.nodes[i + 1]];
      moved = moved.with(narrowed<float>(node.position - origin.position) - last.offsets[i]);
      motion = motion.with(narrowed<float>(node.motion - origin.motion));
    }
    const float left = last.clearance - moved.diagonal();
    if (!(left > (closing_ > 0 ? float{reach_per_travel} * motion.diagonal() : 0))) return true;
    lists_.wakes[pair] = odometer_ + left;
    return false;
  }

  /// With no clearance it stays awake.
  TETFEM_INLINE void begin(int pair, double clearance) const {
    lists_.wakes[pair] = clearance > 0 ? odometer_ + clearance : always_awake;
    if (!(clearance > 0)) return;
    SleepingPair& last = lists_.sleeping[pair];
    if (last.nodes[0] < 0) return;
    SleepingPair now = last;
    Bounds span{};
    TETFEM_UNROLL
    for (int i = 0; i < 3; ++i) {
      now.offsets[i] = narrowed<float>(vertices_[now.nodes[i + 1]].position - vertices_[now.nodes[0]].position);
      span = span.with(now.offsets[i]);
    }
    now.clearance = static_cast<float>(clearance) - 1e-6F * span.diagonal();  // for float's rounding
    last = now;
  }

 private:
  const NodeInContact* vertices_;
  const ContactLists& lists_;
  double odometer_, closing_;
};

}  // namespace tetfem::detail
