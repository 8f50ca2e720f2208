#pragma once

#include "capi/handles.hpp"

namespace tetfem::capi {

/// With the nodes and faces of the selections that were set by key. Throws `SettingError`.
[[nodiscard]] Setup setup_with_selections(const tetfem_setup& handle);

}  // namespace tetfem::capi
