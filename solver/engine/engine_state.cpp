#include "solver/engine/engine_state.hpp"

namespace tetfem::detail {
namespace {

constexpr const char* promoted_record = "promoted_to_double";

std::int64_t stored_inversions(const RecordReader& reader) {
  std::int64_t inversions = 0;
  reader("inversions", inversions);
  return inversions;
}

}  // namespace

void store_engine_state(const ModelData& model, MixedPrecisionEngine& engine, Records& records) {
  for (const StateField& field : model.conditions.fields) {
    if (!field.is_optional) records[field.name] = engine.read_state(field.name);
  }
  RecordWriter{records}("inversions", engine.inversions());
  if (engine.promoted()) records[promoted_record] = {1};
}

void check_engine_state(const ModelData& model, const RecordReader& reader) {
  for (const StateField& field : model.conditions.fields) static_cast<void>(model.stored(field, reader));
  stored_inversions(reader);
}

void load_engine_state(const ModelData& model, MixedPrecisionEngine& engine, const RecordReader& reader) {
  engine.set_promoted(!reader.optional_list(promoted_record).empty());
  for (const StateField& field : model.conditions.fields) engine.write_state(field.name, model.stored(field, reader));
  if (const std::span touches = reader.optional_list(first_release_contacts); !touches.empty() && model.can_touch())
    engine.write_state(pairs_field, pairs_of_first_release(model, touches));
  engine.set_inversions(stored_inversions(reader));
}

}  // namespace tetfem::detail
