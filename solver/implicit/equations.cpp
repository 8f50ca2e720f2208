#include "solver/implicit/equations.hpp"

namespace tetfem::detail {
namespace {

// Of an element's size. Rounding spoils a shorter step, and the stiffening of a nearly incompressible solid a longer
// one.
constexpr double difference_step = 1e-6;
constexpr std::array<Vec, 3> unit_axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

void set_row(Block3& block, int row, const Vec& values) {
  (row == 0 ? block.x : row == 1 ? block.y : block.z) = values;
}

// The symmetric part, with enough on its diagonal to be positive in every direction.
Block3 made_definite(const Block3& block) {
  const Block3 m = 0.5 * (block + transposed(block));
  if (trace(m) >= 0 && second_invariant(m) >= 0 && determinant(m) >= 0) return m;
  const Symmetric3<double> negated{-m.x.x, -m.y.y, -m.z.z, -m.x.y, -m.x.z, -m.y.z};
  return m + identity_times(std::max(largest_eigenvalue_bound(negated), 0.0));
}

double least_shear_frequency_squared(const ModelData& model) {
  double least = std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < model.setup.materials.size(); ++i)
    least = std::min(least, initial_moduli(model.materials.arrays.entries[i]).shear / model.setup.materials[i].density);
  return least / std::pow(diagonal_of(model.report.bounds), 2);
}

}  // namespace

Equations::Equations(const ModelData& model, const Controls& controls, Engine& engine)
    : model_(model),
      controls_(controls),
      engine_(engine),
      shear_frequency_squared_(least_shear_frequency_squared(model)),
      algebra_(engine.in_double()),
      u_(algebra_.make_vector(algebra_.nodes())),
      residual_(algebra_.make_vector(algebra_.nodes())),
      boundary_values_(model.conditions.value_count) {
  std::vector<double> masses;
  masses.reserve(algebra_.nodes());
  for (const int node : algebra_.engine().order) masses.push_back(model.masses[node]);
  Arena arena;
  arena.add(mass_.masses, masses);
  arena.add_zeros(offsets_, pressure_count());
  arena.add_zeros(offset_residual_, pressure_count() > 0 ? algebra_.nodes() : 0);
  arena.place(algebra_.engine().executor);
}

void Equations::read(NodalSource source, Triple* out) const {
  algebra_.run(ReadKernel{algebra_.engine().nodes, source, out});
}

void Equations::set_factors(std::span<const double> factors) {
  factors_.assign(factors.begin(), factors.end());
  gravity_ = controls_.gravity(factors);
  controls_.fill_boundary_values(factors, boundary_values_.data());
  algebra_.engine().executor.copy(algebra_.engine().nodes.present_values, boundary_values_.data(),
                                  std::span(boundary_values_).size_bytes());
}

void Equations::find_forces(double step, const Triple* direction, double committed_span) {
  const auto [executor, nodes, order] = algebra_.engine();
  algebra_.run(PlaceKernel{nodes, u_, step, direction});
  const bool offset = has_offsets_ && committed_span < 0;
  if (offset) {
    executor.find_forces({nullptr, nullptr, 0, 0, ImplicitUse::pressures_only});
    algebra_.run(PressureKernel{pressure_count(), nodes.pressure, 1, 1, offsets_});
  }
  executor.find_forces({.row = nullptr,
                        .boundary_values = nodes.present_values,
                        .lag = lag_,
                        .committed_span = std::max(committed_span, 0.0),
                        .use = committed_span >= 0 ? ImplicitUse::commit
                               : offset            ? ImplicitUse::given_pressures
                                                   : ImplicitUse::trial});
  ++evaluations_;
}

void Equations::add_pressures(const Triple* u, double step, const Triple* direction, double keep, double factor) {
  const auto [executor, nodes, order] = algebra_.engine();
  algebra_.run(PlaceKernel{nodes, u, step, direction, /*holds=*/false});
  executor.find_forces({nullptr, nullptr, 0, 0, ImplicitUse::pressures_only});
  algebra_.run(PressureKernel{pressure_count(), offsets_, keep, factor, nodes.pressure});
}

void Equations::predict_pressures(const Triple* start, const Triple* motion) {
  constexpr double share = 1e-6;
  last_motion_ = motion;
  if (pressure_count() == 0) return;
  add_pressures(start, 0, nullptr, 0, 1 - 1 / share);
  add_pressures(start, share, motion, 1, 1 / share);
  add_pressures(u_, 0, nullptr, 1, -1);
  ++evaluations_;
  has_offsets_ = true;
  find_forces(0, nullptr);
  algebra_.run(ResidualKernel{imbalance(), offset_residual_, algebra_.summands()});
}

Balance Equations::evaluate() {
  has_offsets_ = false;
  last_motion_ = nullptr;
  find_forces(0, nullptr);
  read(NodalSource::displacement, u_);
  algebra_.run(ResidualKernel{imbalance(), residual_, algebra_.summands()});
  const auto [residual, load, size] = algebra_.totals(ResidualKernel::rows);
  return {std::sqrt(residual), std::sqrt(load), std::sqrt(size)};
}

void Equations::predict_residual(std::span<const double> to, Triple* out) {
  constexpr double share = 1e-7;
  const std::vector<double> from = factors_;
  std::vector<double> near(from.size());
  for (std::size_t i = 0; i < near.size(); ++i) near[i] = from[i] + share * (to[i] - from[i]);
  set_factors(near);
  find_forces(0, nullptr);
  algebra_.run(DifferenceKernel{imbalance(), residual_, share, residual_, out, algebra_.summands()});
  algebra_.combine(out, 1, residual_, -1, out);
  set_factors(from);
}

double Equations::multiply(const Triple* direction, double reach, Triple* out) {
  const double step = difference_step * model_.element_size() / reach;
  find_forces(step, direction);
  algebra_.run(DifferenceKernel{imbalance(), has_offsets_ ? offset_residual_ : residual_, step, direction, out,
                                algebra_.summands()});
  return algebra_.totals(1)[0];
}

// Shifting the whole body changes no force but those of beds and tools, which gives the sums of their matrices' rows.
Linearisation Equations::linearise(Triple* spare) {
  const std::size_t nodes = model_.mesh.nodes.size();
  Linearisation state{algebra_.download(u_, nodes),
                      std::vector<Block3>(nodes),
                      std::vector<Block3>(nodes),
                      std::vector<Vector>(nodes),
                      last_motion_ != nullptr ? algebra_.download(last_motion_, nodes) : std::vector<Vector>(nodes),
                      lag_};
  std::vector<double> offsets(has_offsets_ ? pressure_count() : 0);
  if (has_offsets_) algebra_.engine().executor.copy(offsets.data(), offsets_, std::span(offsets).size_bytes());
  for (int i = 0; i < count_of(offsets); ++i)
    state.pressure_offsets[algebra_.engine().order[i % algebra_.nodes()]][i / algebra_.nodes()] = offsets[i];
  const auto applied_forces = [&](double step) {
    find_forces(step, spare);
    read(NodalSource::applied_force, spare);
    return algebra_.download(spare, nodes);
  };
  const bool has_springs = !model_.conditions.stiffnesses.empty();
  const std::vector<Vector> unshifted = has_springs ? applied_forces(0) : std::vector<Vector>();
  const double step = difference_step * model_.element_size();
  for (int axis = 0; axis < 3; ++axis) {
    algebra_.run(ReadKernel{algebra_.engine().nodes, NodalSource::free_part, spare, unit_axes[axis]});
    const std::vector<Vector> free = algebra_.download(spare, nodes);
    for (std::size_t node = 0; node < nodes; ++node) set_row(state.projections[node], axis, vec_of(free[node]));
    if (!has_springs) continue;
    const std::vector<Vector> shifted = applied_forces(step);
    for (std::size_t node = 0; node < nodes; ++node) {
      if (model_.conditions.stiffnesses[node] > 0)
        set_row(state.springs[node], axis, (1 / step) * (vec_of(unshifted[node]) - vec_of(shifted[node])));
    }
  }
  // Without some inertia, the inverse would turn rounding into rigid motion of a free body.
  const double shift = std::max(mass_.shift, model_.conditions.has_free_bodies ? 0.1 * shear_frequency_squared_ : 0);
  for (std::size_t node = 0; node < nodes; ++node)
    state.springs[node] = made_definite(state.springs[node]) + identity_times(shift * model_.masses[node]);
  return state;
}

Reduction Equations::check_elements() {
  ++evaluations_;
  return engine_.check_stability(CheckFor::elements, {.job = NodeJob::read_stability});
}

void Equations::commit(double span) { find_forces(0, nullptr, span); }

}  // namespace tetfem::detail
