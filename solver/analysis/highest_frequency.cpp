#include "solver/analysis/highest_frequency.hpp"

#include <cmath>

#include "solver/model/masses.hpp"

namespace tetfem::detail {
namespace {

// Lanczos' method comes from below.
constexpr double lanczos_margin = 1.025;
// Results are rounded up to so many levels in a factor of two, so that rounding errors seldom change the time step.
constexpr double frequency_levels = 32;
// A change of the estimate or of the bound by this factor calls for a new measurement.
constexpr double notable_change = 1.08;

// Of a symmetric tridiagonal matrix, by bisection on the signs of its pivots. The first of `betas` is not part of it.
double largest_eigenvalue(std::span<const double> alphas, std::span<const double> betas) {
  double low = 0;
  double high = 2;
  while (high - low > 1e-4 * high && high > 1e-9) {
    const double middle = (low + high) / 2;
    double pivot = middle - alphas[0];
    for (std::size_t i = 1; i < alphas.size() && pivot > 0; ++i)
      pivot = middle - alphas[i] - betas[i] * betas[i] / pivot;
    (pivot > 0 ? high : low) = middle;
  }
  return high;
}

}  // namespace

Reduction HighestFrequency::check() {
  end_iteration();
  return engine_.check_stability(CheckFor::time_step, {.job = NodeJob::read_stability, .measured = state_.measured});
}

void HighestFrequency::forget() {
  if (std::exchange(is_iterating_, false)) engine_.finish_sums();
  owes_iteration_ = false;
  state_ = {};
}

void HighestFrequency::start(const Reduction& check) {
  const LanczosSums noise = engine_.visit_nodes({.job = NodeJob::start_lanczos}).lanczos;
  // A longer nudge would feel the curvature of the forces, and a shorter one their rounding.
  const double rounding = engine_.roundoff() * check.farthest + unit_roundoff<float> * model_.least_height;
  state_ = {.measured = state_.measured,
            .bound = state_.bound,
            .under_way = noise.ww > 0,
            .unit = check.peak_stiffness_ratio,
            .travel = 16 * std::sqrt(rounding * model_.least_height),
            .largest = noise.largest_w / std::sqrt(noise.ww),
            .betas = {std::sqrt(noise.ww)}};
  has_forces_ = false;
}

bool HighestFrequency::iterate(std::int64_t count) {
  if (model_.materials.history_terms > 0) has_forces_ = false;  // the histories have moved on
  owes_iteration_ = count == 1 && state_.under_way;
  for (std::int64_t i = 0; i < count && count > 1 && state_.under_way; ++i) {
    start_iteration();
    if (end_iteration()) return true;
  }
  return false;
}

void HighestFrequency::catch_up() {
  if (std::exchange(owes_iteration_, false)) start_iteration();
}

void HighestFrequency::start_iteration() {
  const int taken = state_.taken;
  const LanczosStep step{.alpha = taken > 0 ? state_.alphas.at(taken - 1) : 0,
                         .beta = state_.betas.at(taken),
                         .unit = state_.unit,
                         .nudge = state_.travel / state_.largest,
                         .keeps_forces = !std::exchange(has_forces_, true)};
  if (step.keeps_forces) {
    engine_.start_visit({.job = NodeJob::place_for_lanczos});
    engine_.find_taut_forces();
  }
  engine_.start_visit({.job = NodeJob::nudge_for_lanczos, .lanczos = step});
  engine_.find_taut_forces();
  engine_.start_sums({.job = NodeJob::read_for_lanczos, .lanczos = step});
  is_iterating_ = true;
}

// Returns whether the measurement has ended with it.
bool HighestFrequency::end_iteration() {
  catch_up();
  if (!std::exchange(is_iterating_, false)) return false;
  const int taken = state_.taken++;
  const LanczosSums sums = engine_.finish_sums().lanczos;
  const double alpha = state_.alphas.at(taken) = sums.qw / sums.qq;
  const double beta = state_.betas.at(taken + 1) = std::sqrt(std::max(sums.ww - alpha * sums.qw, 0.0));
  state_.largest = (sums.largest_w + std::abs(alpha) * sums.largest_q) / beta;
  // Or else the vectors span all that there is.
  if (state_.taken < iterations && beta > 1e-6 * std::abs(state_.alphas[0])) return false;
  finish();
  return true;
}

// Forces that are not finite give a result above the bound, which then stays in charge.
void HighestFrequency::finish() {
  const double found =
      lanczos_margin * state_.unit * largest_eigenvalue(std::span(state_.alphas).first(state_.taken), state_.betas);
  engine_.start_visit({.job = NodeJob::finish_lanczos});
  state_ = {.measured = std::exp2(std::ceil(frequency_levels * std::log2(found)) / frequency_levels),
            .bound = state_.unit,
            .is_cut = state_.is_cut};
}

Reduction HighestFrequency::measure(Reduction check) {
  forget();
  check.frequency_estimate = check.peak_stiffness_ratio;
  start(check);
  return iterate(iterations) ? with_result(check) : check;
}

bool HighestFrequency::is_outdated(const Reduction& check) const {
  return state_.is_cut || check.frequency_estimate > notable_change * state_.measured ||
         notable_change * check.peak_stiffness_ratio < state_.bound;
}

Reduction HighestFrequency::with_result(Reduction check) const {
  check.frequency_estimate = std::min(state_.measured, check.peak_stiffness_ratio);
  return check;
}

void HighestFrequency::State::list(const auto& record) {
  record.optional("frequency.measured", measured);
  record.optional("frequency.bound", bound);
  record.optional("frequency.is_cut", is_cut);
  record.optional("lanczos.under_way", under_way);
  if (!under_way) return;
  record("lanczos.taken", taken);
  record("lanczos.unit", unit);
  record("lanczos.travel", travel);
  record("lanczos.largest", largest);
  record("lanczos.alphas", std::span<double>(alphas));
  record("lanczos.betas", std::span<double>(betas));
}

void HighestFrequency::store(Records& records) {
  end_iteration();
  state_.list(RecordWriter(records));
  if (state_.measured > 0) records[measured_bounds_field] = engine_.read_state(measured_bounds_field);
  if (!state_.under_way) return;
  for (const char* field : lanczos_fields) records[field] = engine_.read_state(field);
}

HighestFrequency::State HighestFrequency::read_state(const RecordReader& reader) const {
  State state;
  state.list(reader);
  RecordReader::require(state.measured >= 0 && state.taken >= 0 && state.taken < iterations, "frequency");
  if (!state.under_way) return state;
  RecordReader::require(state.unit > 0 && state.travel > 0 && state.largest > 0 && state.betas.at(state.taken) > 0,
                        "lanczos");
  for (const char* field : lanczos_fields) static_cast<void>(reader.list(field, model_.size_of(model_.field(field))));
  return state;
}

void HighestFrequency::load(const RecordReader& reader) {
  forget();
  state_ = read_state(reader);
  has_forces_ = false;
}

double stability_limit(const Reduction& check, const ModelData& model) {
  return step_rules_of(model).limit_of(check.frequency_estimate);
}

double measure_stability_limit(const ModelData& model) {
  const Controls controls(model);
  const std::unique_ptr<Engine> engine =
      make_engine(model, controls, choose_target({.device = Device::cpu, .precision = Precision::float64}, {}));
  HighestFrequency frequency(*engine, model);
  return stability_limit(frequency.measure(frequency.check()), model);
}

}  // namespace tetfem::detail
