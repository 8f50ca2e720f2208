#pragma once

#include "solver/procedure.hpp"

namespace tetfem::detail {

/// Reads reactions, probes, energies and velocities off an engine.
class Meter {
 public:
  Meter(const ModelData& model, const Controls& controls, Engine& engine);

  /// Starts the energy balance afresh.
  void zero(const Moment& moment);
  [[nodiscard]] Measurements measure(const Procedure& procedure);
  /// As the engine last found them.
  void read_wrenches(const Procedure& procedure, std::span<Wrench> out);
  /// At the present.
  void find_wrenches(const Procedure& procedure, std::span<Wrench> out);
  /// Into the engine's `scratch`; see `NodeJob::find_velocity`.
  void find_velocities(const Moment& moment);
  void read_velocities(const Moment& moment, std::span<Vector> out);

  /// See records.hpp.
  void list_state(const auto& record) {
    record("start.free_kinetic", start_.free_kinetic);
    record("start.held_kinetic", start_.held_kinetic);
    record("start.strain", start_.strain);
    record("start.work", start_.work);
  }

 private:
  struct Totals {
    double free_kinetic = 0;
    double held_kinetic = 0;  // supports give it directly
    double strain = 0;
    Vec3<double> work{};
  };

  Tally visit_at(const Moment& moment, NodeJob job);
  Totals observe(const Moment& moment);
  [[nodiscard]] std::vector<Reaction> reactions(const Moment& moment) const;
  [[nodiscard]] std::vector<Vector> probes() const;
  [[nodiscard]] EnergyBalance balance(const Totals& now) const;

  const ModelData& model_;
  const Controls& controls_;
  Engine& engine_;
  std::vector<NodeSample<double>> samples_;  // of the model's watched nodes
  Totals start_;
};

}  // namespace tetfem::detail
