#pragma once

#include "solver/engine/engine.hpp"

namespace tetfem::detail {

/// Central differences conserve energy only as far as the forces change linearly within a step. What is left acts like
/// random kicks, which heat a body that is ringing hard, even at a stable step. This takes three force passes to sample
/// the kicks of the last step, of `dt`, and returns the step at which they would be harmless, s.
///
/// It overwrites `LanczosFields::forces`.
[[nodiscard]] double heating_limit(Engine& engine, double dt, double damping);

}  // namespace tetfem::detail
