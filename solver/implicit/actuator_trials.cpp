#include "solver/implicit/actuator_trials.hpp"

namespace tetfem::detail {
namespace {

// A penalty is this many times as stiff as the body, so that each update of its multiplier gains two digits. A higher
// one would make a line search creep.
constexpr double penalty_over_body = 100;
// It is raised if the body turns out stiffer, and an update leaves this share of the last.
constexpr double slow_update = 0.2;
constexpr double most_boost = 1e4;
// Of a line's length: it is just taut.
constexpr double rounding_of_lengths = 1e-9;

}  // namespace

ActuatorTrials::ActuatorTrials(const ModelData& model, Engine& engine)
    : rows_(model.table(actuator_table)),
      executor_(engine.in_double().executor),
      fields_(engine.actuators_in_double()),
      trials_(has_actuator_states(model) ? rows_.size() : 0),
      readings_(trials_.size()),
      courses_(trials_.size()) {
  reset();
}

void ActuatorTrials::upload(std::span<const ActuatorTrial> trials) {
  if (exist()) executor_.copy(fields_.trials, trials.data(), trials.size_bytes());
}

ActuatorTrials::States ActuatorTrials::committed() const {
  States states(trials_.size());
  if (exist()) executor_.copy(states.data(), fields_.states, std::span(states).size_bytes());
  return states;
}

void ActuatorTrials::set_committed(const States& states) {
  if (exist()) executor_.copy(fields_.states, states.data(), std::span(states).size_bytes());
}

void ActuatorTrials::reset() {
  const States states = committed();
  for (int i = 0; i < count_of(trials_); ++i) {
    trials_[i] = rows_[i].law == ActuatorLaw::constraint ? ActuatorTrial{states[i].force, 0}
                                                         : ActuatorTrial{0, rows_[i].stiffness};
  }
  upload(trials_);
  is_shifted_ = false;
}

void ActuatorTrials::read() {
  if (exist()) executor_.copy(readings_.data(), fields_.readings, std::span(readings_).size_bytes());
}

// Supports may leave it nothing to move.
void ActuatorTrials::fit_penalty(int index, double compliance) {
  trials_[index].penalty =
      courses_[index].boost * penalty_over_body / std::max(compliance, 1e-4 / rows_[index].stiffness);
}

void ActuatorTrials::start(std::span<const double> compliances, const Controls& controls, std::span<const double> from,
                           std::span<const double> to) {
  for (int i = 0; i < count_of(trials_); ++i) {
    const ActuatorRow& row = rows_[i];
    const ActuatorReading& now = readings_[i];
    courses_[i] = {now, row.law == ActuatorLaw::constraint ? 0 : now.excess};
    const double command = controls.vector(row.control, to[row.control]).x;
    const double change = command - controls.vector(row.control, from[row.control]).x;
    const double excess = now.excess + (row.law == ActuatorLaw::spring ? -change : change);
    if (row.law == ActuatorLaw::constraint) fit_penalty(i, compliances[i]);
    const bool is_taut =
        !row.pulls_only ||
        (row.law == ActuatorLaw::given ? command > 0 : now.force > 0 || excess > -rounding_of_lengths * row.size);
    trials_[i].tautness = is_taut ? Tautness::taut : Tautness::slack;
  }
  upload(trials_);
}

void ActuatorTrials::follow_step(double share, double length, std::span<const double> compliances) {
  const std::vector<ActuatorReading> ends = readings_;
  read();
  for (int i = 0; i < count_of(trials_); ++i) {
    const ActuatorRow& row = rows_[i];
    if (row.law == ActuatorLaw::given) continue;
    ActuatorTrial& trial = trials_[i];
    auto& [start, excess, last_update, boost] = courses_[i];
    const ActuatorReading& end = ends[i];
    const double aimed_at = start.extent + (end.excess - end.extent);  // the start's excess, under the new command
    excess += length * (aimed_at - excess) + (readings_[i].extent - start.extent) / share;
    if (trial.tautness == Tautness::slack) {
      if (end.excess > 0) trial.tautness = Tautness::taut;
      excess = 0;
      continue;
    }
    const bool pushes = row.pulls_only && trial.multiplier + trial.penalty * excess < 0;
    if (pushes && end.excess < 0) trial.tautness = Tautness::slack;
    if (row.law != ActuatorLaw::constraint) continue;
    trial.multiplier = pushes ? 0 : trial.multiplier + trial.penalty * excess;
    if (length == 1 && last_update != 0 && excess / last_update > slow_update) boost = std::min(4 * boost, most_boost);
    last_update = std::exchange(excess, 0);
    fit_penalty(i, compliances[i]);
  }
  upload(trials_);
}

void ActuatorTrials::shift() {
  for (int i = 0; i < count_of(trials_); ++i) {
    courses_[i].start = readings_[i];
    trials_[i].shift = courses_[i].excess - readings_[i].excess;
  }
  upload(trials_);
  is_shifted_ = true;
}

void ActuatorTrials::unshift() {
  if (!std::exchange(is_shifted_, false)) return;
  for (ActuatorTrial& trial : trials_) trial.shift = 0;
  upload(trials_);
}

void ActuatorTrials::set_slack(bool slack) {
  upload(slack ? std::vector(trials_.size(), ActuatorTrial{0, 0, 0, Tautness::slack}) : trials_);
}

void ActuatorTrials::make_rigid(std::span<const double> compliances) {
  constexpr double boost = 1e4;  // a stiffer one would drown products with the tangent in its noise
  for (int i = 0; i < count_of(trials_); ++i) {
    const ActuatorReading& now = readings_[i];
    const bool is_taut = !rows_[i].pulls_only || rows_[i].law == ActuatorLaw::given || now.force > 0;
    trials_[i].tautness = is_taut ? Tautness::taut : Tautness::slack;
    if (rows_[i].law != ActuatorLaw::constraint) continue;
    courses_[i].boost = boost;
    fit_penalty(i, compliances[i]);
    trials_[i].multiplier = now.force - trials_[i].penalty * now.excess;
  }
  upload(trials_);
}

void ActuatorTrials::set_frozen(bool frozen) {
  std::vector<ActuatorTrial> trials = trials_;
  for (int i = 0; i < count_of(trials) && frozen; ++i) {
    if (rows_[i].law == ActuatorLaw::constraint) trials[i] = {readings_[i].force, 0, 0, trials[i].tautness};
  }
  upload(trials);
}

double ActuatorTrials::lack() const {
  double norm = 0;
  for (int i = 0; i < count_of(trials_); ++i) {
    const ActuatorRow& row = rows_[i];
    if (row.law == ActuatorLaw::given) continue;
    const auto [extent, excess, force, stiffness] = readings_[i];
    const bool is_constraint = row.law == ActuatorLaw::constraint;
    const double pull = excess * trials_[i].penalty / (is_constraint ? penalty_over_body : 1);
    const double lacking = trials_[i].tautness == Tautness::slack
                               ? std::max(pull, 0.0)
                               : std::max(is_constraint ? std::abs(pull) : 0, row.pulls_only ? -force : 0);
    norm = std::hypot(norm, lacking * row.gradient_norm);
  }
  return norm;
}

std::vector<double> ActuatorTrials::stiffnesses() const {
  std::vector<double> found(trials_.size());
  for (int i = 0; i < count_of(found); ++i) found[i] = rows_[i].is_dense() ? readings_[i].stiffness : 0;
  return found;
}

}  // namespace tetfem::detail
