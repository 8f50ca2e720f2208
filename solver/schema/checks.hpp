#pragma once

// What the schema alone can tell of a set-up.

#include "tetfem/selection.hpp"

namespace tetfem::detail {

/// Each field's `Check`. They throw `SettingError`.
void check_values(const Setup& setup);
void check_values(const Selector& selector);

/// The last time that a curve or a support's release names, s.
[[nodiscard]] double last_named_time(const Setup& setup);

/// It has a support, a load, a tool or an initial velocity.
[[nodiscard]] bool has_conditions(const Setup& setup);

}  // namespace tetfem::detail
