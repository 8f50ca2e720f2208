#pragma once

#include "solver/common/records.hpp"
#include "solver/engine/engine.hpp"

namespace tetfem::detail {

enum class Over { nodes, tets, faces };

/// A record of [layers][items][width] numbers, whose items are the model's nodes, tetrahedra or contact faces.
struct FieldRecord {
  const char* name;
  Over over;
  std::size_t width;
  std::size_t size;
};

/// All other records are the same in every part of a mesh.
[[nodiscard]] std::vector<FieldRecord> field_records(const ModelData& model);

/// Displacements, half-step velocities, histories, contacts and the count of inversions, in the model's order. They do
/// not depend on the device, the strategy or the precision.
void store_engine_state(const ModelData& model, Engine& engine, Records& records);
void load_engine_state(const ModelData& model, Engine& engine, const RecordReader& reader);

}  // namespace tetfem::detail
