#pragma once

#include <vector>

#include "solver/analysis/cutter.hpp"
#include "solver/common/ramp.hpp"
#include "solver/common/records.hpp"
#include "tetfem/simulation.hpp"

namespace tetfem::detail {

class Newton;

/// Where an analysis stands between its calls.
struct TimeState {
  std::vector<Ramp> factors;  // of the controls
  double lag = 0;             // of the engine's velocities, s
  Vec3<double> work{};        // up to that far behind; see `work_over`
  double peak_work = 0;       // the largest that its external part has been
  double history_lag = 0;     // of its histories, s; see `HistoryStep`
};

/// Dynamics or statics: it takes an engine through the model's analysis.
class Procedure {
 public:
  Procedure() = default;
  Procedure(const Procedure&) = delete;
  Procedure& operator=(const Procedure&) = delete;
  virtual ~Procedure() = default;

  virtual StepReport run_to(double fraction) = 0;
  virtual StepReport advance(double seconds) = 0;
  /// Starts any work that the last call has left because its results did not need it. The next call would, too.
  virtual void catch_up() {}
  /// The engine's state was replaced; its velocities are at the same time as its displacements.
  virtual void restart() = 0;
  // Between calls, on either side of a change that the `Cutter` makes.
  virtual void begin_cut() {}
  virtual void end_cut() {}
  /// After it has loaded a state of other materials, which had these velocities and this `energies_less_work`.
  virtual void note_new_materials(std::span<const Vector> /*velocities*/, const Vec& /*before*/) {}
  [[nodiscard]] virtual Vec energies_less_work() { return {}; }
  /// Of statics, whose engine is then in double. Otherwise null.
  [[nodiscard]] virtual Newton* newton() { return nullptr; }
  [[nodiscard]] virtual double time() const = 0;
  [[nodiscard]] virtual TimeState time_state() const = 0;
  /// The present factor of a control.
  [[nodiscard]] virtual Ramp factor(int control) const = 0;

  virtual void store(Records& records) = 0;
  /// Throws `InputError` if `load` would.
  virtual void check(const RecordReader& reader) const = 0;
  /// After the engine's state has been loaded.
  virtual void load(const RecordReader& reader) = 0;
};

}  // namespace tetfem::detail
