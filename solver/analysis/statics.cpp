#include "solver/analysis/statics.hpp"

#include <cmath>
#include <utility>

#include "mesh/parallel.hpp"
#include "solver/analysis/static_ramp.hpp"
#include "solver/model/masses.hpp"
#include "solver/stresses/element_results.hpp"

namespace tetfem::detail {
namespace {

constexpr int shortest_window = 32;
constexpr int longest_window = 256;
constexpr double first_damping = 0.05;
constexpr double least_damping = 1e-6;
constexpr double most_damping = 0.5;
constexpr double safe_margin = 1.05;
constexpr double most_margin = 256;
constexpr int most_cutbacks = 12;  // in a row
// Squared frequency at which a step of 1 turns unstable.
constexpr double stable_stiffness_ratio = 4;
// Friction remembers an overshoot. A ramp this long excites only motions that the first damping makes creep.
constexpr int ramp_with_friction = 256;
// Of the increments after which the path goes straight on.
constexpr double tolerance_on_the_way = 1e-3;

bool any_load_acts(const Controls& controls, std::span<const double> factors) {
  for (int i = 0; i < controls.size(); ++i) {
    if (controls.kind(i) == ControlKind::load && length_of(controls.vector(i, factors[i])) > 0) return true;
  }
  return false;
}

CheckFor check_for(const ModelData& model) { return model.is_quadratic() ? CheckFor::time_step : CheckFor::elements; }

}  // namespace

Statics::Statics(MixedPrecisionEngine& engine, const ModelData& model, Controls& controls, RunControl& control,
                 const SolverChoice& choice)
    : engine_(engine),
      model_(model),
      controls_(controls),
      control_(control),
      choice_(choice),
      trial_(model, engine),
      factors_(controls.size()),
      before_(controls.size()) {
  state_.implicit = choice_.starts_implicit;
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
  engine_.check_stability(check_for(model_), {.job = NodeJob::fit_inertia, .margin = state_.fitted_margin});
  take_balance();
}

// A support lets go from the equilibrium of its time, since friction remembers the way there.
StepReport Statics::solve(double goal, double origin, double end) {
  const TeamSize team(engine_.target().options.threads);
  controls_.check_overlaps(goal, model_.duration());
  bool steered = controls_.begin(time(), goal, factors_);
  while (controls_.next_release() <= goal * (1 + 1e-12)) {
    const StepReport held =
        follow_path(std::min(controls_.next_release(), goal), std::exchange(steered, false), origin, end);
    if (held.status != Status::converged) return held;
    controls_.release_next();
    engine_.update_constraints();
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
    const StepReport report = find_equilibrium(origin, end);
    if (report.status != Status::converged || state_.goal_time >= goal) return report;
  }
}

Convergence Statics::make_convergence(bool on_the_way, bool has_loads) const {
  const double tolerance = model_.setup.analysis.tolerance;
  return {on_the_way ? std::max(tolerance, tolerance_on_the_way) : tolerance, has_loads};
}

StepReport Statics::find_equilibrium(double origin, double end) {  // NOLINT(misc-no-recursion): once
  if (!state_.under_way) {
    state_.convergence = make_convergence(state_.is_on_the_way, any_load_acts(controls_, state_.to));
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

Status Statics::relax(double origin, double end) {
  Convergence& convergence = state_.convergence;
  const double farthest_allowed = runaway_distance(model_, controls_, state_.from, state_.to);
  while (iterations_left() > 0 && !convergence.stalled()) {
    if (control_.take_stop()) return Status::interrupted;
    const auto window = static_cast<int>(std::min<std::int64_t>(window_length(), iterations_left()));
    const double saved_phase = state_.phase;
    const Reduction check = iterate(window);
    if (is_trouble(check)) {
      back_off(saved_phase);
      if (++state_.cutbacks > most_cutbacks) return Status::diverged;
      if (state_.cutbacks == most_cutbacks / 2 && state_.inverted_elements == 0 && !last_whole_)
        last_whole_ = present_shape(saved_phase);
      continue;
    }
    if (check.farthest > farthest_allowed) {
      back_off(saved_phase);
      return Status::diverged;
    }
    if (begins_inverting(check)) state_.ramp *= 1 << most_cutbacks / 2;  // going slower was no use
    state_.inverted_elements = check.inverted_elements;
    state_.cutbacks = 0;
    if (state_.margin > safe_margin) state_.margin = std::max(safe_margin, 0.9 * state_.margin);
    state_.ramp = std::min(state_.fastest_ramp, 1.1 * state_.ramp);

    const Reduction balance = take_balance();
    if (needs_more_inertia(balance)) {
      state_.margin *= 2;
      fit_inertia();
      damp_noise();
      take_balance();
      continue;
    }
    if (saved_phase >= 1) fit_damping(balance);
    convergence.observe(balance, window, state_.damping, std::min(state_.fitted_margin, 1.0), state_.phase >= 1);
    const bool reached = state_.phase >= 1 && has_settled_for_good();
    const double done = reached ? 1 : 0.1 * state_.phase + 0.9 * convergence.fraction_done();
    control_.forecast(0, end > origin ? (time_at(done) - origin) / (end - origin) : done);
    if (reached) return Status::converged;
    if (choice_.patience > 0 && !state_.handed_over && state_.iterations - state_.first_iteration > choice_.patience)
      break;
  }
  return Status::not_converged;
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

bool Statics::has_settled_for_good() {
  if (!trial_.is_running()) {
    if (!has_settled()) return false;
    state_.equilibrium_residual = state_.convergence.residual();
    if (state_.is_on_the_way || !trial_.begin()) return true;
    state_.convergence = make_convergence(false, any_load_acts(controls_, state_.to));
    fit_inertia();
    state_.convergence.start_from(take_balance());
    return false;
  }
  const Convergence& convergence = state_.convergence;
  const bool at_rest = convergence.reached() || convergence.is_held_up_by_rounding() || convergence.stalled();
  // A look at the trial brings the displacements to the host, and a GPU iterates many times meanwhile.
  if (!at_rest && engine_.target().gpu && state_.iterations % (2 * longest_window) >= window_length()) return false;
  const StabilityTrial::Verdict verdict = trial_.observe(at_rest);
  if (verdict == StabilityTrial::Verdict::unstable) ++state_.newton.bucklings;
  if (verdict != StabilityTrial::Verdict::stable) return false;
  state_.convergence.set_residual(state_.equilibrium_residual);
  state_.inverted_elements = fit_inertia().inverted_elements;
  take_balance();
  return true;
}

Status Statics::step_loads(double origin, double end) {
  engine_.set_promoted(true);
  if (!load_stepping_) load_stepping_.emplace(model_, controls_, engine_, engine_.target(), control_);
  load_stepping_->linear_solver().recall(memory_);
  const double tolerance = model_.setup.analysis.tolerance;
  const auto show = [&](double share) {
    control_.forecast(0, end > origin ? (time_at(share) - origin) / (end - origin) : share);
  };
  state_.newton.inverted_elements = state_.inverted_elements;
  const Status status = load_stepping_->follow(
      {state_.from, state_.to, state_.is_on_the_way ? std::max(tolerance, tolerance_on_the_way) : tolerance,
       any_load_acts(controls_, state_.to), state_.is_on_the_way, iterations_left(), show},
      state_.newton);
  memory_ = load_stepping_->linear_solver().memory();
  state_.inverted_elements = state_.newton.inverted_elements;
  move_to(phase_of_smooth_ramp(state_.newton.share));
  return status;
}

// Where rounding stands in the way, it sees to it that the next windows are in double.
bool Statics::has_settled() {
  Convergence& convergence = state_.convergence;
  if (convergence.reached()) {
    if (!convergence.is_noisy() && convergence.forces_sum_to_zero()) return true;
    if (convergence.is_noisy()) {
      damp_noise();
      convergence.observe_sum(take_balance());
      if (convergence.forces_sum_to_zero()) return true;
    }
  }
  if (convergence.is_held_up_by_rounding()) go_on_in_double();
  return false;
}

void Statics::go_on_in_double() {
  if (!engine_.can_promote()) return;
  engine_.set_promoted(true);
  state_.convergence.change_precision();
  fit_inertia();
  take_balance();
}

double Statics::time() const { return time_at(smooth_ramp(state_.phase).value); }

double Statics::time_at(double share_of_ramp) const {
  return std::lerp(state_.start_time, state_.goal_time, share_of_ramp);
}

// Long enough for the slowest motion to show.
int Statics::window_length() const {
  return shortest_window * std::clamp(static_cast<int>(0.02 / state_.damping), 1, longest_window / shortest_window);
}

// Stiffness that has outgrown the inertia by half, or the first elements turned inside out.
// Those are accepted if going slower does not help.
bool Statics::is_trouble(const Reduction& check) const {
  return !std::isfinite(check.sanity) ||
         check.peak_stiffness_ratio > 1.5 * stable_stiffness_ratio / std::min(state_.margin, 1.0) ||
         (begins_inverting(check) && state_.cutbacks < most_cutbacks / 2);
}

// The fastest vibration has outgrown all other motion. Or nothing happens: a vibration that rattles between two
// stiffnesses can repeat exactly, and then does not show as motion.
bool Statics::needs_more_inertia(const Reduction& balance) const {
  const Movement& movement = balance.by_inertia;
  const bool rings = movement.stiffness > stable_stiffness_ratio / 2 * movement.change && !is_noise(movement);
  return state_.margin < safe_margin &&
         (rings || (state_.convergence.idle_for(2000) && !state_.convergence.is_noisy()));
}

bool Statics::is_noise(const Movement& movement) const {
  return movement.stiffness * std::min(state_.margin, 1.0) <
         rounding_gain(state_.damping) * std::pow(engine_.roundoff(), 2) * movement.size;
}

bool Statics::begins_inverting(const Reduction& check) const {
  return check.inverted_elements > 0 && state_.inverted_elements == 0;
}

// Light damping lets rounding noise build up. Heavy damping clears it, and is too brief to move the slow shapes.
void Statics::damp_noise() {
  const double light = std::exchange(state_.damping, most_damping);
  state_.inverted_elements = iterate(shortest_window).inverted_elements;
  state_.damping = light;
}

// From the saved state. Returns what `fit_inertia` then does.
Reduction Statics::iterate(int count) {
  for (const auto [iterations, phase, margin] = std::tuple(state_.iterations, state_.phase, state_.fitted_margin);;) {
    engine_.step(count, *this);
    const Reduction check = fit_inertia();
    if (!engine_.has_lost_contacts()) return check;
    engine_.take_back_iterations();
    state_.iterations = iterations;
    state_.fitted_margin = margin;
    move_to(phase);
  }
}

// Returns the stability check, as it stood against the old inertia.
Reduction Statics::fit_inertia() {
  state_.fitted_margin = state_.margin;
  return engine_.check_stability(check_for(model_), {.job = NodeJob::fit_inertia, .margin = state_.margin});
}

// Also saves the state, for the next window to be compared with or to go back to.
Reduction Statics::take_balance() { return engine_.visit_with_forces({.job = NodeJob::read_balance}, factors_, 0); }

// Goes back to the start of the window, to try it again with a slower ramp, more inertia and more damping.
void Statics::back_off(double saved_phase) {
  engine_.restore_at_rest();
  move_to(saved_phase);
  state_.ramp = std::max(state_.ramp / 2, 1e-6);
  state_.margin = std::min(2 * state_.margin, most_margin);
  state_.damping = std::max(state_.damping, first_damping);
  state_.inverted_elements = fit_inertia().inverted_elements;
}

Statics::Shape Statics::present_shape(double phase) {
  Shape shape{std::vector<Vector>(model_.mesh.nodes.size()), phase};
  engine_.read(Field::displacement, shape.displacements);
  return shape;
}

std::int64_t Statics::iterations_left() const {
  return model_.setup.analysis.max_iterations - (state_.iterations - state_.first_iteration);
}

void Statics::return_to(const Shape& shape) {
  engine_.write(Field::displacement, shape.displacements);
  move_to(shape.phase);
  state_.inverted_elements = fit_inertia().inverted_elements;
}

// Critical damping for the Rayleigh quotient of the last window's motion.
void Statics::fit_damping(const Reduction& balance) {
  // The quotient by inertia is the true one, but it is blind to the motion of parts far softer than the rest.
  const bool blind =
      balance.by_inertia.change * balance.by_node.size < 0.01 * balance.by_node.change * balance.by_inertia.size;
  const Movement& movement = blind ? balance.by_node : balance.by_inertia;
  if (!(movement.stiffness > 0 && movement.change > 0)) return;
  double& damping = state_.damping;
  const double critical = 2 * std::sqrt(movement.stiffness / movement.change);
  // Rounding noise looks like fast motion. Damping raised for it would freeze the slow motion that is left.
  // Between stiff and soft parts, the quotient by node is too noisy to raise it either.
  damping =
      std::clamp(critical, std::max(least_damping, damping / 4), blind || is_noise(movement) ? damping : most_damping);
}

void Statics::move_to(double phase) {
  state_.phase = phase;
  for (std::size_t i = 0; i < factors_.size(); ++i)
    factors_[i] = std::lerp(state_.from[i], state_.to[i], smooth_ramp(phase).value);
}

StepSpec Statics::next_step() {
  ++state_.iterations;
  before_ = factors_;
  move_to(std::min(1.0, state_.phase + state_.ramp));
  return {1, 1, state_.damping, static_cast<double>(state_.iterations), factors_, before_};
}

}  // namespace tetfem::detail
