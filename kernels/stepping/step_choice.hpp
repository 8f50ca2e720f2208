#pragma once

// How explicit dynamics chooses its time step, and when it checks it. Stability checks come often while the stiffness
// changes and seldom while it does not. If one finds that the step was no longer safe, the interval since the last is
// taken again, with closer checks. A *limit* is the longest stable step by such a check, s.

#include <cmath>
#include <cstdint>

#include "kernels/tensor.hpp"

namespace tetfem::detail {

/// The automatic time step's share of the stability limit.
inline constexpr double step_safety = 0.9;
/// With every node held any step is stable. This limit then stands in, s.
inline constexpr double limit_when_all_held = 1;
inline constexpr double no_limit = INFINITY;
inline constexpr std::int64_t first_interval = 32;
inline constexpr std::int64_t most_steps_between_rises = 4096;

/// What does not change in a run.
struct StepRules {
  double longest_step;  // see `ModelData`
  double least_step;    // one that has shrunk to this means that the run has diverged, s
  double damping;
  std::int64_t longest_interval;

  [[nodiscard]] TETFEM_INLINE double limit_of(double squared_frequency) const {
    return squared_frequency > 0 ? 2 / square_root(squared_frequency) : most(double{limit_when_all_held}, longest_step);
  }
  [[nodiscard]] TETFEM_INLINE double step_within(double limit) const {
    return longest_step > 0 && longest_step <= limit ? longest_step : step_safety * limit;
  }
  /// A step that the stiffness bound vouches for needs no measurement, and does not heat.
  [[nodiscard]] TETFEM_INLINE bool is_bounded(double peak_stiffness_ratio) const {
    return longest_step > 0 && longest_step * longest_step * peak_stiffness_ratio <= 4;
  }
};

/// The steps since the saved state.
struct StepInterval {
  std::int64_t end;  // the count of all steps
  std::int64_t steps;
  double dt;
  bool has_first_inversion;
};

enum class StepVerdict { keep, take_back, diverged };

struct StepChoice {
  double allowed_dt = 0;
  double fitted_limit = 0;  // the limit at the last scheduled stability check
  double lowest_limit = 0;  // and since the step could last rise
  std::int64_t next_rise = 0;
  std::int64_t check_interval = 0;
  std::int64_t next_check = 0;
  bool measures_frequency = false;  // a run from the first release goes on with the steps that it had

  TETFEM_INLINE void start(const StepRules& rules, double limit, std::int64_t step) {
    lowest_limit = fitted_limit = limit;
    allowed_dt = rules.step_within(limit);
    next_rise = step + steps_between_rises(rules);
    check_interval = first_interval;
    next_check = step + check_interval;
  }

  /// After the check that ends an interval. It `is_measured` if the limit rests on a measured frequency.
  TETFEM_INLINE StepVerdict judge_stability(const StepRules& rules, double limit, bool is_finite, bool is_measured,
                                            const StepInterval& interval) {
    const std::int64_t steps = interval.steps;
    const bool sound = is_finite && limit > rules.least_step;
    // The first element to turn inside out has been flat on the way, and may have been far stiffer then.
    const bool outrun = limit < allowed_dt || (interval.has_first_inversion && steps > 1 && is_measured);
    if (sound && !(outrun && (steps > 1 || limit <= interval.dt / 2))) return StepVerdict::keep;
    if (steps <= 1) allowed_dt = interval.dt / 2;
    check_interval = most<std::int64_t>(steps / 4, 1);
    next_check = interval.end - steps + check_interval;
    return steps <= 1 && interval.dt < rules.least_step ? StepVerdict::diverged : StepVerdict::take_back;
  }

  /// Whether to look for heating after that. It is due once in a `period`, and when the limit is changing.
  [[nodiscard]] TETFEM_INLINE bool watches_heating(double limit, std::int64_t period,
                                                   const StepInterval& interval) const {
    // The frames of a real-time loop end between scheduled checks, and the same change would count in each.
    const bool is_scheduled = interval.end + interval.steps > next_check;
    return interval.end % period < interval.steps ||
           (is_scheduled && magnitude(1 - limit / fitted_limit) > 1 - step_safety);
  }

  /// What heating and contact allow, like a limit. The penetrations are peaks, over the size of a face. Contact calls
  /// for half the step when it sinks deeper than before, and deep.
  static TETFEM_INLINE double accuracy_limit(const StepRules& rules, double limit, double of_heating, double dt,
                                             double penetration, double earlier_penetration) {
    constexpr double deep_penetration = 0.02;
    constexpr double least_share = 0.2;
    const bool has_sunk = penetration > most(earlier_penetration, double{deep_penetration});
    const double wanted = has_sunk ? least(of_heating, dt / 2 / step_safety) : of_heating;
    return most(wanted, most(least_share * limit, 2 * rules.least_step));
  }

  TETFEM_INLINE StepVerdict judge_accuracy(double accuracy, double dt) {
    constexpr double far_too_long = 0.7;
    if (!(accuracy < far_too_long * dt)) return StepVerdict::keep;
    allowed_dt = most(step_safety * accuracy, dt / 2);
    lowest_limit = least(lowest_limit, allowed_dt / step_safety);
    return StepVerdict::take_back;
  }

  /// For an interval that is kept. If the check that is due falls within `lead` more steps, this one stands in for it.
  TETFEM_INLINE void follow(const StepRules& rules, double limit, double accuracy, std::int64_t step,
                            std::int64_t lead) {
    lowest_limit = least(lowest_limit, accuracy);
    if (accuracy < allowed_dt) allowed_dt = step_safety * accuracy;
    if (step + lead > next_check || limit < allowed_dt) fit(rules, limit, step);
  }

  TETFEM_INLINE void fit(const StepRules& rules, double limit, std::int64_t step) {
    // Every change of step disturbs the energy, and a step that follows a vibration up and down feeds it. So the step
    // falls at once, but rises only now and then, to suit the lowest limit since.
    lowest_limit = least(lowest_limit, limit);
    const bool may_rise = step >= next_rise;
    const double wanted = rules.step_within(may_rise ? lowest_limit : limit);
    if (wanted < 0.98 * allowed_dt || (may_rise && wanted > 1.05 * allowed_dt)) allowed_dt = wanted;
    if (may_rise) {
      next_rise = step + steps_between_rises(rules);
      lowest_limit = limit;
    }

    // The headroom should last until the next stability check. A limit that rises quickly can fall as quickly.
    const double headroom = most(1 - allowed_dt / limit, 1 - step_safety);
    const double change = magnitude(1 - limit / fitted_limit);
    fitted_limit = limit;
    if (change > headroom / 2) check_interval = most<std::int64_t>(check_interval / 2, 1);
    if (change < headroom / 4) check_interval = least(check_interval * 2, rules.longest_interval);
    // A step far below the limit shows that the limit has dipped. It may again, and briefly, as when a sliver is
    // knocked flat, so the checks then stay close.
    if (measures_frequency && allowed_dt < 0.4 * rules.step_within(limit) / step_safety)
      check_interval = least<std::int64_t>(check_interval, 8);
    next_check = step + check_interval;
  }

 private:
  // As long as damping takes to calm a vibration.
  [[nodiscard]] TETFEM_INLINE std::int64_t steps_between_rises(const StepRules& rules) const {
    if (!measures_frequency || rules.damping == 0) return most_steps_between_rises;
    return llround(least<double>(most(2 / (rules.damping * allowed_dt), 256.0), most_steps_between_rises));
  }
};

}  // namespace tetfem::detail
