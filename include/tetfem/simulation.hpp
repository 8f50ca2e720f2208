#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tetfem/model.hpp"
#include "tetfem/options.hpp"

namespace tetfem {

namespace detail {
struct SimulationState;
}

enum class Status { completed, converged, not_converged, diverged, interrupted };

struct StepReport {
  Status status = Status::completed;
  std::int64_t steps = 0;              ///< Steps or static iterations since the simulation began.
  double time = 0;                     ///< Simulated time, s. 0 in statics.
  double time_step = 0;                ///< The longest step allowed now, s. 0 in statics.
  double residual = 0;                 ///< Statics: what was compared with the tolerance.
  std::int64_t inverted_elements = 0;  ///< Elements with J <= 0 now.
  std::int64_t inversions = 0;         ///< Elements with J <= 0, summed over all steps so far.
};

struct Progress {
  std::int64_t steps = 0;  ///< Finished so far, retaken ones too. It advances while the GPU works.
  double fraction = 0;     ///< Of the current call, 0 to 1. An estimate in statics.
};

struct Energies {
  double kinetic = 0;  ///< J.
  double strain = 0;   ///< J.
};

/// The state of one model on one device. Use it from one thread at a time, except for `progress` and `cancel`.
/// Nodal arrays hold one entry per node of the input mesh, in its order.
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
  /// Dynamics with a `duration`: advances by exactly `seconds`, in as many steps as stability needs.
  StepReport advance(double seconds);

  /// Safe from any thread.
  [[nodiscard]] Progress progress() const;
  /// Makes the current call to `run` or `advance`, or else the next, return `interrupted`. Safe from any thread.
  void cancel();

  /// Sets displacements (m) and velocities (m/s). An empty span means zeros.
  void set_state(std::span<const Vector> displacements, std::span<const Vector> velocities = {});

  void read_displacements(std::span<Vector> out);
  void read_velocities(std::span<Vector> out);
  /// The gradient of the strain energy, N.
  void read_internal_forces(std::span<Vector> out);
  /// The force of each support on the body, N, in the order of `Setup::supports`.
  [[nodiscard]] std::vector<Vector> reactions();
  [[nodiscard]] Energies energies();

  /// The options in force, with nothing left `automatic`.
  [[nodiscard]] const Options& options() const;
  /// The GPU's name, or the CPU's instruction set and thread count.
  [[nodiscard]] std::string device_name() const;

 private:
  friend struct detail::Access;
  explicit Simulation(std::unique_ptr<detail::SimulationState> state);

  std::unique_ptr<detail::SimulationState> state_;
};

}  // namespace tetfem
