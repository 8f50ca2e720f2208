#pragma once

// A row takes its pair for two planes. A tool that goes far in one step may cross such a plane and yet miss the solid,
// so its path is checked first, by conservative advancement.

#include "kernels/contact/tool_pairs.hpp"

namespace tetfem::detail {

/// Of a face's size. Planes serve for a tool that travels less in a step.
inline constexpr double long_travel = 0.25;
/// A path that takes more stays so close to the pair that they serve too.
inline constexpr int most_advancements = 64;

/// Whether the tool comes within `margin` in this step. It may say so of one that misses that by less than `slack`.
TETFEM_CALLED bool comes_within(const ContactData& c, int tool, PairKind kind, int first, int second, double margin,
                                double slack) {
  const ToolInContact& state = c.tool_states[tool];
  const Triple shift = motion_of_tool(c, tool, state.frame.position, false);
  const Matrix turn = product_of(state.motion.turn, state.frame.rotation);
  double share = 0;  // of the step
  TETFEM_ROLL
  for (int i = 0; i < most_advancements; ++i) {
    RigidFrame frame = state.frame;
    frame.position = frame.position + share * shift;
    frame.rotation = frame.rotation + share * turn;
    Touch touch;
    ToolPairs(c, 0, true, &frame).find({kind, {}, {}, first, second, {}, {}, {}}, Scrutiny::distance, false, touch);
    if (touch.distance <= margin + slack) return true;
    share += (touch.distance - margin) * reach_per_travel / state.reach;
    if (share > 1) return false;
  }
  return true;
}

/// For a pair that would become a contact in a time step.
TETFEM_INLINE bool tool_misses(const ContactData& c, const Pair& pair, const Touch& touch) {
  if (touch.tool < 0 || pair.kind == PairKind::point_plane) return false;
  if (!(c.tool_states[touch.tool].reach > reach_per_travel * long_travel * touch.size)) return false;
  // A tool that is further behind a face has not come through it, but is beyond the solid.
  const double behind = touch.is_sunk ? deepest_overlap * touch.thickness : 0;
  return !comes_within(c, touch.tool, pair.kind, pair.first, pair.second,
                       behind + reach_per_travel * norm_of(touch.motion), entry_gap_of(touch));
}

}  // namespace tetfem::detail
