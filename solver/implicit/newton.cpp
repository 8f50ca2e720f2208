#include "solver/implicit/newton.hpp"

#include "solver/implicit/smooth_noise.hpp"

namespace tetfem::detail {
namespace {

constexpr int most_iterations = 16;
constexpr int most_iterations_in_contact = 40;
constexpr int most_negative_curvatures = 3;
constexpr int most_halvings = 3;
// A relative residual above this comes mostly from the square of the last step, which the assembled tangent leaves out.
constexpr double overstretched = 1;
constexpr double loosest_linear_tolerance = 0.03;
// Most of a prediction's energy can be in the elements that a support drags along, so it needs more digits.
constexpr double prediction_tolerance = 3e-4;
constexpr double tightest_linear_tolerance = 1e-3;
// The correction still to come may be this many tolerances of the displacements.
constexpr double correction_allowance = 3;

}  // namespace

Newton::Newton(const ModelData& model, const Controls& controls, Engine& engine, const Target& target,
               const std::function<bool()>& should_stop)
    : model_(model),
      engine_(engine),
      should_stop_(should_stop),
      equations_(model, controls, engine),
      algebra_(equations_.algebra()),
      linear_(model, equations_, target, should_stop),
      right_(algebra_.make_vector(algebra_.nodes())),
      step_(algebra_.make_vector(algebra_.nodes())),
      motion_(algebra_.make_vector(algebra_.nodes())) {}

// Steps are taken in full wherever they can be. One that turns a slender body stretches it, so that the residual leaps,
// and the next puts that right.
NewtonReport Newton::solve(const NewtonGoal& goal) {
  NewtonReport report{.inverted_elements = goal.inverted_elements};
  equations_.set_factors(goal.from);
  report.balance = equations_.evaluate();
  const bool predicts = !std::ranges::equal(goal.from, goal.to);
  const bool has_tools = !model_.setup.tools.empty();
  int negative_curvatures = 0;
  for (; report.iterations < (has_tools ? most_iterations_in_contact : most_iterations); ++report.iterations) {
    const bool is_prediction = predicts && report.iterations == 0;
    if (is_prediction) {
      equations_.predict_residual(goal.to, right_);
    } else {
      if (has_converged(goal, report)) return report;
      if (report.iterations > 0) {
        algebra_.combine(motion_, 1, equations_.displacements(), -1, right_);
        equations_.predict_pressures(right_, motion_);
      }
      algebra_.combine(right_, 1, equations_.residual());
    }
    const double tolerance = is_prediction
                                 ? (linear_.is_direct() ? loosest_linear_tolerance : prediction_tolerance)
                                 : std::clamp(std::max(report.residual, 0.2 * goal.tolerance / report.residual),
                                              tightest_linear_tolerance, loosest_linear_tolerance);
    if (report.iterations > 0 && linear_.is_direct() && report.residual > overstretched) {
      if (!linear_.solve_assembled(right_, step_)) return report;
    } else if (algebra_.reach(right_) > 0) {
      const LinearEnd end = linear_.solve(
          right_, tolerance,
          report.strain_energy > 0 ? 2 * report.strain_energy : std::numeric_limits<double>::infinity(), step_);
      if (end == LinearEnd::failed || should_stop_()) return report;
      report.met_negative_curvature |= end == LinearEnd::negative_curvature;
      if (end == LinearEnd::negative_curvature && ++negative_curvatures > most_negative_curvatures) return report;
    } else {
      algebra_.combine(step_, 0, nullptr);
    }
    equations_.set_factors(goal.to);
    if (!model_.is_dynamic()) engine_.count_step();
    if (!take_step(goal, has_tools && !is_prediction, report)) return report;
  }
  static_cast<void>(has_converged(goal, report));
  return report;
}

// Contact stiffens at once, so a step that `searches` is cut back to where the forces along it have about vanished.
// It leaves its start in `right_`.
bool Newton::take_step(const NewtonGoal& goal, bool searches, NewtonReport& report) {
  Triple* const u = equations_.displacements();
  const double downhill = searches ? algebra_.dot_product(step_, equations_.residual()) : 0;
  double length = 1;
  algebra_.combine(right_, 1, u);
  algebra_.combine(u, 1, u, length, step_);
  for (int halvings = 0, cuts = 0;;) {
    report.balance = equations_.evaluate();
    const Reduction check = equations_.check_elements();
    double share = 0.5;
    if (std::isfinite(report.balance.residual + check.sanity) && check.inverted_elements <= goal.inverted_elements) {
      const double left = downhill > 0 && cuts++ < 4 ? algebra_.dot_product(step_, equations_.residual()) : 0;
      if (left >= -0.8 * std::max(downhill, 0.0)) {
        report.inverted_elements = check.inverted_elements;
        report.strain_energy = check.strain_energy;
        report.last_motion = length * algebra_.reach(step_);
        linear_.note_motion(report.last_motion);
        return true;
      }
      share = std::max(downhill / (downhill - left), 0.3);
    } else if (++halvings > most_halvings) {
      return false;
    }
    algebra_.combine(u, 1, u, (share - 1) * length, step_);
    length *= share;
  }
}

// A small residual can hide a large motion of a slender body, so the next correction must be small too.
bool Newton::has_converged(const NewtonGoal& goal, NewtonReport& report) {
  const Balance& balance = report.balance;
  report.residual = balance.residual == 0 ? 0 : balance.residual / std::max(balance.load, goal.least_load);
  // With no forces to speak of, only rounding is left once a step no longer changes the last digits.
  if (balance.residual == 0 || (report.iterations > 0 && report.last_motion <= last_digits * balance.size))
    return report.converged = true;
  if (!(report.residual <= goal.tolerance) || !linear_.estimate(equations_.residual(), step_)) return false;
  const double correction = std::sqrt(algebra_.dot_product(step_, step_));
  return report.converged =
             correction <= correction_allowance * goal.tolerance * std::max(balance.size, goal.least_size);
}

// Conjugate gradients cannot finish without meeting the negative curvature of any mode that the load excites. A random
// body force that varies smoothly excites the soft ones most.
bool Newton::finds_instability() {
  const TetMesh& mesh = model_.mesh;
  const SmoothNoise noise(model_.report.bounds);
  std::vector<Vector> forces(mesh.nodes.size());
  for (std::size_t node = 0; node < forces.size(); ++node)
    forces[node] = array_of(model_.masses[node] * noise.at(vec_of(mesh.nodes[node])));
  algebra_.upload(forces, step_);
  algebra_.run(ProjectKernel{algebra_.engine().nodes, step_, right_});
  return algebra_.reach(right_) > 0 &&
         linear_.solve(right_, 0.01, std::numeric_limits<double>::infinity(), step_) == LinearEnd::negative_curvature;
}

}  // namespace tetfem::detail
