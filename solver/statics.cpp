#include "solver/statics.hpp"

#include <cmath>
#include <utility>

#include "mesh/repair.hpp"
#include "solver/ramp.hpp"

namespace tetfem::detail {
namespace {

constexpr int shortest_window = 32;
constexpr int longest_window = 256;
constexpr double first_damping = 0.05;
constexpr double least_damping = 1e-6;
constexpr double most_damping = 0.5;
// Inertia over the least that the stiffness bound allows. The bound has slack of its own.
constexpr double usual_margin = 1.05;
constexpr double most_margin = 256;
constexpr int most_setbacks = 12;  // in a row
// Squared frequency at which a step of 1 turns unstable.
constexpr double stable_stiffness_ratio = 4;

// How far the node's supports move it, along the axis where that is furthest.
double travel_of(const ModelData& model, int node) {
  double travel = 0;
  for (int axis = 0; axis < 3; ++axis) travel = std::max(travel, std::abs(model.prescribed(node, axis).value_or(0)));
  return travel;
}

// In each iteration a support moves by about a fiftieth of an average element, which is slow beside the fictitious
// waves, and by a fraction of the thinnest element that it drags along.
double first_ramp_steps(const ModelData& model) {
  const TetMesh& mesh = model.mesh;
  const double average_size = std::cbrt(6 * model.report.volume / static_cast<double>(model.report.tets));
  std::vector<double> travels(mesh.nodes.size());
  for (int node = 0; node < count_of(travels); ++node) travels[node] = travel_of(model, node);
  double steps = 50 * std::ranges::max(travels) / average_size;
  for (const Tet& tet : mesh.tets) {
    const auto [least, most] = std::minmax({travels[tet[0]], travels[tet[1]], travels[tet[2]], travels[tet[3]]});
    if (least == most) continue;
    const double thickness = 6 * signed_volume(mesh.nodes, tet) / std::pow(longest_edge(mesh.nodes, tet), 2);
    steps = std::max(steps, 4 * (most - least) / thickness);
  }
  return std::clamp(steps, 2.0 * shortest_window, 2e4);
}

}  // namespace

Statics::Statics(Engine& engine, const ModelData& model, RunControl& control)
    : engine_(engine),
      analysis_(model.setup.analysis),
      gravity_(model.setup.gravity),
      control_(control),
      fastest_ramp_(1 / first_ramp_steps(model)),
      ramp_(fastest_ramp_),
      margin_(usual_margin),
      damping_(first_damping) {}

double Statics::load() const { return smooth_ramp(phase_).value; }

StepReport Statics::run() {
  Convergence convergence(analysis_.tolerance, gravity_ != Vector{});
  const Status status = relax(convergence);
  if (status == Status::converged) {
    if (convergence.is_noisy()) quench();
    control_.forecast(0, 1);
  }
  return {.status = status,
          .steps = engine_.steps_started(),
          .residual = convergence.residual(),
          .inverted_elements = std::llround(surveyed_.inverted_elements),
          .inversions = engine_.inversions()};
}

void Statics::restart() {
  damping_ = first_damping;
  margin_ = usual_margin;
}

Status Statics::relax(Convergence& convergence) {
  surveyed_ = fit_inertia();
  take_balance();
  int setbacks = 0;
  for (std::int64_t left = analysis_.max_iterations; left > 0 && !convergence.stalled();) {
    const auto window = static_cast<int>(std::min<std::int64_t>(window_length(), left));
    const double saved_phase = phase_;
    if (engine_.step(window, *this) < window && control_.take_cancellation()) return Status::interrupted;
    left -= window;

    const Tally survey = fit_inertia();
    if (is_trouble(survey, setbacks)) {
      back_off(saved_phase);
      if (++setbacks > most_setbacks) return Status::diverged;
      continue;
    }
    surveyed_ = survey;
    setbacks = 0;
    margin_ = std::max(usual_margin, 0.9 * margin_);
    ramp_ = std::min(fastest_ramp_, 1.1 * ramp_);

    const Tally balance = take_balance();
    if (saved_phase >= 1) fit_damping(balance);
    convergence.observe(balance, window, damping_, phase_ >= 1);
    if (phase_ >= 1 && convergence.reached()) return Status::converged;
    control_.forecast(0, 0.1 * phase_ + 0.9 * convergence.fraction_done());
  }
  return Status::not_converged;
}

// Long enough for the slowest motion to show.
int Statics::window_length() const {
  return shortest_window * std::clamp(static_cast<int>(0.02 / damping_), 1, longest_window / shortest_window);
}

// Stiffness that has outgrown the inertia by more than the bound's slack, or elements turned inside out. Those are
// accepted if going slower does not help.
bool Statics::is_trouble(const Tally& survey, int setbacks) const {
  return !std::isfinite(survey.sanity) || survey.peak_stiffness_ratio > 1.5 * stable_stiffness_ratio ||
         (survey.inverted_elements > surveyed_.inverted_elements && setbacks < most_setbacks / 2);
}

// Light damping lets rounding noise build up. Heavy damping clears it, and is too brief to move the slow shapes.
void Statics::quench() {
  const double light = std::exchange(damping_, most_damping);
  engine_.step(shortest_window, *this);
  surveyed_ = fit_inertia();
  damping_ = light;
}

// Returns the survey, as it stood against the old inertia.
Tally Statics::fit_inertia() { return engine_.survey({.job = NodeJob::fit_inertia, .margin = margin_}); }

// Also saves the state, for the next window to be compared with or to go back to.
Tally Statics::take_balance() {
  engine_.find_forces();
  const Vec3<double> gravity{gravity_[0], gravity_[1], gravity_[2]};
  return engine_.visit_nodes({.job = NodeJob::read_balance, .gravity = load() * gravity});
}

// Goes back to the start of the window, to try it again with a slower ramp, more inertia and more damping.
void Statics::back_off(double saved_phase) {
  engine_.visit_nodes({.job = NodeJob::restore_at_rest});
  phase_ = saved_phase;
  ramp_ = std::max(ramp_ / 2, 1e-6);
  margin_ = std::min(2 * margin_, most_margin);
  damping_ = std::max(damping_, first_damping);
  surveyed_ = fit_inertia();
}

// Critical damping for the Rayleigh quotient of the last window's motion.
void Statics::fit_damping(const Tally& balance) {
  if (!(balance.change_stiffness > 0 && balance.change_inertia > 0)) return;
  const double critical = 2 * std::sqrt(balance.change_stiffness / balance.change_inertia);
  // Rounding noise looks like fast motion. Damping raised for it would freeze the slow motion that is left.
  const bool is_noise = balance.change_stiffness < rounding_gain(damping_) * balance.rounding_work;
  damping_ = std::clamp(critical, std::max(least_damping, damping_ / 4), is_noise ? damping_ : most_damping);
}

StepSpec Statics::next_step() {
  phase_ = std::min(1.0, phase_ + ramp_);
  return central_difference(1, 1, damping_, load(), load());
}

}  // namespace tetfem::detail
