#include "solver/batch/record_layout.hpp"

#include "solver/model/actuators.hpp"

namespace tetfem::detail {

RecordLayout::RecordLayout(const ModelData& model, const WorkspaceLayout& workspace, std::span<const std::byte> fresh,
                           std::span<const Array> of_state, int pair_capacity,
                           std::span<const void* const> of_materials) {
  const auto take = [&](std::size_t bytes) {
    const std::size_t offset = at_start.size();
    at_start.resize(offset + rounded_up(bytes, sizeof(Vec4<double>)));
    return offset;
  };
  const auto add_segment = [&](const Array& array) {
    const std::size_t offset = take(array.bytes);
    if (array.bytes == 0) return offset;
    const std::size_t in_workspace = workspace.offset_of(array.start);
    segments.push_back({static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(in_workspace),
                        static_cast<std::uint32_t>(array.bytes / sizeof(Word))});
    std::ranges::copy(fresh.subspan(in_workspace, array.bytes), &at_start[offset]);
    return offset;
  };
  if (workspace.bytes() > UINT32_MAX) throw InputError("the mesh is too large for a batch; run it as a simulation");
  take(sizeof(SceneState));
  records.controls = take(model.conditions.controls.size() * sizeof(SceneControl));
  records.readings = take(place_readings(model) * sizeof(double));
  for (const Array& array : of_state) add_segment(array);
  state_segments = count_of(segments);
  records.pairs = take(pair_capacity * sizeof(Pair));
  records.state_bytes = records.stiffening = take(sizeof(double));
  const double stiffening = 1;
  std::memcpy(&at_start[records.stiffening], &stiffening, sizeof stiffening);
  std::ranges::transform(of_materials, material_offsets_.begin(), [&](const void* array) {
    return add_segment({array, workspace.bytes_from(array)});
  });
  records.bytes = at_start.size();
}

int RecordLayout::place_readings(const ModelData& model) {
  int end = 0;
  const auto take = [&](int numbers) { return std::exchange(end, end + numbers); };
  const Setup& setup = model.setup;
  const int probes = count_of(model.probes);
  const int tools = count_of(setup.tools);
  places = {take(1),         take(1),         take(1),         take(3 * probes),
            take(6 * tools), take(3 * tools), take(9 * tools), take(2 * count_of(model.table(actuator_table)))};
  const int first_cable = places.actuators + 2 * count_of(setup.pressures);
  fields_ = {{{0, count_of(model.mesh.nodes), 3},
              {0, count_of(model.mesh.nodes), 3},
              {places.probes, probes, 3},
              {places.wrenches, tools, 6},
              {places.tool_positions, tools, 3},
              {places.tool_rotations, tools, 9},
              {places.actuators, count_of(setup.pressures), 2},
              {first_cable, count_of(setup.cables), 2},
              {first_cable + 2 * count_of(setup.cables), count_of(setup.springs), 2},
              {places.time, 1, 1},
              {places.steps, 1, 1},
              {places.inverted, 1, 1}}};
  return end;
}

RecordLayout::FieldPlace RecordLayout::place_of(BatchField field) const {
  const auto index = static_cast<std::size_t>(field);
  if (index >= fields_.size()) throw InputError(fmt::format("a batch has no field {}", index));
  return fields_[index];
}

// A material with one modulus leaves its scales unread.
std::vector<std::byte> RecordLayout::material_part(const PackedMaterials& packed) const {
  std::vector<std::byte> part(records.bytes - records.state_bytes);
  std::memcpy(part.data(), &packed.stiffening, sizeof packed.stiffening);
  for (int i = 0; i < material_arrays; ++i) {
    if (!packed.arrays[i].empty())
      std::ranges::copy(packed.arrays[i], &part[material_offsets_[i] - records.state_bytes]);
  }
  return part;
}

}  // namespace tetfem::detail
