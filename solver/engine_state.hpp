#pragma once

#include "solver/engine.hpp"
#include "solver/records.hpp"

namespace tetfem::detail {

/// Displacements, half-step velocities, histories, contacts and the count of inversions, in the model's order. They do
/// not depend on the device, the strategy or the precision.
void store_engine_state(const ModelData& model, Engine& engine, Records& records);
void load_engine_state(const ModelData& model, Engine& engine, const RecordReader& reader);

}  // namespace tetfem::detail
