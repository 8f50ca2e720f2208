#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tetfem/gradient.hpp"
#include "tetfem/model.hpp"
#include "tetfem/options.hpp"
#include "tetfem/results.hpp"

namespace tetfem {

namespace detail {
struct SimulationState;
struct StateData;
}  // namespace detail

enum class Status { completed, converged, not_converged, diverged, interrupted };

struct StepReport {
  Status status = Status::completed;
  std::int64_t steps = 0;              ///< Steps or static iterations since the simulation began.
  double time = 0;                     ///< Simulated time, s.
  double time_step = 0;                ///< The longest step allowed now, s. 0 in statics.
  double residual = 0;                 ///< Statics: what was compared with the tolerance.
  std::int64_t inverted_elements = 0;  ///< Elements with J <= 0 now.
  std::int64_t inversions = 0;         ///< Elements with J <= 0, summed over all steps so far.
  std::int64_t failing_element = -1;   ///< After `diverged` or `not_converged`: the most distorted tetrahedron.
  bool in_double = false;              ///< Float was asked for, but its rounding stood in the way of the right answer.
  Solver solver = Solver::explicit_solver;  ///< The one that took the last step.
  std::int64_t force_evaluations = 0;       ///< Force passes and products with the tangent, since the simulation began.
  std::int64_t bucklings = 0;  ///< Statics: how often the body has buckled or snapped away from an unstable state.
  /// `run` or `run_to` has seen the surface pass through itself. `advance` spends no time on looking.
  bool passed_through = false;
  bool cutting_stopped = false;  ///< The capacity for cuts is used up, and some have been left undone.
};

struct Progress {
  std::int64_t steps = 0;  ///< Finished so far, retaken ones too. It advances while the GPU works.
  double fraction = 0;     ///< Of the current call, 0 to 1. An estimate in statics.
};

enum class NodalField { displacement, velocity, internal_force };

/// [nodes][3] numbers with no gaps, in the memory of the device that runs a simulation.
struct DeviceArray {
  const void* data = nullptr;
  std::int64_t nodes = 0;
  Precision precision = Precision::float32;
  Device device = Device::cpu;
  int gpu = 0;
};

/// A copy of all that changes in a simulation, in host memory. It is immutable, and cheap to copy.
class State {
 private:
  friend class Simulation;
  friend struct detail::Access;
  explicit State(std::shared_ptr<const detail::StateData> data) : data_(std::move(data)) {}

  std::shared_ptr<const detail::StateData> data_;
};

/// The state of one model on one device. Use it from one thread at a time, except where noted.
/// Nodal arrays hold one entry for each of `Model::nodes`. One that is passed in may leave out the nodes that
/// `Element::t10` added.
class Simulation {
 public:
  explicit Simulation(const Model& model, const Options& options = {});
  Simulation(Simulation&& other) noexcept;
  Simulation& operator=(Simulation&& other) noexcept;
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;
  ~Simulation();

  /// Runs what is left of the model's analysis.
  StepReport run();
  /// Advances by exactly `seconds`: in as many steps as stability needs or, in statics, to the equilibrium under the
  /// loads of that time. Not for an analysis of a number of `steps`.
  StepReport advance(double seconds);
  /// Runs the analysis up to this `fraction` of its duration or its steps, from 0 to 1.
  StepReport run_to(double fraction);

  // Between calls. Each takes the item, counted in its list in the `Setup`, off its curve for good.

  /// It gets there at a steady rate, by the end of the next `advance` or run. Not for a tool with a mass.
  void move_tool(int tool, const Pose& pose);
  /// The same for a support. `degrees` is for one that has a rotation; free components stay free. Supports that share
  /// nodes must be moved alike, or the next run throws `InputError` and does nothing.
  void move_support(int support, const Vector& displacement, double degrees = 0);
  /// These four act from now on.
  void set_force(int force, const Vector& total);
  void set_traction(int traction, const Vector& value);
  void set_pressure(int pressure, double value);
  void set_gravity(const Vector& gravity);
  /// The same for any load, by a key such as `force[0].torque` or `pressure[2].value`. docs/embedding.md lists them.
  void set_load(std::string_view key, std::span<const double> value);

  /// Changes a material's constants, and keeps the state. From then on `model()` is a new one with those constants, and
  /// a static state is out of balance until the next run. It costs as much as building the model and the simulation,
  /// and no other thread may call meanwhile. If it throws, nothing has changed.
  void set_material(int material, const MaterialChange& change);
  /// At a static equilibrium, by the adjoint method. It leaves the state as it is. Throws `InputError` for what is not
  /// differentiated, and where the equilibrium has no gradient.
  [[nodiscard]] Gradient gradient(const ResultWeights& weights);

  /// Ties to the tool the patch of the surface that is within `reach` (m) of it now: the nodes within reach, and all
  /// those of the nearest faces. Nodes that a tool holds already are left. Returns how many nodes it then holds.
  int grasp(int tool, double reach);
  void release(int tool);
  /// One for each tool, from the last step. It costs nothing, and stays valid until the simulation runs again.
  [[nodiscard]] std::span<const Wrench> tool_wrenches() const;
  /// Where the tool is now.
  [[nodiscard]] Pose tool_pose(int tool) const;

  // For a model that can be cut; see `Setup::cutting`. These two allocate nothing, and return whether there was room
  // for all of it.

  /// Parts the solid along a flat convex polygon, whose corners are given in the mesh, m.
  bool cut(std::span<const Vector> corners);
  /// Takes away the tetrahedra whose entry is not 0. There is one for each tetrahedron of the input mesh.
  bool remove(std::span<const std::uint8_t> mask);
  /// The number of parts that hang together by faces. It looks at every element.
  [[nodiscard]] std::int64_t count_pieces() const;
  /// Whether anything has been cut, removed or torn. This one is for any model.
  [[nodiscard]] bool is_cut() const;
  /// With `only_displacements` it leaves out the other fields, which take longer.
  [[nodiscard]] CutShape read_cut_shape(bool only_displacements = false);
  /// For a `CutSkin`. It allocates only the first time that it is given a record.
  void read_cuts(CutRecord& out);

  /// Safe from any thread.
  [[nodiscard]] Progress progress() const;
  /// Makes the current run, or else the next, return `interrupted`. Dynamics goes back to the last state that it
  /// checked, so running on gives the same bits as never stopping. Safe from any thread.
  void cancel();
  /// The same, but it goes on to the next check, and loses nothing. Safe from any thread.
  void pause();

  [[nodiscard]] State save_state();
  /// The state may come from any simulation of this `Model`, or of a copy of it, whatever its options. One that is
  /// refused changes nothing. One that `read_checkpoint` gave another element brings its own `model`, and so does one
  /// from before or after a `set_material`.
  void restore_state(const State& state);

  /// Sets displacements (m) and velocities (m/s). An empty span means zeros. Prony terms and contacts forget their
  /// past, and free tools go back to their start. Cuts stay.
  void set_state(std::span<const Vector> displacements, std::span<const Vector> velocities = {});

  void read_displacements(std::span<Vector> out);
  void read_velocities(std::span<Vector> out);
  /// The forces with which the elements resist, N: in an elastic body, the gradient of the strain energy.
  void read_internal_forces(std::span<Vector> out);
  /// One entry per tetrahedron of the input mesh, in its order. Those that were left out are at rest.
  void read_elements(std::span<ElementResult> out);
  /// The host works it out, in about the time of a hundred steps on the CPU.
  [[nodiscard]] Stresses recover_stresses();
  /// A field without the trip to the host. It is complete on return. Each field has one array, which its first call
  /// allocates, each call fills, and the simulation owns. A held component's velocity is that of the last step.
  [[nodiscard]] DeviceArray device_array(NodalField field);
  /// It takes about as long as three steps, and reads back only the nodes that it needs.
  [[nodiscard]] Measurements measure();

  /// Simulated, s.
  [[nodiscard]] double time() const;
  [[nodiscard]] const Model& model() const;
  /// The options in force, with nothing left `automatic`.
  [[nodiscard]] const Options& options() const;
  /// The GPU's name, or the CPU's instruction set and thread count.
  [[nodiscard]] std::string device_name() const;
  /// Why `Device::automatic` took the CPU. Empty if it took a GPU, or if the device was named.
  [[nodiscard]] const std::string& fallback_reason() const;

 private:
  friend struct detail::Access;
  explicit Simulation(std::unique_ptr<detail::SimulationState> state);

  std::unique_ptr<detail::SimulationState> state_;
};

}  // namespace tetfem
