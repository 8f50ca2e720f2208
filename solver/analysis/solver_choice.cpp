#include "solver/analysis/solver_choice.hpp"

#include "solver/model/conditioning.hpp"

namespace tetfem::detail {
namespace {

// The iterations of relaxation that take as long as a solve by Newton's method on a CPU.
constexpr double break_even = 2000;
// A GPU relaxes so much faster than the host sets up a preconditioner that Newton's method pays later.
constexpr double break_even_on_gpu = 15'000;

}  // namespace

// Relaxation takes about as many iterations as the fastest vibration has periods in a few of the slowest.
SolverChoice choose_solver(const ModelData& model, const Target& target) {
  const Solver solver = model.setup.analysis.solver;
  if (solver != Solver::automatic || model.is_dynamic() || !model.part.is_whole() || model.cutting)
    return {solver == Solver::implicit_solver, 0};
  const double worth = target.gpu ? break_even_on_gpu : break_even;
  const double span = free_span(model);
  const double nodes_across = (model.is_quadratic() ? 2 : 1) * span / model.element_size();
  const double slender = std::max(slenderness(model) * span / diagonal_of(model.report.bounds), 1.0);
  const double expected =
      10 * nodes_across * std::sqrt(std::max(std::pow(slender, 3), contrast_with_beds(model)) * contrast(model));
  // Newton's method takes several times as long where it has to find out what touches.
  const double patience = 3 * worth;
  return {expected > (model.can_touch() ? patience : worth), std::llround(patience)};
}

}  // namespace tetfem::detail
