#pragma once

// What explicit and implicit dynamics share.

#include "solver/engine/engine.hpp"

namespace tetfem::detail {

/// These throw `InputError` for an analysis that `run_to`, or `advance`, cannot move on.
void require_an_end(const Analysis& analysis);
void require_a_duration(const Analysis& analysis);

/// Of a control at a `time`, which is after so many `steps`, the last of which took `last_dt`.
[[nodiscard]] Ramp factor_in_dynamics(const Controls& controls, int control, double time, double steps, double last_dt,
                                      double run_length);

/// Returns the kinetic energy that the support had given its nodes, which now counts as work.
[[nodiscard]] double release_next_support(const ModelData& model, Controls& controls, Engine& engine);

/// See `StepClock::take`; 0 with no Prony terms. s.
[[nodiscard]] double history_period_of(const ModelData& model);

}  // namespace tetfem::detail
