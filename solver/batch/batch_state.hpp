#pragma once

#include "kernels/batch/scene_stages.hpp"
#include "solver/batch/scene_materials.hpp"
#include "tetfem/batch.hpp"

namespace tetfem::detail {

/// What a `Batch` holds, whatever its precision. Its arguments have been checked.
class BatchState {
 public:
  BatchState(Model shared_model, Target chosen, int scenes);
  BatchState(const BatchState&) = delete;
  BatchState& operator=(const BatchState&) = delete;
  virtual ~BatchState() = default;

  virtual void advance(double seconds) = 0;
  /// The arrays of these two are on the device, and they fill in the records.
  virtual void run(CommandStage stage) = 0;
  virtual void run(ResetStage stage) = 0;
  /// Copies from the host to one of two arrays of the device, which have room for any command.
  [[nodiscard]] virtual const void* upload(int slot, const void* from, std::size_t bytes) = 0;
  virtual void write_materials(int scene, const PackedMaterials& packed) = 0;
  [[nodiscard]] virtual BatchArray fill(BatchField field) = 0;
  [[nodiscard]] virtual const SceneStatus* fill_statuses() = 0;
  [[nodiscard]] virtual ContactExecutor& executor() = 0;
  [[nodiscard]] virtual std::size_t device_bytes() const = 0;

  /// At the end of each call. A user who has given a stream orders things with that.
  void end_call() {
    if (target.options.stream == nullptr) executor().wait();
  }

  const Model owner;
  const ModelData& model;
  const Target target;
  const int count;
  const Plan plan;
  SceneMaterials materials;
};

/// Throws as `Batch` does.
[[nodiscard]] std::unique_ptr<BatchState> make_batch_state(const Model& model, int count, const Options& options,
                                                           double contact_room);

}  // namespace tetfem::detail
