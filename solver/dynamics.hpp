#pragma once

#include "solver/engine.hpp"
#include "solver/ramp.hpp"
#include "solver/run_control.hpp"
#include "tetfem/simulation.hpp"

namespace tetfem::detail {

/// Central differences with a time step that follows the deformation. Surveys of the stiffness come often while it
/// changes and seldom while it does not. If one finds that the step was no longer safe, the steps since the last are
/// taken again, with closer surveys.
class Dynamics final : private StepSource {
 public:
  /// Throws `InputError` if the analysis fixes a time step that is not stable.
  Dynamics(Engine& engine, const Analysis& analysis, RunControl& control);
  Dynamics(const Dynamics&) = delete;
  Dynamics& operator=(const Dynamics&) = delete;
  virtual ~Dynamics() = default;

  /// To the end of the analysis.
  StepReport run();
  StepReport advance(double seconds);
  /// The engine's state was replaced; its velocities are at the same time as its displacements.
  void restart();

  /// The engine's velocities are this far behind its displacements, s.
  [[nodiscard]] double velocity_lag() const { return now_.last_dt / 2; }
  /// The factor on prescribed displacements now, with its first two time derivatives.
  [[nodiscard]] Ramp motion() const;

 private:
  /// A call ends at whichever comes first.
  struct Goal {
    double time;
    std::int64_t step;
  };

  struct Clock {
    std::int64_t step = 0;
    double time = 0;
    double last_dt = 0;
  };

  StepReport integrate(const Goal& goal);
  [[nodiscard]] std::int64_t plan_stretch(const Goal& goal);
  [[nodiscard]] Tally survey();
  void review_stretch(std::int64_t steps);
  void save(const Tally& survey);
  void fit_time_step(double limit);
  [[nodiscard]] double phase() const;
  StepSpec next_step() override;
  [[nodiscard]] bool cancelled() const override { return control_.cancelled(); }

  Engine& engine_;
  Analysis analysis_;
  RunControl& control_;

  Clock now_;
  Clock saved_;  // of the engine's saved state, which is the last that a survey found sound
  bool diverged_ = false;
  double allowed_dt_ = 0;
  double dt_ = 0;  // of the current stretch: the allowed one, shortened to land on the goal

  double inverted_elements_ = 0;
  double rest_limit_ = 0;    // the stability limit at rest
  double fitted_limit_ = 0;  // and at the last scheduled survey
  double lowest_limit_ = 0;  // and since the step could last rise
  std::int64_t next_rise_ = 0;
  std::int64_t survey_interval_ = 0;
  std::int64_t next_survey_ = 0;
};

}  // namespace tetfem::detail
