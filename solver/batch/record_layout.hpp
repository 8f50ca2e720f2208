#pragma once

#include "solver/batch/scene_materials.hpp"
#include "solver/batch/workspace.hpp"
#include "tetfem/batch.hpp"

namespace tetfem::detail {

inline constexpr int batch_field_count = static_cast<int>(BatchField::inverted_elements) + 1;

/// Where each part of a scene goes in its record.
class RecordLayout {
 public:
  /// An array of the workspace, or the start of one. It may be empty.
  struct Array {
    const void* start;
    std::size_t bytes;
  };

  /// A field's first reading, and its shape for one scene.
  struct FieldPlace {
    int first, items, width;
  };

  RecordLayout() = default;
  /// `of_state` are the arrays that steps change, and start with the displacements and the velocities. `fresh` is what
  /// a workspace holds at the start.
  RecordLayout(const ModelData& model, const WorkspaceLayout& workspace, std::span<const std::byte> fresh,
               std::span<const Array> of_state, int pair_capacity, std::span<const void* const> of_materials);

  [[nodiscard]] FieldPlace place_of(BatchField field) const;
  /// What follows a record's `state_bytes`.
  [[nodiscard]] std::vector<std::byte> material_part(const PackedMaterials& packed) const;

  SceneRecords records{};  // its sizes and offsets
  ReadingPlaces places{};
  std::vector<RecordSegment> segments;  // of the state, and then of the materials
  int state_segments = 0;
  std::vector<std::byte> at_start;  // one record

 private:
  /// Returns the count of the readings.
  int place_readings(const ModelData& model);

  std::array<FieldPlace, batch_field_count> fields_{};
  std::array<std::size_t, material_arrays> material_offsets_{};
};

}  // namespace tetfem::detail
