#include "solver/implicit/linear_solver.hpp"

#include "kernels/cpu/cpu_executor.hpp"
#include "solver/implicit/direct.hpp"
#include "solver/implicit/multigrid.hpp"

namespace tetfem::detail {
namespace {

constexpr const char* memory_record = "newton.preconditioner";
constexpr const char* slow_record = "newton.multigrid_was_slow";

struct StoredNode {
  Vector displacement, pressure_offsets, last_motion;
  Block3 projection, springs;
};
using NodeNumbers = std::array<double, sizeof(StoredNode) / sizeof(double)>;

constexpr int most_direct_iterations = 150;
constexpr int most_multigrid_iterations = 3000;

// Multigrid seldom needs fewer, so a factorisation that costs no more is taken at once.
constexpr int least_multigrid_iterations = 200;
// An iteration with multigrid takes as long as this many of a factorisation's products, for each unknown.
constexpr double products_per_iteration = 800;

int budget_beside(const std::optional<DirectPlan>& plan, const Target& target) {
  if (!plan) return most_multigrid_iterations;
  const double unknowns = count_of(plan->supernodes.of_unknown);
  // A GPU's iteration takes no less for a small mesh, and hardly more for one that can be factorised.
  const double iterations =
      plan->supernodes.products / (products_per_iteration * (target.gpu ? std::min(unknowns, 1e4) : unknowns));
  return static_cast<int>(std::min<double>(iterations, most_multigrid_iterations));
}

}  // namespace

LinearSolver::LinearSolver(const ModelData& model, Equations& equations, const Target& target,
                           std::function<bool()> should_stop)
    : model_(model),
      equations_(equations),
      algebra_(equations.algebra()),
      should_stop_(std::move(should_stop)),
      instruction_set_(target.tuning.instruction_set.value_or(best_instruction_set())),
      on_gpu_(static_cast<bool>(target.gpu)),
      plan_(target.tuning.allow_direct ? plan_direct(model) : std::nullopt),
      multigrid_budget_(budget_beside(plan_, target)),
      direction_(algebra_.make_vector(algebra_.nodes())),
      product_(algebra_.make_vector(algebra_.nodes())),
      preconditioned_(algebra_.make_vector(algebra_.nodes())) {}

bool LinearSolver::is_direct() const {
  return (plan_ || direct_) && (memory_.multigrid_was_slow || multigrid_budget_ <= least_multigrid_iterations);
}

Preconditioner& LinearSolver::preconditioner() {
  if (is_direct() && !direct_)
    direct_ =
        make_direct(model_, algebra_, std::exchange(plan_, std::nullopt).value_or(DirectPlan{}), instruction_set_);
  if (!is_direct() && !multigrid_) multigrid_ = make_multigrid(model_, algebra_, instruction_set_, on_gpu_);
  return is_direct() ? *direct_ : *multigrid_;
}

void LinearSolver::Memory::store(Records& records) const {
  if (multigrid_was_slow) records[slow_record] = {1};
  if (!state) return;
  std::vector<double>& values = records[memory_record] = {motion, stale_after, fresh_pace, state->lag};
  for (std::size_t node = 0; node < state->displacements.size(); ++node) {
    const StoredNode stored{state->displacements[node], state->pressure_offsets[node], state->last_motion[node],
                            state->projections[node], state->springs[node]};
    std::ranges::copy(std::bit_cast<NodeNumbers>(stored), std::back_inserter(values));
  }
}

LinearSolver::Memory LinearSolver::Memory::read(const RecordReader& reader, const ModelData& model) {
  const bool was_slow = !reader.optional_list(slow_record).empty();
  if (reader.optional_list(memory_record).empty()) return {.state = {}, .multigrid_was_slow = was_slow};
  const std::vector<double>& values = reader.list(memory_record, 4 + NodeNumbers().size() * model.masses.size());
  Linearisation linearised{{}, {}, {}, {}, {}, values[3]};
  for (auto next = values.begin() + 4; next != values.end(); next += NodeNumbers().size()) {
    NodeNumbers numbers;
    std::copy_n(next, numbers.size(), numbers.begin());
    const auto [displacement, offsets, motion, projection, springs] = std::bit_cast<StoredNode>(numbers);
    linearised.displacements.push_back(displacement);
    linearised.projections.push_back(projection);
    linearised.pressure_offsets.push_back(offsets);
    linearised.last_motion.push_back(motion);
    linearised.springs.push_back(springs);
  }
  RecordReader::require(values[2] >= 0 && values[2] < 1e6, memory_record);
  return {std::make_shared<const Linearisation>(std::move(linearised)), values[0], values[1], values[2], was_slow};
}

bool LinearSolver::catch_up() {
  if (memory_.state && memory_.state != set_up_for_) {
    set_up_for_.reset();
    if (!preconditioner().set_up(*memory_.state)) memory_.state.reset();
    set_up_for_ = memory_.state;
  }
  return memory_.state != nullptr;
}

bool LinearSolver::renew() {
  memory_ = {std::make_shared<const Linearisation>(equations_.linearise(product_)), 0, memory_.stale_after, 0,
             memory_.multigrid_was_slow};
  return catch_up();
}

bool LinearSolver::estimate(const Triple* right, Triple* out) {
  if (!catch_up() && !renew()) return false;
  preconditioner().apply(right, out);
  return true;
}

bool LinearSolver::solve_assembled(const Triple* right, Triple* out) { return renew() && estimate(right, out); }

// An old preconditioner may take as many more iterations than a new one as that would cost.
LinearEnd LinearSolver::solve(Triple* right, double tolerance, double most_work, Triple* out) {
  algebra_.combine(out, 0, nullptr);
  work_ = 0;
  most_work_ = most_work;
  if (memory_.motion < memory_.stale_after && catch_up()) {
    const int budget =
        preconditioner().cost_of_set_up() - static_cast<int>(1.5 * memory_.fresh_pace * std::log(tolerance));
    const LinearEnd end = iterate(right, tolerance, budget, out);
    if (end != LinearEnd::unfinished || should_stop_()) return end;
    if (memory_.motion > 0) memory_.stale_after = memory_.motion / 4;
  }
  if (!renew()) return LinearEnd::failed;
  LinearEnd end = iterate(right, tolerance, is_direct() ? most_direct_iterations : multigrid_budget_, out);
  if (end == LinearEnd::unfinished && !is_direct() && (plan_ || direct_) && !should_stop_()) {
    memory_.multigrid_was_slow = true;
    end = renew() ? iterate(right, tolerance, most_direct_iterations, out) : LinearEnd::failed;
  }
  memory_.fresh_pace = iterations_ / -std::log(tolerance);
  return end;
}

// With Polak and Ribiere's coefficient, which bears with a tangent that is not quite symmetric.
LinearEnd LinearSolver::iterate(Triple* right, double tolerance, int most, Triple* out) {
  const int nodes = algebra_.nodes();
  double last_energy = 0;
  double step = 0;
  for (iterations_ = 0; iterations_ < most && !should_stop_(); ++iterations_) {
    preconditioner().apply(right, preconditioned_);
    algebra_.run(
        CombineKernel{nodes, preconditioned_, 1, preconditioned_, 0, nullptr, algebra_.summands(), right, product_});
    const auto [fourth_powers, energy, along_last] = algebra_.totals(3);
    if (!(energy >= 0)) return LinearEnd::failed;
    if (energy <= tolerance * tolerance * std::min(work_, most_work_)) return LinearEnd::solved;
    const double keep = iterations_ == 0 ? 0 : -step * along_last / last_energy;
    algebra_.run(CombineKernel{nodes, direction_, keep, direction_, 1, preconditioned_, algebra_.summands()});
    curvature_ = equations_.multiply(direction_, std::sqrt(std::sqrt(algebra_.totals(1)[0])), product_);
    if (!std::isfinite(curvature_)) return LinearEnd::failed;
    if (curvature_ <= 0) {
      if (iterations_ == 0) algebra_.combine(out, 1, out, 1, direction_);
      return LinearEnd::negative_curvature;
    }
    step = energy / curvature_;
    work_ += step * energy;
    last_energy = energy;
    algebra_.combine(out, 1, out, step, direction_);
    algebra_.combine(right, 1, right, -step, product_);
  }
  return LinearEnd::unfinished;
}

}  // namespace tetfem::detail
