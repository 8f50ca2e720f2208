#include "solver/analysis/implicit_dynamics.hpp"

#include <numbers>

#include "mesh/parallel.hpp"
#include "solver/analysis/static_ramp.hpp"
#include "solver/analysis/time_stepping.hpp"
#include "solver/stresses/element_results.hpp"

namespace tetfem::detail {
namespace {

// Of a step, in each stage: the weight of the acceleration at its end. The first stage covers twice this.
constexpr double stage_share = 1 - 1 / std::numbers::sqrt2;
constexpr std::int64_t most_pieces = 1024;
// Of a step: times nearer than this are the same.
constexpr double time_slack = 1e-6;
// Contact's force changes by more than this share within a stage only at an impact, or as surfaces part.
constexpr double impact_share = 0.1;

}  // namespace

ImplicitDynamics::ImplicitDynamics(MixedPrecisionEngine& engine, const ModelData& model, Controls& controls,
                                   RunControl& control)
    : engine_(engine),
      model_(model),
      analysis_(model.setup.analysis),
      controls_(controls),
      control_(control),
      newton_(model, controls, engine, engine.target(), [&control] { return control.cancelled(); }),
      equations_(newton_.equations()),
      algebra_(equations_.algebra()),
      velocity_(algebra_.make_vector(algebra_.nodes())),
      start_(algebra_.make_vector(algebra_.nodes())),
      known_(algebra_.make_vector(algebra_.nodes())),
      known_velocity_(algebra_.make_vector(algebra_.nodes())),
      anchor_(algebra_.make_vector(algebra_.nodes())) {
  if (model.keeps_balance()) {
    external_ = algebra_.make_vector(algebra_.nodes());
    internal_ = algebra_.make_vector(algebra_.nodes());
  }
}

void ImplicitDynamics::restart() {
  failing_element_ = -1;
  state_.inverted_elements = equations_.check_elements().inverted_elements;
  newton_.linear_solver().forget();
}

double ImplicitDynamics::run_length() const {
  return analysis_.steps > 0 ? static_cast<double>(analysis_.steps) * model_.longest_step : analysis_.duration;
}

StepReport ImplicitDynamics::run_to(double fraction) {
  require_an_end(analysis_);
  const auto steps = static_cast<double>(analysis_.steps);
  return integrate(steps > 0 ? std::round(fraction * steps) * model_.longest_step : fraction * run_length(), 0,
                   run_length());
}

StepReport ImplicitDynamics::advance(double seconds) {
  require_a_duration(analysis_);
  return integrate(state_.time + seconds, state_.time, state_.time + seconds);
}

Ramp ImplicitDynamics::factor_at(int control, double time) const {
  return factor_in_dynamics(controls_, control, time, time / model_.longest_step, model_.longest_step, run_length());
}

std::vector<double> ImplicitDynamics::factors_at(double time) const {
  std::vector<double> factors(controls_.size());
  for (int i = 0; i < controls_.size(); ++i) factors[i] = factor_at(i, time).value;
  return factors;
}

TimeState ImplicitDynamics::time_state() const {
  TimeState now{.factors = {}, .work = state_.work, .peak_work = state_.peak_work};
  for (int i = 0; i < controls_.size(); ++i) now.factors.push_back(factor(i));
  return now;
}

StepReport ImplicitDynamics::integrate(double goal, double origin, double end) {
  const TeamSize team(engine_.target().options.threads);
  const double longest = model_.longest_step;
  const double unit = analysis_.steps > 0 ? longest : 1;
  std::vector<double> factors = factors_at(state_.time);
  controls_.check_overlaps(std::max(goal, state_.time), run_length());
  controls_.begin(state_.time / unit, std::max(goal, state_.time) / unit, factors);
  bool interrupted = false;
  while (state_.time < goal && failing_element_ < 0) {
    if ((interrupted = control_.take_stop())) break;
    release_due_supports();
    const double release = controls_.next_release();
    const double stop = analysis_.steps > 0 || release > goal - time_slack * longest ? goal : release;
    const double count = std::max(std::ceil((stop - state_.time) / longest - time_slack), 1.0);
    if (!take_step(count == 1 ? stop : state_.time + (stop - state_.time) / count))
      failing_element_ = most_distorted_element(model_, engine_);
    control_.show_state(state_.evaluations);
    control_.forecast(0, (state_.time - origin) / (end - origin));
  }
  release_due_supports();
  return {.status = failing_element_ >= 0 ? Status::diverged
                    : interrupted         ? Status::interrupted
                                          : Status::completed,
          .steps = state_.step,
          .time = state_.time,
          .time_step = longest / static_cast<double>(state_.pieces),
          .inverted_elements = std::llround(state_.inverted_elements),
          .failing_element = failing_element_,
          .solver = Solver::implicit_solver,
          .force_evaluations = state_.evaluations};
}

void ImplicitDynamics::release_due_supports() {
  while (controls_.next_release() <= state_.time + time_slack * model_.longest_step) {
    state_.work.x += release_next_support(model_, controls_, engine_);
    newton_.linear_solver().forget();
  }
}

bool ImplicitDynamics::take_step(double end) {
  const State before = state_;
  const LinearSolver::Memory memory = newton_.linear_solver().memory();
  const std::int64_t evaluations = equations_.evaluations();
  static_cast<void>(engine_.save_motion());
  for (std::int64_t pieces = state_.pieces; pieces <= most_pieces; pieces *= 2) {
    state_.pieces = pieces;
    const bool taken = take_pieces(end);
    if (taken && !control_.cancelled()) {
      if (pieces == before.pieces && before.step % 4 == 3) state_.pieces = std::max<std::int64_t>(pieces / 2, 1);
      state_.step = before.step + 1;
      state_.time = end;
      state_.evaluations += equations_.evaluations() - evaluations;
      engine_.count_step();
      return true;
    }
    engine_.restore_motion();
    state_ = before;
    if (control_.cancelled()) {
      newton_.linear_solver().recall(memory);
      return true;
    }
    newton_.linear_solver().forget();
  }
  return false;
}

// A tool or a support that jumps further than half an element may pass a surface.
double ImplicitDynamics::pieces_for_contact(double start, double end) const {
  const double travel = longest_travel(model_, controls_, factors_at(start), factors_at(end));
  return std::clamp(std::ceil(2 * travel / model_.element_size()), 1.0, 1.0 * most_pieces);
}

// Pieces also end where a curve jumps or has a corner, so that no pulse is lost.
bool ImplicitDynamics::take_pieces(double end) {
  equations_.read(NodalSource::displacement, equations_.displacements());
  equations_.read(NodalSource::velocity, velocity_);
  const double length = (end - state_.time) / static_cast<double>(state_.pieces);
  for (double start = state_.time; start < end;) {
    double stop = start + length;
    if (model_.can_touch()) stop = start + length / pieces_for_contact(start, stop);
    for (int i = 0; i < controls_.size(); ++i) {
      const Curve& curve = controls_.curve(i);
      if (controls_.varies(i) && (curve.shape == CurveShape::table || curve.shape == CurveShape::step))
        stop = std::min(stop, next_knot(curve, start + 1e-3 * length, run_length()));
    }
    if (stop > end - 1e-3 * length) stop = end;
    if (!take_piece(std::exchange(start, stop), stop)) return false;
  }
  equations_.write_velocities(velocity_);
  return true;
}

// A stage finds u = known + span v, where v has grown from `known_velocity_` by span times its acceleration.
bool ImplicitDynamics::take_piece(double start, double end) {
  constexpr double extrapolation = 1 / (4 * stage_share * (1 - stage_share));
  Triple* const u = equations_.displacements();
  const double span = stage_share * (end - start);
  const double early_weight = (end - start - span) / 2;  // of each of the first two states, for Prony terms
  const double just_inside = 1e-9 * (end - start);       // of a jump at either end
  equations_.set_mass_term(0, nullptr);
  equations_.set_factors(factors_at(start + just_inside));
  algebra_.combine(start_, 1, u);
  equations_.evaluate(ContactUse::start);
  const double contact_before = equations_.contact_force();
  if (external_ != nullptr) static_cast<void>(count_work(end - start));
  equations_.commit(early_weight);

  algebra_.combine(known_, 1, start_, span, velocity_);
  algebra_.run(KickKernel{algebra_.nodes(), velocity_, equations_.residual(), equations_.imbalance().mass.masses, span,
                          analysis_.damping, known_velocity_});
  if (!solve_stage(start + just_inside, start + 2 * span, span, 2 * span - early_weight)) return false;

  // The trapezoidal rule would throw nodes back faster than they came, so backward Euler takes such a piece.
  const auto [least, most] = std::minmax({contact_before, equations_.contact_force()});
  const bool is_impact = least < (1 - impact_share) * most;
  const double last_span = is_impact ? end - start : span;
  const double lag = is_impact ? last_span - early_weight : span;
  if (is_impact) {
    algebra_.combine(u, 1, start_);
    algebra_.combine(known_, 1, start_);
    algebra_.combine(known_velocity_, 1, velocity_);
  } else {
    equations_.commit(early_weight);
    algebra_.combine(known_velocity_, 1 / span, u, -1 / span, known_);
    algebra_.combine(known_velocity_, extrapolation, known_velocity_, 1 - extrapolation, velocity_);
    algebra_.combine(known_, extrapolation, u, 1 - extrapolation, start_);
  }
  if (!solve_stage(is_impact ? start + just_inside : start + 2 * span, end - just_inside, last_span, lag)) return false;
  equations_.commit(lag);
  algebra_.combine(velocity_, 1 / last_span, u, -1 / last_span, known_);
  if (external_ != nullptr) {
    equations_.evaluate();
    state_.work = state_.work + count_work(end - start);
    state_.peak_work = std::max(state_.peak_work, std::abs(state_.work.x));
  }
  return true;
}

bool ImplicitDynamics::solve_stage(double from, double to, double span, double lag) {
  const double damped = 1 + analysis_.damping * span;
  algebra_.combine(anchor_, 1, known_, span / damped, known_velocity_);
  equations_.set_mass_term(damped / (span * span), anchor_);
  equations_.set_lag(lag);
  const std::vector<double> start = factors_at(from);
  const std::vector<double> end = factors_at(to);
  const NewtonReport report = newton_.solve(
      {.from = start, .to = end, .tolerance = analysis_.tolerance, .inverted_elements = state_.inverted_elements});
  state_.inverted_elements = report.inverted_elements;
  equations_.set_lag(0);
  return report.converged;
}

// After a force pass. It keeps the forces for the next call.
Vec ImplicitDynamics::count_work(double span) {
  algebra_.run(WorkKernel{equations_.imbalance(), algebra_.engine().nodes.count, start_, span, analysis_.damping,
                          external_, internal_, algebra_.summands()});
  return vec_of(algebra_.totals(3));
}

void ImplicitDynamics::State::list(const auto& record) {
  record("step", step);
  record("time", time);
  record("dynamics.work", work);
  record("dynamics.peak_work", peak_work);
  record("dynamics.inverted_elements", inverted_elements);
  record("newton.pieces", pieces);
  record("newton.evaluations", evaluations);
}

void ImplicitDynamics::store(Records& records) {
  state_.list(RecordWriter(records));
  newton_.linear_solver().memory().store(records);
}

ImplicitDynamics::State ImplicitDynamics::read_state(const RecordReader& reader) {
  State state;
  state.list(reader);
  RecordReader::require(state.step >= 0 && state.time >= 0 && state.pieces >= 1 && state.pieces <= most_pieces,
                        "dynamics");
  return state;
}

void ImplicitDynamics::check(const RecordReader& reader) const {
  static_cast<void>(read_state(reader));
  static_cast<void>(LinearSolver::Memory::read(reader, model_));
}

void ImplicitDynamics::load(const RecordReader& reader) {
  state_ = read_state(reader);
  failing_element_ = -1;
  newton_.linear_solver().recall(LinearSolver::Memory::read(reader, model_));
}

}  // namespace tetfem::detail
