#include "tetfem/batch.hpp"

#include "capi/handles.hpp"
#include "capi/options.hpp"
#include "capi/parameters.hpp"

struct tetfem_batch {
  tetfem::Batch batch;
};

namespace tetfem::capi {
namespace {

// Statuses are handed out where they are.
static_assert(static_cast<int>(SceneStatus::diverged) == TETFEM_SCENE_DIVERGED &&
              static_cast<int>(SceneStatus::too_many_contacts) == TETFEM_SCENE_TOO_MANY_CONTACTS &&
              static_cast<int>(SceneStatus::bad_command) == TETFEM_SCENE_BAD_COMMAND);

constexpr Constants batch_fields{
    "TETFEM_BATCH_",
    std::array{BatchField::displacement, BatchField::velocity, BatchField::probes, BatchField::wrenches,
               BatchField::tool_positions, BatchField::tool_rotations, BatchField::pressures, BatchField::cables,
               BatchField::springs, BatchField::time, BatchField::steps, BatchField::inverted_elements}};

Batch& batch_of(tetfem_batch* handle) { return required(handle, "batch").batch; }

BatchInput input_of(const tetfem_batch_input* input, const char* name) {
  const tetfem_batch_input& given = sized(input, name);
  return {given.data, static_cast<std::size_t>(given.count), precisions.from_c(given.precision),
          devices.from_c(given.device)};
}

}  // namespace

extern "C" {

tetfem_error tetfem_batch_create(const tetfem_model* model, int32_t count, const tetfem_options* options,
                                 double contact_room, tetfem_batch** batch) {
  return guarded(__func__, [&] {
    tetfem_batch*& made = cleared(batch, "batch");
    made = new tetfem_batch{Batch(required(model, "model").model, count, options_of(options), contact_room)};
  });
}

void tetfem_batch_destroy(tetfem_batch* batch) { delete batch; }

tetfem_error tetfem_batch_advance(tetfem_batch* batch, double seconds) {
  return guarded(__func__, [&] { batch_of(batch).advance(seconds); });
}

tetfem_error tetfem_batch_reset(tetfem_batch* batch, const uint8_t* mask, int32_t count, int32_t device) {
  return guarded(__func__, [&] {
    if (!mask) return batch_of(batch).reset();
    batch_of(batch).reset(rows_of<const uint8_t>(mask, count, "mask"), devices.from_c(device));
  });
}

tetfem_error tetfem_batch_move_tool(tetfem_batch* batch, int32_t tool, const tetfem_batch_input* positions,
                                    const tetfem_batch_input* orientations) {
  return guarded(__func__, [&] {
    batch_of(batch).move_tool(tool, input_of(positions, "positions"),
                              orientations ? input_of(orientations, "orientations") : BatchInput{});
  });
}

tetfem_error tetfem_batch_move_support(tetfem_batch* batch, int32_t support, const tetfem_batch_input* displacements,
                                       const tetfem_batch_input* degrees) {
  return guarded(__func__, [&] {
    batch_of(batch).move_support(support, input_of(displacements, "displacements"),
                                 degrees ? input_of(degrees, "degrees") : BatchInput{});
  });
}

tetfem_error tetfem_batch_set_load(tetfem_batch* batch, const char* key, const tetfem_batch_input* values) {
  return guarded(__func__, [&] { batch_of(batch).set_load(text_of(key, "key"), input_of(values, "values")); });
}

tetfem_error tetfem_batch_set_material(tetfem_batch* batch, int32_t scene, int32_t material,
                                       const tetfem_parameter* parameters, int32_t count) {
  return guarded(__func__, [&] {
    batch_of(batch).set_material(material, std::array{scene}, std::array{change_of(parameters, count)});
  });
}

tetfem_error tetfem_batch_get_device_array(tetfem_batch* batch, int32_t field, tetfem_batch_array* array) {
  return guarded(__func__, [&] {
    tetfem_batch_array& filled = sized(array, "array");
    const BatchArray found = batch_of(batch).device_array(batch_fields.from_c(field));
    filled = {.size = sizeof filled,
              .data = found.data,
              .shape = {found.shape[0], found.shape[1], found.shape[2]},
              .precision = precisions.to_c(found.precision),
              .device = devices.to_c(found.device),
              .gpu = found.gpu};
  });
}

tetfem_error tetfem_batch_get_device_statuses(tetfem_batch* batch, const int32_t** statuses) {
  return guarded(__func__, [&] {
    required(statuses, "statuses") = reinterpret_cast<const int32_t*>(batch_of(batch).device_statuses());
  });
}

tetfem_error tetfem_batch_read(tetfem_batch* batch, int32_t field, double* numbers, int64_t count) {
  return guarded(__func__, [&] {
    const std::vector<double> all = batch_of(batch).read(batch_fields.from_c(field));
    require_count(count, all.size(), "numbers");
    if (count > 0) std::ranges::copy(all, &required(numbers, "numbers"));
  });
}

tetfem_error tetfem_batch_read_statuses(tetfem_batch* batch, int32_t* statuses, int32_t count) {
  return guarded(__func__, [&] {
    require_count(count, batch_of(batch).count(), "scenes");
    std::ranges::copy(batch_of(batch).statuses(), rows_of<SceneStatus>(statuses, count, "statuses").begin());
  });
}

}  // extern "C"
}  // namespace tetfem::capi
