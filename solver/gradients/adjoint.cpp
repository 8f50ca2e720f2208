#include "solver/gradients/adjoint.hpp"

#include <numeric>

#include "solver/algebra/anderson.hpp"
#include "solver/implicit/smooth_noise.hpp"
#include "solver/terms/term.hpp"

namespace tetfem::detail {
namespace {

// Of an element's size, for central differences.
constexpr double central_step = 3e-5;
constexpr int most_corrections = 40;
constexpr double correction_tolerance = 1e-3;  // of each, which gains about as many digits
// Of the motion. It ends at the first, or at the second if corrections no longer shrink.
constexpr double last_correction = 1e-5;
constexpr double noisy_correction = 3e-5;
// Of its terms: how well the adjoint equation must hold along a motion that it was not solved for.
constexpr double identity_tolerance = 3e-5;

[[noreturn]] void refuse_gradient(std::string_view why) {
  throw InputError(fmt::format("this equilibrium has no gradient that can be trusted: {}", why));
}

double norm_over(std::span<const Vector> field) {
  double sum = 0;
  for (const Vector& value : field) sum += dot(vec_of(value), vec_of(value));
  return std::sqrt(sum);
}

// Conjugate gradients on K only precondition. The residual is that of K^T, by central differences.
class AdjointSolver {
 public:
  AdjointSolver(const ModelData& model, const Controls& controls, std::span<const double> factors, Engine& engine,
                Newton& newton, const Seeds& seeds)
      : model_(model),
        controls_(controls),
        factors_(factors),
        engine_(engine),
        equations_(newton.equations()),
        algebra_(equations_.algebra()),
        linear_(newton.linear_solver()),
        seeds_(seeds),
        right_(newton.spare_vectors().first),
        step_(newton.spare_vectors().second),
        nodes_(count_of(model.mesh.nodes)),
        rows_(model.table(actuator_table)),
        readings_(rows_.size()),
        multipliers_(rows_.size()) {}

  Adjoint solve() && {
    linearise();
    std::vector<Vector> free(nodes_);
    Anderson anderson;
    double last = unlimited;
    for (int count = 0;; ++count) {
      multiply_transposed(free);
      const std::vector<Vector> correction = solve_for(found_.imbalances);
      const double size = norm_over(correction);
      const double share = size == 0 ? 0 : size / std::max(norm_over(found_.motions), size);
      const bool is_last = share <= last_correction || (share <= noisy_correction && size > last / 2);
      if (count == most_corrections || !std::isfinite(size))
        refuse_gradient("its tangent is singular or unstable, or a volume drives a surface whose rim moves");
      const auto flat = [](const std::vector<Vector>& field) {
        return Anderson::Values(field.front().data(), field.front().data() + 3 * field.size());
      };
      if (size == 0) break;
      std::ranges::copy(anderson.next(flat(free), flat(correction)), free.front().data());
      last = size;
      if (!is_last) continue;
      multiply_transposed(free);
      break;
    }
    check_identity();
    find_works();
    return std::move(found_);
  }

 private:
  // The changes along a motion.
  struct Variation {
    std::vector<Vector> motions;
    std::vector<Vec> forces;  // f
    std::vector<Vec> tool_forces;
    std::vector<double> extents;
  };

  template <class T>
  std::vector<T> fetch(const T* from, std::size_t count) const {
    std::vector<T> items(count);
    algebra_.engine().executor.copy(items.data(), from, count * sizeof(T));
    return items;
  }

  void linearise() {
    equations_.set_mass_term(0, nullptr);
    equations_.read(NodalSource::displacement, equations_.displacements());
    equations_.set_factors(factors_);
    require_balance(equations_.evaluate(ContactUse::start), 0.05);
    if (DeviceContact* const contact = engine_.contact()) {
      contact->use_exact_tangent();
      equations_.evaluate();
      if (contact->has_friction()) throw InputError("gradients do not go with friction; set it to 0");
    }
    if (equations_.actuators().exist()) {
      if (!linear_.prepare()) refuse_gradient("its tangent is singular");
      require_no_line_just_taut();
      equations_.actuators().make_rigid(linear_.compliances());
    }
    require_balance(equations_.evaluate(), 30 * model_.setup.analysis.tolerance);
    // Contact is now far stiffer than the last preconditioner had it.
    if (engine_.contact() != nullptr) linear_.forget();
    engine_.read_actuators(readings_);
    const NodeFields<double>& nodes = algebra_.engine().nodes;
    found_.displacements = algebra_.download(equations_.displacements(), nodes_);
    found_.values = fetch(nodes.present_values, model_.conditions.value_count);
    if (nodes.load_starts == nullptr) return;
    load_starts_ = fetch(nodes.load_starts, nodes.count + 1);
    loads_ = fetch(nodes.loads, load_starts_.back());
  }

  void require_no_line_just_taut() {
    engine_.read_actuators(readings_);
    for (int i = 0; i < count_of(rows_); ++i) {
      if (rows_[i].pulls_only && rows_[i].law != ActuatorLaw::given && !(readings_[i].force > 0) &&
          readings_[i].excess > -1e-7 * rows_[i].size)
        refuse_gradient("a cable or a spring is just between slack and taut; draw it in a little");
    }
  }

  // An unloaded body has only its rounding.
  void require_balance(const Balance& balance, double tolerance) const {
    const double rounding = 1e-9 * rest_moduli(model_.materials).front().bound * std::pow(model_.element_size(), 2);
    if (!(balance.residual <= std::max(tolerance, 1e-4) * balance.load + rounding))
      throw InputError("a gradient needs an equilibrium, and the body is not in one; run the simulation first");
  }

  // Calls `visit(node, load)`, with the weights of the equilibrium.
  void for_each_load(auto visit) const {
    for (int node = 0; node + 1 < count_of(load_starts_); ++node) {
      for (int i = load_starts_[node]; i < load_starts_[node + 1]; ++i) visit(algebra_.engine().order[node], loads_[i]);
    }
  }

  // The supports and the tools take their virtual motions too, if they `move`.
  Variation vary(std::span<const Vector> free, bool move) {
    double reach = 0;
    for (const Vector& motion : free) reach = std::max(reach, length_of(vec_of(motion)));
    for (const std::vector<Vec>* list : {&seeds_.supports, &seeds_.tools}) {
      for (const Vec& motion : *list) reach = std::max(reach, move ? length_of(motion) : 0);
    }
    Variation found{std::vector<Vector>(nodes_), std::vector<Vec>(nodes_), std::vector<Vec>(seeds_.tools.size()),
                    std::vector<double>(rows_.size())};
    if (reach == 0) return found;
    algebra_.upload(free, step_);
    equations_.actuators().set_frozen(true);
    for (const double side : {1, -1}) {
      const double step = side * central_step * model_.element_size() / reach;
      Controls moved = controls_;
      for (int i = 0; i < count_of(seeds_.supports) && move; ++i) moved.shift(i, step * seeds_.supports[i]);
      for (int i = 0; i < count_of(seeds_.tools) && move; ++i)
        moved.shift(tool_control(model_, i), step * seeds_.tools[i]);
      equations_.set_factors(factors_, moved);
      equations_.find_forces_along(step, step_);
      add_present(0.5 / step, found);
    }
    equations_.actuators().set_frozen(false);
    equations_.set_factors(factors_);
    return found;
  }

  void add_present(double factor, Variation& sums) {
    const auto read = [&](NodalSource source) {
      equations_.read(source, right_);
      return algebra_.download(right_, nodes_);
    };
    const std::vector<Vector> placed = read(NodalSource::displacement);
    const std::vector<Vector> applied = read(NodalSource::applied_force);
    std::vector<Vector> internal(nodes_);
    engine_.read(Field::scratch, internal);
    for (int node = 0; node < nodes_; ++node) {
      sums.motions[node] =
          array_of(vec_of(sums.motions[node]) + factor * (vec_of(placed[node]) - vec_of(found_.displacements[node])));
      sums.forces[node] = sums.forces[node] + factor * (vec_of(internal[node]) - vec_of(applied[node]));
    }
    for (int tool = 0; tool < count_of(sums.tool_forces); ++tool)
      sums.tool_forces[tool] = sums.tool_forces[tool] + factor * engine_.contact()->report().totals[tool].force;
    std::vector<ActuatorReading> readings(rows_.size());
    engine_.read_actuators(readings);
    for (int i = 0; i < count_of(readings); ++i) sums.extents[i] += factor * readings[i].extent;
  }

  // Fills in all of the answer for these free components. Constraints are so stiff that their share is added exactly.
  void multiply_transposed(std::span<const Vector> free) {
    Variation along = vary(free, true);
    // Differences have rounded them, which a constraint would magnify.
    const std::vector<Vector> rounded = free_parts(along.motions);
    for (int node = 0; node < nodes_; ++node)
      along.motions[node] = array_of(vec_of(along.motions[node]) - vec_of(rounded[node]) + vec_of(free[node]));
    found_.motions = std::move(along.motions);
    found_.tool_forces = std::move(along.tool_forces);
    std::vector<Vec>& product = found_.imbalances = std::move(along.forces);
    found_.by_values.assign(found_.values.size(), {});
    for_each_load([&](int node, const NodeLoad<double>& load) {
      const auto [x, y, z] = found_.motions[node];
      Vec& sum = found_.by_values[load.boundary_value];
      sum = sum - Vec{x * load.weight.x, y * load.weight.y, z * load.weight.z};
    });
    std::vector<double> of_values(found_.values.size());
    for (int i = 0; i < count_of(rows_); ++i) {
      const Vec& by_force = found_.by_values[rows_[i].force];
      if (rows_[i].law == ActuatorLaw::constraint)
        of_values[rows_[i].force] = multipliers_[i] = readings_[i].stiffness * (by_force.x + by_force.y + by_force.z);
    }
    for_each_load([&](int node, const NodeLoad<double>& load) {
      product[node] = product[node] - of_values[load.boundary_value] * load.weight;
    });
    for (const Term* term : force_terms()) {
      if (term->transpose != nullptr)
        term->transpose(
            {model_, found_.displacements, found_.motions, found_.values, multipliers_, product, found_.by_values});
    }
    for (int node = 0; node < nodes_; ++node) product[node] = product[node] + seeds_.loads[node];
  }

  std::vector<Vector> free_parts(std::span<const Vector> field) {
    algebra_.upload(field, step_);
    algebra_.run(ProjectKernel{algebra_.fields(), step_, right_});
    return algebra_.download(right_, nodes_);
  }

  // Leaves them in `right_`, and returns whether any is not 0.
  bool upload_free_loads(double factor, std::span<const Vec> loads) {
    std::vector<Vector> scaled(nodes_);
    std::ranges::transform(loads, scaled.begin(), [&](const Vec& load) { return array_of(factor * load); });
    return norm_over(free_parts(scaled)) > 0;
  }

  std::vector<Vector> solve_for(std::span<const Vec> imbalances) {
    if (!upload_free_loads(-1, imbalances)) return std::vector<Vector>(nodes_);
    linear_.start_step();
    LinearEnd end = linear_.solve(right_, {correction_tolerance}, step_);
    if (end == LinearEnd::failed && upload_free_loads(-1, imbalances))  // it may have changed to a factorisation
      end = linear_.solve(right_, {correction_tolerance}, step_);
    if (end == LinearEnd::failed) refuse_gradient("its tangent is singular");
    return algebra_.download(step_, nodes_);
  }

  // For any free motion d, motion . K d + g . d is 0. That takes no transpose, so it shows any that is missing.
  void check_identity() {
    const SmoothNoise noise(model_.report.bounds);
    std::vector<Vec> loads(nodes_);
    for (int node = 0; node < nodes_; ++node)
      loads[node] = model_.masses[node] * noise.at(vec_of(model_.mesh.nodes[node]));
    if (!upload_free_loads(1, loads) || !linear_.estimate(right_, step_)) return;
    const Variation along = vary(algebra_.download(step_, nodes_), false);
    double sum = 0;
    double gross = 0;
    const auto add = [&](const Vec& a, const Vec& b) {
      sum += dot(a, b);
      gross += length_of(a) * length_of(b);
    };
    for (int node = 0; node < nodes_; ++node) {
      add(vec_of(found_.motions[node]), along.forces[node]);
      add(seeds_.loads[node], vec_of(along.motions[node]));
    }
    for (int tool = 0; tool < count_of(seeds_.tools); ++tool) add(-seeds_.tools[tool], along.tool_forces[tool]);
    for (int i = 0; i < count_of(rows_); ++i) add({multipliers_[i], 0, 0}, {along.extents[i], 0, 0});
    for (const BedSpring& spring : model_.table(bed_table)) {
      if (holds_at(model_.setup.supports[spring.support], controls_.released_by()))
        add(seeds_.supports[spring.support],
            -spring.stiffness * dot(spring.direction, vec_of(along.motions[spring.nodes[0]])) * spring.direction);
    }
    if (!(std::abs(sum) <= identity_tolerance * gross))
      refuse_gradient("its forces are not smooth there, as when a contact is just opening or closing");
  }

  // An actuator's force follows its command.
  void find_works() {
    for (int i = 0; i < count_of(rows_); ++i) {
      const ActuatorRow& row = rows_[i];
      if (row.force == row.command) continue;
      const double command = found_.values[row.command].x;
      const double of_gas = row.law == ActuatorLaw::gas ? (readings_[i].force + row.ambient) / command : 1;
      const double slope = row.law == ActuatorLaw::constraint ? readings_[i].stiffness
                           : row.law == ActuatorLaw::spring   ? -readings_[i].stiffness
                                                              : of_gas;
      found_.by_values[row.command] = slope * found_.by_values[row.force];
    }
    if (DeviceContact* const contact = engine_.contact())
      found_.works_by_stiffness = contact->work_by_stiffness(found_.motions, seeds_.tools);
  }

  const ModelData& model_;
  const Controls& controls_;
  std::span<const double> factors_;
  Engine& engine_;
  Equations& equations_;
  const DeviceAlgebra& algebra_;
  LinearSolver& linear_;
  const Seeds& seeds_;
  Triple* right_;
  Triple* step_;
  int nodes_;
  std::span<const ActuatorRow> rows_;
  std::vector<ActuatorReading> readings_;  // at the equilibrium
  std::vector<double> multipliers_;
  std::vector<std::int32_t> load_starts_;
  std::vector<NodeLoad<double>> loads_;
  Adjoint found_;
};

}  // namespace

Adjoint solve_adjoint(const ModelData& model, const Controls& controls, std::span<const double> factors, Engine& engine,
                      Newton& newton, const Seeds& seeds) {
  return AdjointSolver(model, controls, factors, engine, newton, seeds).solve();
}

}  // namespace tetfem::detail
