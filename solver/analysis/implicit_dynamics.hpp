#pragma once

#include "solver/analysis/procedure.hpp"
#include "solver/analysis/run_control.hpp"
#include "solver/implicit/newton.hpp"

namespace tetfem::detail {

/// TR-BDF2, or Bathe's method: a trapezoidal stage, and then one of backward differences. It is of second order, damps
/// what its steps cannot resolve, and carries nothing from step to step but displacements and velocities. A step that
/// fails is taken again in twice as many pieces, and one that is cancelled is taken back.
class ImplicitDynamics final : public Procedure {
 public:
  /// The engine must be in double.
  ImplicitDynamics(MixedPrecisionEngine& engine, const ModelData& model, Controls& controls, RunControl& control);

  StepReport run_to(double fraction) override;
  StepReport advance(double seconds) override;
  void restart() override;
  [[nodiscard]] double time() const override { return state_.time; }
  [[nodiscard]] TimeState time_state() const override;
  [[nodiscard]] Ramp factor(int control) const override { return factor_at(control, state_.time); }
  void store(Records& records) override;
  void check(const RecordReader& reader) const override;
  void load(const RecordReader& reader) override;

 private:
  struct State {
    std::int64_t step = 0;
    double time = 0;
    std::int64_t pieces = 1;  // of the next step
    Vec work{};
    double peak_work = 0;
    double inverted_elements = 0;
    std::int64_t evaluations = 0;

    /// See records.hpp.
    void list(const auto& record);
  };

  /// Progress is shown from the time `origin` to `end`.
  StepReport integrate(double goal, double origin, double end);
  void release_due_supports();
  /// Returns false if it diverged.
  bool take_step(double end);
  bool take_pieces(double end);
  bool take_piece(double start, double end);
  bool solve_stage(double from, double to, double span, double lag);
  [[nodiscard]] Vec count_work(double span);
  [[nodiscard]] double pieces_for_contact(double start, double end) const;
  [[nodiscard]] double run_length() const;
  [[nodiscard]] Ramp factor_at(int control, double time) const;
  [[nodiscard]] std::vector<double> factors_at(double time) const;
  [[nodiscard]] static State read_state(const RecordReader& reader);

  MixedPrecisionEngine& engine_;
  const ModelData& model_;
  const Analysis& analysis_;
  Controls& controls_;
  RunControl& control_;
  Newton newton_;
  Equations& equations_;
  const DeviceAlgebra& algebra_;
  Triple *velocity_, *start_, *known_, *known_velocity_, *anchor_;
  Triple *external_ = nullptr, *internal_ = nullptr;  // at the start of a piece, for the energy balance

  State state_;
  int failing_element_ = -1;
};

}  // namespace tetfem::detail
