#include "solver/implicit/equations.hpp"

namespace tetfem::detail {
namespace {

// Of an element's size. Rounding spoils a shorter step, and the stiffening of a nearly incompressible solid a longer
// one.
constexpr double difference_step = 1e-6;
// Of the size of a face: how far one surface may sink into another in an iteration.
constexpr double deepest_iterate = 0.25;
constexpr int most_looks = 64;
constexpr double rounding_of_gaps = 1e-14;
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
      contact_(engine.contact()),
      point_masses_(point_masses_of(model)),
      shear_frequency_squared_(least_shear_frequency_squared(model)),
      algebra_(engine.in_double(), count_of(point_masses_)),
      u_(algebra_.make_vector(algebra_.nodes())),
      residual_(algebra_.make_vector(algebra_.nodes())),
      multipliers_(model, algebra_),
      actuators_(model, engine),
      boundary_values_(model.conditions.value_count) {
  std::vector<double> masses;
  masses.reserve(algebra_.nodes());
  for (const int node : algebra_.engine().order) masses.push_back(model.masses[node]);
  masses.insert(masses.end(), point_masses_.begin(), point_masses_.end());
  Arena arena;
  arena.add(mass_.masses, masses);
  arena.place(algebra_.engine().executor);
}

void Equations::read(NodalSource source, Triple* out) const {
  if (!point_masses_.empty()) contact_->run({ContactJob::to_nodes});
  algebra_.run(ReadKernel{algebra_.fields(), source, out});
}

void Equations::write_velocities(const Triple* velocities) const {
  algebra_.run(VelocityKernel{algebra_.fields(), velocities});
  if (!point_masses_.empty()) contact_->run({ContactJob::from_nodes});
}

bool Equations::touches() const { return contact_ != nullptr && contact_->report().status->touches > 0; }

double Equations::contact_force() const {
  return touches() ? contact_->quantum() * contact_->report().status->load.value() : 0;
}

ContactLack Equations::contact_lack() const {
  if (contact_ == nullptr) return {};
  const ContactStatus& status = *contact_->report().status;
  if (status.change <= rounding_of_gaps * diagonal_of(model_.report.bounds)) return {};
  // Rows that are nearly redundant trade their forces slowly, to no effect, so single ones count for less.
  return {std::max(std::abs(status.lack.value()) / (status.load.value() + 1), 0.01 * status.change / status.stretch),
          contact_->quantum() * status.load.value() / std::sqrt(status.row_count)};
}

// Against a tool, it is the motion itself that counts.
double Equations::sizes_moved(const Triple* step) {
  const std::vector<Vector> motions = algebra_.download(step, model_.masses.size());
  std::vector<Triple> of_tools(point_masses_.size());
  algebra_.engine().executor.copy(of_tools.data(), step + algebra_.engine().nodes.count,
                                  std::span(of_tools).size_bytes());
  double sizes = 0;
  for (const ContactNodeRow& node : model_.table(contact_node_table))
    sizes = std::max(sizes, length_of(vec_of(motions[node.nodes[0]])) / node.size);
  for (const Triple& motion : of_tools) sizes = std::max(sizes, length_of(motion) / model_.element_size());
  if (!model_.setup.tools.empty() || sizes <= deepest_iterate) return sizes;
  if (!relative_motion_) relative_motion_.emplace(model_);
  return relative_motion_->largest(algebra_.download(displacements(), motions.size()), motions, deepest_iterate);
}

// It looks at the contacts along the way, so closely that none can be passed.
double Equations::free_share(const Triple* step) {
  if (!model_.can_touch()) return 1;
  const double looks = std::ceil(sizes_moved(step) / deepest_iterate);
  double deepest = deepest_iterate;
  for (int look = 0; look < looks && looks > 1; ++look) {
    if (look == most_looks) return look / looks;
    find_forces(look / looks, step, Pressures::exact, ContactUse::state);
    const double depth = contact_->report().status->deepest;
    if (look == 0) deepest = std::max(deepest, 1.5 * depth);
    if (depth > deepest) return look / looks;
  }
  return 1;
}

void Equations::set_factors(std::span<const double> factors, const Controls& controls) {
  factors_.assign(factors.begin(), factors.end());
  gravity_ = controls.gravity(factors);
  controls.fill_boundary_values(factors, boundary_values_.data());
  algebra_.engine().executor.copy(algebra_.engine().nodes.present_values, boundary_values_.data(),
                                  std::span(boundary_values_).size_bytes());
}

void Equations::find_forces(double step, const Triple* direction, Pressures pressures, ContactUse contact_use) {
  const auto [executor, nodes, order] = algebra_.engine();
  algebra_.run(PlaceKernel{algebra_.fields(), u_, step, direction});
  if (pressures == Pressures::augmented) multipliers_.apply();
  if (pressures == Pressures::of_tangent) multipliers_.apply_for_tangent();
  const ImplicitUse use = pressures == Pressures::exact ? ImplicitUse::trial : ImplicitUse::given_pressures;
  executor.find_forces({nullptr, nodes.present_values, lag_, 0, use, contact_use});
  while (contact_ != nullptr && contact_use < ContactUse::product && contact_->make_room())
    executor.find_forces({nullptr, nodes.present_values, lag_, 0, use, ContactUse::state});
  ++evaluations_;
}

Balance Equations::find_residual(Pressures pressures, ContactUse contact_use) {
  has_shifted_ = false;
  actuators_.unshift();
  if (contact_use == ContactUse::start) actuators_.reset();
  find_forces(0, nullptr, pressures, contact_use);
  actuators_.read();
  algebra_.run(ReadKernel{algebra_.fields(), NodalSource::displacement, u_});
  algebra_.run(ResidualKernel{imbalance(), residual_, algebra_.summands()});
  const auto [residual, load, size] = algebra_.totals(ResidualKernel::rows);
  return {std::sqrt(residual), std::sqrt(load + std::pow(controls_.inner_norm(&Control::inner_force, factors_), 2)),
          std::max(std::sqrt(size), controls_.inner_norm(&Control::inner_motion, factors_)), actuators_.lack()};
}

Balance Equations::evaluate(ContactUse contact_use) {
  in_products_ = Pressures::exact;
  last_motion_ = nullptr;
  return find_residual(Pressures::exact, contact_use);
}

Balance Equations::evaluate_augmented() {
  return in_products_ == Pressures::augmented ? find_residual(in_products_) : evaluate();
}

void Equations::start_multipliers(double penalty) {
  multipliers_.set_penalty(penalty);
  if (multipliers_.exist()) multipliers_.reset();
  if (multipliers_.softens()) in_products_ = Pressures::augmented;
}

void Equations::update_multipliers(double penalty) {
  multipliers_.update();
  multipliers_.set_penalty(penalty);
  find_residual(in_products_ = Pressures::augmented);
}

void Equations::follow_step(const Triple* start, const Triple* motion, double length, bool is_straight) {
  constexpr double share = 1e-6;
  last_motion_ = is_straight ? motion : nullptr;
  if (!multipliers_.exist()) return;
  const NodeFields<double>& nodes = algebra_.fields();
  algebra_.run(PlaceKernel{nodes, start, share, motion, /*holds=*/false});
  multipliers_.follow_step(share, length);
  algebra_.run(PlaceKernel{nodes, u_, 0, nullptr});
  multipliers_.note_displacements();
  ++evaluations_;
  in_products_ = Pressures::of_tangent;
  find_forces(0, nullptr, in_products_);
  algebra_.run(ResidualKernel{imbalance(), algebra_.made(offset_residual_), algebra_.summands()});
}

void Equations::follow_step_with_actuators(const Triple* start, const Triple* motion, double length,
                                           std::span<const double> compliances) {
  constexpr double share = 1e-6;
  algebra_.run(PlaceKernel{algebra_.fields(), start, share, motion, /*holds=*/false});
  const auto [executor, nodes, order] = algebra_.engine();
  executor.find_forces({nullptr, nodes.present_values, lag_, 0, ImplicitUse::pressures_only, ContactUse::product});
  actuators_.follow_step(share, length, compliances);
  evaluate();
}

void Equations::shift_actuators() {
  actuators_.shift();
  has_shifted_ = true;
  find_forces(0, nullptr, in_products_);
  algebra_.run(ResidualKernel{imbalance(), algebra_.made(offset_residual_), algebra_.summands()});
}

void Equations::predict_residual(std::span<const double> to, Triple* out) {
  constexpr double share = 1e-7;
  const std::vector<double> from = factors_;
  std::vector<double> near(from.size());
  for (std::size_t i = 0; i < near.size(); ++i) near[i] = from[i] + share * (to[i] - from[i]);
  set_factors(near);
  find_forces(0, nullptr, in_products_);
  algebra_.run(DifferenceKernel{imbalance(), residual_, share, residual_, out, algebra_.summands()});
  algebra_.combine(out, 1, residual_, -1, out);
  set_factors(from);
}

void Equations::find_second_order(std::span<const double> to, const Triple* step, Triple* out, Triple* spare) {
  constexpr double share = 3e-3;
  const std::vector<double> from = factors_;
  std::vector<double> near = from;
  for (const double side : {share, -share}) {
    for (std::size_t i = 0; i < to.size(); ++i) near[i] = from[i] + side * (to[i] - from[i]);
    set_factors(near);
    find_forces(side, step, in_products_);
    algebra_.run(DifferenceKernel{imbalance(), base_of_products(), -2 * share * share, step, side > 0 ? out : spare,
                                  algebra_.summands()});
  }
  algebra_.combine(out, 1, out, 1, spare);
  set_factors(from);
}

double Equations::multiply(const Triple* direction, double reach, Triple* out) {
  const double step = difference_step * model_.element_size() / reach;
  find_forces(step, direction, in_products_, normals_turn_ ? ContactUse::product : ContactUse::flat_product);
  algebra_.run(DifferenceKernel{imbalance(), base_of_products(), step, direction, out, algebra_.summands()});
  return algebra_.totals(1)[0];
}

// Shifting the whole body changes no force but those of beds, which gives the sums of their matrices' rows.
Linearisation Equations::linearise(Triple* spare) {
  const std::size_t nodes = model_.mesh.nodes.size();
  Linearisation state{algebra_.download(u_, nodes)};
  if (has_moved()) state.pressure_offsets = multipliers_.offsets(nodes);
  if (last_motion_ != nullptr) state.last_motion = algebra_.download(last_motion_, nodes);
  state.lag = lag_;
  if (linearised_values(model_) > 0) {
    find_forces(0, nullptr, in_products_);  // which leaves the actuators' forces among them
    std::vector<Vec4<double>> values(boundary_values_.size());
    algebra_.engine().executor.copy(values.data(), algebra_.engine().nodes.present_values,
                                    std::span(values).size_bytes());
    for (const Vec4<double>& value : values) state.boundary_values.push_back(value.x);
  }
  // Without some inertia, the inverse would turn rounding into rigid motion of a free body.
  state.shift = std::max(
      mass_.shift, model_.conditions.has_free_bodies || !point_masses_.empty() ? 0.1 * shear_frequency_squared_ : 0);
  if (contact_ != nullptr) state.couplings = contact_->couplings();
  for (int i = 0; i < 3 * count_of(point_masses_); ++i) {
    state.couplings.add(static_cast<int>(nodes) + i / 3,
                        std::sqrt(state.shift * point_masses_[i / 3]) * unit_axes[i % 3]);
    state.couplings.nodes.close_row();
  }
  const auto applied_forces = [&](double step) {
    find_forces(step, spare, Pressures::exact);
    algebra_.run(ReadKernel{algebra_.fields(), NodalSource::applied_force, spare});
    return algebra_.download(spare, nodes);
  };
  const bool has_springs = !model_.conditions.bounded_values.empty();
  actuators_.set_slack(true);
  const std::vector<Vector> unshifted = has_springs ? applied_forces(0) : std::vector<Vector>();
  const double step = difference_step * model_.element_size();
  UnsetVector<Triple> free(algebra_.engine().nodes.count);
  for (int axis = 0; axis < 3; ++axis) {
    algebra_.run(ReadKernel{algebra_.fields(), NodalSource::free_part, spare, unit_axes[axis]});
    algebra_.engine().executor.copy(free.data(), spare, std::span(free).size_bytes());
    for (int i = 0; i < count_of(free); ++i) {
      if (array_of(free[i]) != array_of(unit_axes[axis]))
        set_row(state.own_condition(algebra_.engine().order[i]).projection, axis, free[i]);
    }
    if (!has_springs) continue;
    const std::vector<Vector> shifted = applied_forces(step);
    for (int node = 0; node < count_of(shifted); ++node) {
      if (model_.conditions.stiffnesses[node] > 0 && unshifted[node] != shifted[node])
        set_row(state.own_condition(node).springs, axis,
                (1 / step) * (vec_of(unshifted[node]) - vec_of(shifted[node])));
    }
  }
  actuators_.set_slack(false);
  for (Linearisation::Condition& condition : state.conditions) condition.springs = made_definite(condition.springs);
  return state;
}

Reduction Equations::check_elements() {
  ++evaluations_;
  return engine_.check_stability(CheckFor::elements, {.job = NodeJob::read_stability});
}

void Equations::commit(double span) {
  const auto [executor, nodes, order] = algebra_.engine();
  algebra_.run(PlaceKernel{algebra_.fields(), u_, 0, nullptr});
  executor.find_forces({nullptr, nodes.present_values, lag_, span, ImplicitUse::commit});
  ++evaluations_;
}

}  // namespace tetfem::detail
