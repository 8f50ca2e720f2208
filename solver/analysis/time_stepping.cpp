#include "solver/analysis/time_stepping.hpp"

namespace tetfem::detail {

void require_an_end(const Analysis& analysis) {
  if (is_open_ended(analysis)) throw InputError("the analysis has no end to run to; give it a duration, or advance it");
}

void require_a_duration(const Analysis& analysis) {
  if (analysis.steps > 0)
    throw InputError("an analysis of a number of steps cannot advance by time; give it a duration");
}

Ramp factor_in_dynamics(const Controls& controls, int control, double time, double steps, double last_dt,
                        double run_length) {
  if (!controls.counts_steps(control)) return evaluate(controls.curve(control), time, run_length);
  const Ramp by_steps = evaluate(controls.curve(control), steps, 0);
  return {by_steps.value, last_dt > 0 ? by_steps.slope / last_dt : 0, 0};
}

// A load that comes on at once then has its viscous stress within 0.1%, and a smooth one far closer.
double history_period_of(const ModelData& model) {
  constexpr double share_of_shortest_time = 2e-3;
  const std::vector<Relaxation<double>>& terms = model.materials.arrays.terms;
  return terms.empty() ? 0 : share_of_shortest_time * (1 / std::ranges::max(terms, {}, &Relaxation<double>::rate).rate);
}

double release_next_support(const ModelData& model, Controls& controls, Engine& engine) {
  const auto free_kinetic_energy = [&] {
    return model.keeps_balance() ? engine.visit_nodes({.job = NodeJob::observe}).kinetic_energy : 0;
  };
  const double before = free_kinetic_energy();
  controls.release_next();
  engine.update_constraints();
  return free_kinetic_energy() - before;
}

}  // namespace tetfem::detail
