#include "solver/engine/engine_state.hpp"

namespace tetfem::detail {

void store_engine_state(const ModelData& model, Engine& engine, Records& records) {
  for (const StateField& field : model.conditions.fields) records[field.name] = engine.read_state(field.name);
  RecordWriter{records}("inversions", engine.inversions());
}

void load_engine_state(const ModelData& model, Engine& engine, const RecordReader& reader) {
  std::map<std::string, std::span<const double>> lists;
  for (const StateField& field : model.conditions.fields)
    lists[field.name] = reader.list(field.name, model.size_of(field));
  for (const auto& [name, values] : lists) engine.write_state(name, values);
  std::int64_t inversions = 0;
  reader("inversions", inversions);
  engine.set_inversions(inversions);
}

}  // namespace tetfem::detail
