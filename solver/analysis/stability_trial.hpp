#pragma once

#include "solver/common/records.hpp"
#include "solver/engine/engine.hpp"

namespace tetfem::detail {

/// Whether a body that has moved this far, in m, is strained by more than rounding. A rod of 400 thicknesses needs
/// more.
[[nodiscard]] inline bool can_buckle(const ModelData& model, double displacement) {
  return displacement > 1e-6 * diagonal_of(model.report.bounds);
}

/// Whether relaxation has found a stable equilibrium. The body is disturbed a little and relaxes on. If the disturbance
/// dies away, the equilibrium is put back as it was. If it grows, the body is on its way to another.
class StabilityTrial {
 public:
  enum class Verdict { undecided, stable, unstable };

  /// Both must outlive it.
  StabilityTrial(const ModelData& model, Engine& engine) : model_(model), engine_(engine) {}

  [[nodiscard]] bool is_running() const { return !equilibrium_.empty(); }
  /// Returns false if the body is strained so little that there is nothing to try.
  bool begin();
  /// After each window of iterations. `at_rest` says that the body has met the tolerance again.
  Verdict observe(bool at_rest);
  void abandon() { equilibrium_.clear(); }

  void store(Records& records) const;
  void check(const RecordReader& reader) const;
  void load(const RecordReader& reader);

 private:
  [[nodiscard]] double distance();

  const ModelData& model_;
  Engine& engine_;
  Records equilibrium_;  // the engine's state fields
  std::vector<Vector> displacements_;
  double first_distance_ = 0;  // m
};

}  // namespace tetfem::detail
