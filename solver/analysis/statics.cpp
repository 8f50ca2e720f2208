#include "solver/analysis/statics.hpp"

#include <cmath>
#include <utility>

#include "mesh/parallel.hpp"
#include "solver/analysis/static_ramp.hpp"
#include "solver/model/actuators.hpp"
#include "solver/model/masses.hpp"
#include "solver/stresses/element_results.hpp"

namespace tetfem::detail {
namespace {

// Friction remembers an overshoot. A ramp this long excites only motions that the first damping makes creep.
constexpr int ramp_with_friction = 256;
// Of the increments after which the path goes straight on.
constexpr double tolerance_on_the_way = 1e-3;

}  // namespace

Statics::Statics(MixedPrecisionEngine& engine, const ModelData& model, Controls& controls, RunControl& control,
                 const SolverChoice& choice, Cutter& cutter)
    : engine_(engine),
      model_(model),
      controls_(controls),
      control_(control),
      cutter_(cutter),
      choice_(choice),
      trial_(model, engine),
      factors_(controls.size()),
      before_(controls.size()) {
  state_.implicit = choice_.starts_implicit;
  for (int i = 0; i < controls.size() && model.setup.prestress; ++i) {
    if (controls.kind(i) == ControlKind::load) factors_[i] = evaluate(controls.curve(i), 0, model.duration()).value;
  }
  state_.from = state_.to = factors_;
  restart();
}

void Statics::restart() {
  state_.damping = first_damping;
  state_.margin = initial_margin;
  state_.under_way = false;
  trial_.abandon();
  last_whole_ = last_equilibrium_ = std::nullopt;
}

StepReport Statics::run_to(double fraction) {
  const double duration = model_.duration();
  return solve(std::max(fraction * duration, time()), 0, duration);
}

StepReport Statics::advance(double seconds) {
  const double now = time();
  return solve(now + seconds, now, now + seconds);
}

Ramp Statics::factor(int control) const { return {factors_[control], 0, 0}; }

TimeState Statics::time_state() const {
  TimeState time_state;
  for (int i = 0; i < controls_.size(); ++i) time_state.factors.push_back(factor(i));
  return time_state;
}

void Statics::State::list(const auto& record) {
  record("step", iterations);
  record("statics.start_time", start_time);
  record("statics.goal_time", goal_time);
  record("statics.from", from);
  record("statics.to", to);
  record("statics.phase", phase);
  record("statics.fastest_ramp", fastest_ramp);
  record("statics.ramp", ramp);
  record("statics.margin", margin);
  record("statics.fitted_margin", fitted_margin);
  record("statics.damping", damping);
  record("statics.inverted_elements", inverted_elements);
  record("statics.under_way", under_way);
  record("statics.first_iteration", first_iteration);
  record("statics.setbacks", cutbacks);
  record.optional("statics.is_on_the_way", is_on_the_way);
  record.optional("statics.implicit", implicit);
  record.optional("statics.handed_over", handed_over);
  record.optional("statics.equilibrium_residual", equilibrium_residual);
  convergence.list_state(record);
  newton.list(record);
}

void Statics::store(Records& records) {
  state_.list(RecordWriter(records));
  trial_.store(records);
  memory_.store(records);
}

Statics::State Statics::read_state(const RecordReader& reader) const {
  State state;
  state.from = state.to = factors_;
  reader.optional("statics.is_on_the_way", state.is_on_the_way);
  state.convergence = make_convergence(state.is_on_the_way, false);
  state.list(reader);
  RecordReader::require(state.phase >= 0 && state.phase <= 1 && state.damping >= least_damping &&
                            state.margin >= initial_margin && state.fitted_margin >= initial_margin &&
                            state.start_time >= 0,
                        "statics");
  RecordReader::require(state.first_iteration >= 0 && state.first_iteration <= state.iterations &&
                            (state.goal_time < 0 || std::min(state.ramp, state.fastest_ramp) > 0) &&
                            state.damping <= 1 && state.convergence.fraction_done() >= 0,
                        "statics");
  return state;
}

void Statics::check(const RecordReader& reader) const {
  static_cast<void>(read_state(reader));
  trial_.check(reader);
  static_cast<void>(LinearSolver::Memory::read(reader, model_));
}

void Statics::load(const RecordReader& reader) {
  state_ = read_state(reader);
  state_.implicit &= model_.part.is_whole() && model_.setup.analysis.solver != Solver::explicit_solver;
  trial_.load(reader);
  memory_ = LinearSolver::Memory::read(reader, model_);
  last_whole_ = last_equilibrium_ = std::nullopt;
  move_to(state_.phase);
  fit_inertia_to(state_.fitted_margin);
  take_balance();
}

// A support lets go, and a cut is made, from the equilibrium of its time, since friction remembers the way there.
StepReport Statics::solve(double goal, double origin, double end) {
  const TeamSize team(engine_.target().options.threads);
  controls_.check_overlaps(goal, model_.duration());
  bool steered = controls_.begin(time(), goal, factors_);
  const auto next_change = [&] { return std::min(controls_.next_release(), cutter_.next_time()); };
  while (next_change() <= goal * (1 + 1e-12)) {
    const StepReport held = follow_path(std::min(next_change(), goal), std::exchange(steered, false), origin, end);
    if (held.status != Status::converged) return held;
    if (cutter_.next_time() <= controls_.next_release()) {
      cutter_.apply_next();
    } else {
      controls_.release_next();
      engine_.update_constraints();
    }
    memory_ = {};
    restart();
  }
  return follow_path(goal, steered, origin, end);
}

StepReport Statics::follow_path(double goal, bool steered, double origin, double end) {
  // An increment that was interrupted is finished first.
  bool is_aimed = !steered && (goal == state_.goal_time || (state_.under_way && goal > state_.goal_time));
  for (;; is_aimed = false) {
    if (!is_aimed) aim_at(next_increment(model_, controls_, factors_, time(), goal));
    if (state_.goal_time >= goal) state_.is_on_the_way = false;
    StepReport report = find_equilibrium(origin, end);
    while (report.status == Status::converged && cuts_on_the_way()) {
      aim_at({state_.goal_time, state_.is_on_the_way});
      report = find_equilibrium(origin, end);
    }
    if (report.status != Status::converged || state_.goal_time >= goal) return report;
  }
}

bool Statics::cuts_on_the_way() {
  if (!cutter_.scans()) return false;
  cutter_.start_scan(state_.from, state_.to);
  take_balance();
  const bool finds_cuts = cutter_.finish_scan() == Cutter::Found::cuts;
  const std::size_t events = engine_.cut_mesh()->events().size();
  if (finds_cuts) cutter_.apply_findings();
  cutter_.resist_blades();
  return engine_.cut_mesh()->events().size() > events;
}

bool Statics::has_loads() const {
  for (int i = 0; i < controls_.size(); ++i) {
    if (controls_.kind(i) == ControlKind::load && length_of(controls_.vector(i, state_.to[i])) > 0) return true;
  }
  return false;
}

Convergence Statics::make_convergence(bool on_the_way, bool is_loaded) const {
  const double tolerance = model_.setup.analysis.tolerance;
  return {on_the_way ? std::max(tolerance, tolerance_on_the_way) : tolerance, is_loaded};
}

StepReport Statics::find_equilibrium(double origin, double end) {  // NOLINT(misc-no-recursion): once
  if (!state_.under_way) {
    state_.convergence = make_convergence(state_.is_on_the_way, has_loads());
    state_.under_way = true;
    state_.first_iteration = state_.iterations;
    state_.cutbacks = 0;
    state_.inverted_elements = fit_inertia().inverted_elements;
    state_.convergence.start_from(take_balance());
  }
  Status status = state_.implicit ? step_loads(origin, end) : relax(origin, end);
  if (hands_over(status)) return find_equilibrium(origin, end);
  state_.under_way = status == Status::interrupted;
  const bool failed = status == Status::diverged || status == Status::not_converged;
  if (failed && last_equilibrium_ && iterations_left() > 0) {
    return_to(*last_equilibrium_);
    state_.implicit = true;
  } else if (status == Status::diverged && last_whole_) {
    return_to(*last_whole_);
  }
  if (!state_.under_way) last_whole_ = last_equilibrium_ = std::nullopt;
  return {.status = status,
          .steps = state_.iterations + state_.newton.iterations,
          .time = time(),
          .residual = state_.implicit ? state_.newton.residual : state_.convergence.residual(),
          .inverted_elements = std::llround(state_.inverted_elements),
          .inversions = engine_.inversions(),
          .failing_element = failed ? most_distorted_element(model_, engine_) : -1,
          .in_double = engine_.promoted() && !state_.implicit,
          .solver = state_.implicit ? Solver::implicit_solver : Solver::explicit_solver,
          .force_evaluations = state_.iterations + state_.newton.evaluations,
          .bucklings = state_.newton.bucklings};
}

void Statics::aim_at(const Increment& increment) {
  const Solver solver = model_.setup.analysis.solver;
  // Once relaxation has proved slow, Newton's method keeps the path.
  state_.implicit = choice_.starts_implicit || (solver == Solver::automatic && state_.implicit);
  state_.handed_over = false;
  if (!state_.implicit) engine_.set_promoted(false);  // float is quicker until the end is near
  if (cutter_.scans()) {
    take_balance();
    engine_.cuts_on_device()->mark_start();
  }
  state_.newton.share = 0;
  state_.newton.is_balanced = true;
  state_.newton.stride = 1;
  state_.start_time = time();
  state_.goal_time = increment.end;
  state_.is_on_the_way = increment.is_on_the_way;
  state_.from = factors_;
  state_.to = factors_at(model_, controls_, increment.end);
  state_.phase = 0;
  const double least = has_friction(model_) && !increment.is_on_the_way ? ramp_with_friction : 2 * shortest_window;
  state_.ramp = state_.fastest_ramp = 1 / std::clamp(ramp_steps(model_, controls_, state_.from, state_.to), least, 2e4);
  restart();
}

// Newton's method gets one turn at an increment. A body that runs away has no equilibrium for the other to find.
bool Statics::hands_over(Status status) {
  if (status != Status::not_converged || iterations_left() <= 0 ||
      (!state_.implicit && (state_.handed_over || choice_.patience == 0)))
    return false;
  if (trial_.is_running()) static_cast<void>(trial_.observe(/*at_rest=*/true));
  state_.handed_over = true;
  state_.implicit = !state_.implicit;
  state_.newton.share = smooth_ramp(state_.phase).value;
  state_.newton.stride = 1;
  restart();
  if (!state_.implicit) engine_.write(Field::half_step_velocity, {});
  if (!state_.implicit && state_.newton.is_balanced) last_equilibrium_ = present_shape(state_.phase);
  state_.newton.is_balanced = false;
  return true;
}

Newton* Statics::newton() {
  engine_.set_promoted(true);
  if (!load_stepping_) load_stepping_.emplace(model_, controls_, engine_, engine_.target(), control_);
  load_stepping_->linear_solver().recall(memory_);
  return &load_stepping_->newton();
}

Status Statics::step_loads(double origin, double end) {
  static_cast<void>(newton());
  const double tolerance = model_.setup.analysis.tolerance;
  const auto show = [&](double share) {
    control_.forecast(0, end > origin ? (time_at(share) - origin) / (end - origin) : share);
  };
  state_.newton.inverted_elements = state_.inverted_elements;
  const Status status = load_stepping_->follow(
      {state_.from, state_.to, state_.is_on_the_way ? std::max(tolerance, tolerance_on_the_way) : tolerance,
       has_loads(), state_.is_on_the_way, iterations_left(), show},
      state_.newton);
  memory_ = load_stepping_->linear_solver().memory();
  state_.inverted_elements = state_.newton.inverted_elements;
  move_to(phase_of_smooth_ramp(state_.newton.share));
  return status;
}

double Statics::time() const { return time_at(smooth_ramp(state_.phase).value); }

double Statics::time_at(double share_of_ramp) const {
  return std::lerp(state_.start_time, state_.goal_time, share_of_ramp);
}

Statics::Shape Statics::present_shape(double phase) {
  Shape shape{std::vector<Vector>(model_.node_capacity()), phase};
  engine_.read(Field::displacement, shape.displacements);
  if (has_actuator_states(model_)) shape.actuators = engine_.read_state(actuator_field);
  return shape;
}

std::int64_t Statics::iterations_left() const {
  return model_.setup.analysis.max_iterations - (state_.iterations - state_.first_iteration);
}

void Statics::return_to(const Shape& shape) {
  engine_.write(Field::displacement, shape.displacements);
  if (has_actuator_states(model_)) engine_.write_state(actuator_field, shape.actuators);
  move_to(shape.phase);
  state_.inverted_elements = fit_inertia().inverted_elements;
}

void Statics::move_to(double phase) {
  state_.phase = phase;
  for (std::size_t i = 0; i < factors_.size(); ++i)
    factors_[i] = std::lerp(state_.from[i], state_.to[i], smooth_ramp(phase).value);
}

}  // namespace tetfem::detail
