#pragma once

#include "solver/analysis/procedure.hpp"
#include "solver/analysis/rigid_motion.hpp"
#include "solver/analysis/run_control.hpp"
#include "solver/analysis/step_control.hpp"

namespace tetfem::detail {

/// Central differences, in intervals that each end with a stability check, and are then saved or taken back. A
/// cancelled interval is taken back too, so it leaves no trace in the bits.
class Dynamics final : public Procedure, private StepSource {
 public:
  Dynamics(MixedPrecisionEngine& engine, const ModelData& model, Controls& controls, RunControl& control,
           Cutter& cutter);

  StepReport run_to(double fraction) override;
  StepReport advance(double seconds) override;
  void catch_up() override { step_control_.catch_up(); }
  void restart() override;
  void begin_cut() override;
  void end_cut() override;
  void note_new_materials(std::span<const Vector> velocities, const Vec& before) override;
  [[nodiscard]] Vec energies_less_work() override;
  [[nodiscard]] double time() const override { return now_.time; }
  [[nodiscard]] TimeState time_state() const override;
  [[nodiscard]] Ramp factor(int control) const override;
  void store(Records& records) override;
  void check(const RecordReader& reader) const override;
  void load(const RecordReader& reader) override;

 private:
  /// A point of the run. It is reached by time or by step, and the other member is out of reach.
  struct Goal {
    double time;
    std::int64_t step;
  };

  /// All that carries over from one interval to the next.
  struct State {
    StepClock saved;  // of the engine's saved state, which is the last that a stability check found sound
    Vec3<double> work{};
    double inverted_elements = 0;
    std::int64_t next_rounding_check = 0;
    double peak_work = 0;
    std::int64_t quiet_scans = 0;  // since one found anything

    /// See records.hpp.
    void list(const auto& record);
  };

  /// Progress is shown from `origin` to `end`, which count in the unit of the goal.
  StepReport integrate(const Goal& goal, double origin, double end);
  void take_over_controls(const Goal& goal);
  void watch_rounding();
  [[nodiscard]] bool has_noisy_actuator();
  void count_work_of_gravity();
  void release_due_supports();
  void make_due_cuts();
  [[nodiscard]] std::int64_t steps_to_next_scan(std::int64_t wanted);
  [[nodiscard]] std::int64_t plan_interval(const Goal& goal);
  void review_interval(std::int64_t steps);
  void act_on_scan(Cutter::Found findings);
  void save(const Reduction& check);
  void take_back();
  [[nodiscard]] double run_length() const;
  [[nodiscard]] static State read_state(const RecordReader& reader);
  StepSpec next_step() override;
  [[nodiscard]] bool cancelled() const override { return control_.cancelled(); }

  MixedPrecisionEngine& engine_;
  const ModelData& model_;
  const Analysis& analysis_;
  Controls& controls_;
  RunControl& control_;
  Cutter& cutter_;

  RigidMotionMonitor rigid_motion_;
  std::vector<ActuatorReading> actuators_;  // empty unless their rounding is watched
  double slight_energy_;                    // of a strain that counts as none, J
  StepControl step_control_;
  double history_period_;  // s

  State state_;
  StepClock now_;
  double dt_ = 0;                         // of the current interval: the allowed one, shortened to land on the goal
  std::int64_t inversions_ = 0;           // at the saved state
  int failing_element_ = -1;              // after a divergence
  std::vector<double> factors_, before_;  // see `StepSpec`
  std::vector<double> scan_from_;         // the factors at the saved state
  Vec3<double> before_cut_{};
};

}  // namespace tetfem::detail
