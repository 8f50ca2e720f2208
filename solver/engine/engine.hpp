#pragma once

#include <memory>
#include <span>
#include <string>

#include "kernels/stepping/step_row.hpp"
#include "solver/contact/device_contact.hpp"
#include "solver/engine/field_copy.hpp"
#include "solver/layout/device_cuts.hpp"
#include "solver/layout/plan.hpp"
#include "solver/model/controls.hpp"
#include "tetfem/simulation.hpp"

namespace tetfem::detail {

struct StepSpec {
  StepTimes times;
  std::span<const double> factors;   // of the controls, each at the time that its kind says
  std::span<const double> before{};  // for poses: at the step's start
};

/// Supplies steps to an `Engine`.
class StepSource {
 public:
  virtual StepSpec next_step() = 0;
  /// Asked between batches.
  [[nodiscard]] virtual bool cancelled() const = 0;

 protected:
  ~StepSource() = default;
};

enum class Field { displacement, half_step_velocity, scratch };

/// Figures of the data layout, for benchmarks and tests.
struct LayoutFacts {
  std::size_t device_bytes = 0;
  int colors = 0;
  int tiles = 0;
  int fans = 0;
  int shared_nodes = 0;
  bool resident = false;
};

/// What the implicit solver works on.
struct EngineInDouble {
  Executor<double>& executor;
  const NodeFields<double>& nodes;
  std::span<const std::int32_t> order;  // per node of the device, the model's
};

/// A model's arrays on one device. It hides the precision and the renumbering: all it takes and gives is in double,
/// and in the caller's node order.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  /// Starts up to `count` steps, and returns how many: fewer only if cancelled. They may still be running.
  virtual std::int64_t step(std::int64_t count, StepSource& source) = 0;
  /// Into `scratch`. The histories are `lag` seconds behind.
  virtual void find_forces(double lag) = 0;
  /// Likewise, with the histories as they stand, and with slack fibres taut; see `Fibres`.
  virtual void find_taut_forces() = 0;
  /// A force pass, then the task, under the loads that these factors of the controls give.
  virtual Reduction visit_with_forces(NodeTask task, std::span<const double> factors, double history_lag) = 0;
  /// The task alone.
  virtual Reduction visit_nodes(const NodeTask& task) = 0;
  /// With no result, and no wait.
  virtual void start_visit(const NodeTask& task) = 0;
  /// With the wait put off. Other calls may come between the two.
  virtual void start_sums(const NodeTask& task) = 0;
  virtual Reduction finish_sums() = 0;
  /// A stability pass, then the task that reads what it found.
  virtual Reduction check_stability(CheckFor purpose, const NodeTask& task) = 0;
  /// Returns the work since the last save; see `work_over`.
  virtual Vec3<double> save_motion() = 0;
  virtual void restore_motion() = 0;
  /// Goes back to the last `read_balance`.
  virtual void restore_at_rest() = 0;
  /// Whether contact's lists have overflowed since the last call, so that steps must be taken back. They have then
  /// grown.
  [[nodiscard]] virtual bool has_lost_contacts() = 0;
  /// In statics with contact: as `restore_at_rest`, but with the velocities from before the last `step`.
  virtual void take_back_iterations() = 0;
  /// After `Controls::released_by` has changed. It allocates nothing.
  virtual void update_constraints() = 0;
  /// From now on the energy balance counts the work at all nodes, as gravity needs. It allocates nothing.
  virtual void count_work_everywhere() = 0;

  void read(Field field, std::span<Vector> out) { read_from(0, field, out); }
  virtual void read_from(std::size_t first_node, Field field, std::span<Vector> out) = 0;
  [[nodiscard]] virtual FieldCopy make_field_copy() = 0;
  /// The half of `read` that needs the device.
  virtual void fetch(Field field, FieldCopy& copy) = 0;
  /// Fills the device's array for `purpose`, and returns it; see `DeviceArray`.
  [[nodiscard]] virtual const void* export_field(Field field, NodalField purpose) = 0;
  /// Those arrays, per `NodalField`; null until they are needed. Another engine in the same precision may take them
  /// over.
  using Exports = std::array<std::shared_ptr<std::byte[]>, 3>;
  [[nodiscard]] virtual Exports& exports() = 0;
  /// An empty span means zeros. Copies that it has no entry for take that of their node.
  virtual void write(Field field, std::span<const Vector> values) = 0;
  /// As the last `observe` job left them.
  virtual void read_samples(std::span<NodeSample<double>> out) = 0;
  /// As the last force pass with boundary values left them. It allocates nothing.
  virtual void read_actuators(std::span<ActuatorReading> out) = 0;
  /// One of the model's state fields. An empty span means zeros.
  [[nodiscard]] virtual std::vector<double> read_state(const std::string& name) = 0;
  virtual void write_state(const std::string& name, std::span<const double> values) = 0;
  /// Null if the model has none.
  [[nodiscard]] virtual DeviceContact* contact() = 0;
  /// Null unless the model can be cut.
  [[nodiscard]] virtual CutsOnDevice* cuts_on_device() = 0;
  [[nodiscard]] virtual const CutMesh* cut_mesh() const = 0;
  [[nodiscard]] bool is_cut() const { return cut_mesh() != nullptr && cut_mesh()->is_cut(); }
  /// Carries out the changes that `CutsOnDevice::follow` has listed.
  virtual void send_cuts() = 0;
  /// After the cuts have been replaced by any others. The state must be written afterwards.
  virtual void rebuild_cuts() = 0;
  /// It must be in double.
  [[nodiscard]] virtual EngineInDouble in_double() = 0;
  [[nodiscard]] virtual ActuatorFields<double> actuators_in_double() = 0;
  /// For a step of the implicit solver.
  virtual void count_step() = 0;
  [[nodiscard]] virtual std::int64_t inversions() = 0;
  virtual void set_inversions(std::int64_t count) = 0;

  /// Of the precision that it works in.
  [[nodiscard]] virtual double roundoff() const = 0;
  [[nodiscard]] virtual std::int64_t steps_started() const = 0;
  /// Safe from any thread.
  [[nodiscard]] virtual std::int64_t steps_finished() const = 0;
  [[nodiscard]] virtual const LayoutFacts& facts() const = 0;
  [[nodiscard]] virtual std::string device_name() const = 0;
};

template <class Real>
[[nodiscard]] std::unique_ptr<Executor<Real>> make_executor(const Target& target, const Plan& plan);

/// The model, the controls and any cuts must outlive the engine.
[[nodiscard]] std::unique_ptr<Engine> make_engine(const ModelData& model, const Controls& controls,
                                                  const Target& target, Cuts* cuts = nullptr);

}  // namespace tetfem::detail
