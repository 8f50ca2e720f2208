#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/batch/scene_stages.hpp"
#include "kernels/contact/transfer.hpp"
#include "kernels/cutting/cut_faces.hpp"
#include "kernels/cutting/patch.hpp"
#include "kernels/cutting/scan.hpp"
#include "kernels/export.hpp"
#include "kernels/halo.hpp"
#include "kernels/implicit/algebra.hpp"
#include "kernels/node_tasks.hpp"
#include "kernels/terms/stages.hpp"

namespace tetfem::detail {

/// Room for the rows of one batch of steps, in host memory.
template <class Real>
struct StepBatch {
  std::span<StepRow<Real>> rows;
  Vec4<Real>* boundary_values;  // see `StepTable`
};

class ContactExchange;

/// What a back end does for contact and for cuts, in either precision.
class ContactExecutor {
 public:
  /// As `Executor::allocate`. With `on_host` a GPU reaches it, but the host runs contact's program.
  virtual std::byte* allocate_for_contact(std::size_t bytes, bool on_host) = 0;
  /// Between host and device memory, either way. The host's is free to use on return.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  /// Before `Executor::bind`. From then on, force passes with boundary values and steps have contact. `exchange` is
  /// null for a whole mesh.
  virtual void bind_contact(const ContactData& data, ContactExchange* exchange) = 0;
  /// After a cut has added to its surface.
  virtual void rebind_contact(const ContactData& data) = 0;
  /// The patches are in memory that `allocate_for_contact` gave on the host.
  virtual void start_patches(const PatchStage& stage) = 0;
  virtual void wait() = 0;
  /// A job that finds no forces.
  virtual void run_contact(const ContactRequest& request) = 0;
  /// A copy of all from `ContactData::status` on. It waits, unless nothing has run since the last wait.
  virtual const std::byte* contact_report() = 0;

  struct PlacedArray {
    const std::byte* start;
    std::size_t bytes;
    bool is_constant;
  };
  /// All that arenas have put into its memory.
  std::vector<PlacedArray> placed_arrays;

 protected:
  ~ContactExecutor() = default;
};

/// What a back end does for a simulation. Calls take effect in order; those that give the host nothing back may return
/// before their work is done.
template <class Real>
class Executor : public ContactExecutor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  /// Unset device memory, aligned to `array_alignment`. The executor owns it.
  std::byte* allocate(std::size_t bytes) {
    std::byte* const memory = take_memory(bytes);
    allocated_bytes_ += bytes;
    return memory;
  }
  std::byte* allocate_for_contact(std::size_t bytes, bool /*on_host*/) override { return allocate(bytes); }
  [[nodiscard]] std::size_t allocated_bytes() const { return allocated_bytes_; }
  /// Host memory that the device reaches quickly, for a field of `count` nodes.
  virtual std::shared_ptr<Vec4<Real>[]> allocate_on_host(int count) = 0;
  /// Unset device memory, which may outlive the executor.
  virtual std::shared_ptr<std::byte[]> allocate_apart(std::size_t bytes, const char* purpose) = 0;
  /// Within the device.
  virtual void start_copy(void* to, const void* from, std::size_t bytes) = 0;
  /// Called once, when the arrays are filled. `host_tiles` is a copy of the problem's tiles. The executor
  /// supplies the topology's partition interface and the halo's messages.
  virtual void bind(const Problem<Real>& problem, const TermStages<Real>& stages, const Halo<Real>& halo,
                    std::span<const Tile> host_tiles, int boundary_value_count) = 0;

  /// The caller fills the first `count` rows of a batch, then launches it. With `has_pressures`, the nodal pressures
  /// are already those of the present state.
  virtual StepBatch<Real> begin_batch() = 0;
  virtual void launch_batch(int count, bool has_pressures) = 0;

  /// The inputs have no row.
  virtual void find_forces(const StepInputs<Real>& inputs) = 0;
  virtual void check_stability(CheckFor purpose) = 0;
  virtual Reduction visit_nodes(const NodeTask& task) = 0;
  /// The same, with the reduction thrown away.
  virtual void start_visit(const NodeTask& task) = 0;
  /// The same in two halves, between which other calls may come.
  virtual void start_sums(const NodeTask& task) = 0;
  virtual Reduction finish_sums() = 0;
  virtual void run(const ExportKernel<Real>& kernel) = 0;
  virtual void run_algebra(const AlgebraKernel& kernel) = 0;
  /// `totals` is device memory too.
  virtual void sum_rows(const Rows<double>& rows, double* totals) = 0;

  /// For a model that can be cut: after `bind`, and whenever it has been. It allocates nothing after the first call.
  virtual void bind_cuts(const NodeFields<Real>& nodes, const CutPool<Real>& pool, const CutFaceStage<Real>& faces) = 0;
  virtual void start_scan(const ScanStage<Real>& stage) = 0;

  /// In place of `bind`, for a batch. It must not outlive the executor.
  virtual std::unique_ptr<SceneRunner<Real>> make_scene_runner(const Problem<Real>& problem,
                                                               std::span<const Tile> host_tiles) = 0;

  /// The last `StepRow::publish` reached. Safe from any thread.
  [[nodiscard]] virtual std::int64_t published_steps() const = 0;
  [[nodiscard]] virtual std::string name() const = 0;

 private:
  virtual std::byte* take_memory(std::size_t bytes) = 0;

  std::size_t allocated_bytes_ = 0;
};

/// Enough for a texture to start at any array.
inline constexpr std::size_t array_alignment = 512;

}  // namespace tetfem::detail
