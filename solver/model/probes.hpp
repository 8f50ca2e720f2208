#pragma once

#include "solver/model/model_data.hpp"

namespace tetfem::detail {

/// Finds each probe's element, and lists the model's watched nodes. Throws `SettingError`.
void place_probes(ModelData& model);

}  // namespace tetfem::detail
