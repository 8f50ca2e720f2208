#pragma once

#include "solver/common/records.hpp"
#include "solver/engine/engine.hpp"

namespace tetfem::detail {

/// The model's state fields, in its order, and the count of inversions. They do not depend on the device, the strategy
/// or the precision.
void store_engine_state(const ModelData& model, Engine& engine, Records& records);
void load_engine_state(const ModelData& model, Engine& engine, const RecordReader& reader);

}  // namespace tetfem::detail
