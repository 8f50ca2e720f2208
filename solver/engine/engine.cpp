#include "solver/engine/engine.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "gpu/trace.hpp"
#include "kernels/cpu/cpu_executor.hpp"
#include "kernels/cuda/cuda_executor.hpp"
#include "mesh/parallel.hpp"
#include "solver/device/arena.hpp"
#include "solver/layout/upload.hpp"

namespace tetfem::detail {
namespace {

constexpr int first_batch = 64;

template <class Real>
class TypedEngine final : public Engine {
 public:
  TypedEngine(const ModelData& model, const Controls& controls, const Target& target, Plan plan, Cuts* cuts)
      : model_(model),
        cut_mesh_(cuts != nullptr ? &cuts->mesh : nullptr),
        controls_(controls),
        executor_(make_executor<Real>(target, plan)),
        order_(std::make_shared<const std::vector<std::int32_t>>(plan.original_node)),
        uploaded_(model, target, plan, *order_, *executor_),
        problem_(uploaded_.problem),
        boundary_values_(model.conditions.value_count),
        peak_values_(model.conditions.value_count),
        samples_(model.watched.size() + model.node_capacity() - model.mesh.nodes.size()),
        staging_(make_field_copy()) {
    executor_->bind(problem_, uploaded_.stages, uploaded_.halo, plan.tiling.tiles, count_of(boundary_values_));
    if (cuts != nullptr) cuts_.emplace(*cuts, plan, *order_, uploaded_, *executor_);
    facts_ = {.device_bytes = executor_->allocated_bytes(),
              .colors = problem_.topology.color_count,
              .tiles = count_of(plan.tiling.tiles),
              .fans = problem_.topology.fan_count,
              .shared_nodes = problem_.nodes.count - problem_.topology.first_shared_node,
              .resident = plan.resident};
    batch_limit_ = model.part.least(executor_->begin_batch().rows.size());
    color_starts_ = std::move(plan.color_starts);
    // A GPU takes a microsecond or two to reach host memory, so it reports about every half millisecond.
    if (target.tuning.publish_progress) {
      publish_every_ = target.gpu ? std::clamp<std::int64_t>(32'000'000 / model.report.tets, 1, 256) : 1;
    }
  }

  std::int64_t step(std::int64_t count, StepSource& source) override {
    const TraceRange range("steps");
    copy_velocities(uploaded_.velocity_before, problem_.nodes.velocity);
    std::int64_t done = 0;
    while (done < count) {
      const StepBatch<Real> batch = executor_->begin_batch();
      if (source.cancelled()) break;
      // The device is idle while the host fills the first batch.
      const std::int64_t wanted = done == 0 && count > 2 * first_batch ? first_batch : count - done;
      const auto rows = batch.rows.first(std::min<std::size_t>(batch_limit_, wanted));
      Vec4<Real>* boundary_values = batch.boundary_values;
      for (StepRow<Real>& row : rows) {
        const StepSpec spec = source.next_step();
        ++started_;
        const bool backs_up =
            spec.times.history.ahead > 0 && uploaded_.history_bytes > 0 && !std::exchange(has_backup_, true);
        row = row_of<Real>(spec.times, controls_.gravity(spec.factors), started_ % publish_every_ == 0 ? started_ : 0,
                           backs_up);
        controls_.fill_boundary_values(spec.factors, boundary_values, spec.before);
        boundary_values += boundary_values_.size();
      }
      executor_->launch_batch(count_of(rows), std::exchange(has_pressures_, false));
      done += count_of(rows);
    }
    return done;
  }

  void find_forces(double lag) override { run_force_pass({nullptr, nullptr, static_cast<Real>(lag)}); }

  void find_taut_forces() override {
    update_peak_values();
    run_force_pass({.row = nullptr, .boundary_values = nullptr, .lag = 0, .taut = true});
  }

  void start_visit(const NodeTask& task) override {
    has_pressures_ = false;
    executor_->start_visit(task);
  }

  void start_sums(const NodeTask& task) override {
    has_pressures_ = false;
    executor_->start_sums(task);
  }

  Reduction finish_sums() override { return model_.part.merged(executor_->finish_sums(), merge); }

  Reduction visit_with_forces(NodeTask task, std::span<const double> factors, double history_lag) override {
    if (problem_.nodes.loads != nullptr || model_.conditions.has_stages || model_.materials.is_active()) {
      controls_.fill_boundary_values(factors, boundary_values_.data());
      executor_->copy(problem_.nodes.present_values, boundary_values_.data(),
                      boundary_values_.size() * sizeof(Vec4<Real>));
    }
    do {
      run_force_pass({nullptr, problem_.nodes.present_values, static_cast<Real>(history_lag)});
    } while (has_lost_contacts());
    if (task.job == NodeJob::read_balance) save_fields();
    task.gravity = controls_.gravity(factors);
    Reduction found = visit_nodes(task);
    if (task.job != NodeJob::read_balance) return found;
    if (contact_ != nullptr) contact_->add_balance(task.gravity, found);
    const double inner_force = controls_.inner_norm(&Control::inner_force, factors);
    found.load_squares += inner_force * inner_force;
    found.gross_load += inner_force;
    return found;
  }

  Reduction check_stability(CheckFor purpose, const NodeTask& task) override {
    const TraceRange range("stability check");
    update_peak_values();
    executor_->check_stability(purpose);
    Reduction found = visit_nodes(task);
    if (contact_ != nullptr) contact_->add_travel(found);
    has_pressures_ = model_.is_explicit_dynamics();
    return found;
  }

  Vec3<double> save_motion() override {
    save_fields();
    if (model_.keeps_balance()) return sum_over_nodes({.job = NodeJob::save_motion}).work;
    executor_->start_visit({.job = NodeJob::save_motion});
    return {};
  }

  void restore_motion() override {
    restore_fields(ContactJob::restore);
    visit_nodes({.job = NodeJob::restore_motion});
  }

  void restore_at_rest() override {
    restore_fields(ContactJob::restore_at_rest);
    visit_nodes({.job = NodeJob::restore_at_rest});
  }

  bool has_lost_contacts() override { return contact_ != nullptr && model_.part.any(contact_->make_room()); }

  void take_back_iterations() override {
    restore_fields(ContactJob::restore);
    visit_nodes({.job = NodeJob::restore_at_rest});
    copy_velocities(problem_.nodes.velocity, uploaded_.velocity_before);
  }

  void update_constraints() override {
    if (!uploaded_.constraints) return;
    const std::vector<NodeConstraint<Real>>& constraints = uploaded_.constraints->at(controls_.released_by());
    executor_->copy(problem_.nodes.constraints, constraints.data(), std::span(constraints).size_bytes());
  }

  void count_work_everywhere() override {
    if (std::exchange(all_count_work_, true)) return;
    fetch(Field::half_step_velocity, staging_);
    const std::span staged = staging_.values<Real>();
    for (Vec4<Real>& velocity : staged) velocity.w = -std::abs(velocity.w);
    executor_->copy(problem_.nodes.velocity, staged.data(), staged.size_bytes());
  }

  void read_from(std::size_t first_node, Field field, std::span<Vector> out) override {
    fetch(field, staging_);
    staging_.unpack(out, first_node);
  }

  FieldCopy make_field_copy() override { return {executor_->allocate_on_host(problem_.nodes.capacity), order_}; }

  void fetch(Field field, FieldCopy& copy) override {
    const std::span values = copy.values<Real>();
    executor_->copy(values.data(), memory_of(field), values.size_bytes());
  }

  const void* export_field(Field field, NodalField purpose) override {
    std::shared_ptr<std::byte[]>& memory = exports_.at(static_cast<int>(purpose));
    if (!memory) {
      const std::vector<Vec3<Real>> zeros(model_.mesh.nodes.size());
      memory = executor_->allocate_apart(std::span(zeros).size_bytes(), "this simulation");
      executor_->copy(memory.get(), zeros.data(), std::span(zeros).size_bytes());
    }
    auto* const out = reinterpret_cast<Vec3<Real>*>(memory.get());
    if (export_pairs_ == nullptr) {
      Arena arena;
      arena.add(export_pairs_, pairs_for_export());
      std::vector<Vec3<Real>> initial;
      initial.reserve(model_.prestress.displacements.size());
      for (const Vector& u : model_.prestress.displacements) initial.push_back(narrowed<Real>(vec_of(u)));
      arena.add(initial_displacements_, std::move(initial));
      arena.place(*executor_);
    }
    // A force belongs to just one of the nodes that were joined.
    const int count = simulated_nodes() + (purpose == NodalField::internal_force ? 0 : count_of(model_.merged_nodes));
    executor_->run(ExportKernel<Real>{count, memory_of(field), export_pairs_, out,
                                      purpose == NodalField::displacement ? initial_displacements_ : nullptr});
    executor_->wait();
    return out;
  }

  Exports& exports() override { return exports_; }

  void write(Field field, std::span<const Vector> values) override {
    has_pressures_ = false;
    fetch(field, staging_);  // for the fourth components
    const std::span staged = staging_.values<Real>();
    for (int node = 0; node < problem_.nodes.count; ++node) {
      const int own = (*order_)[node];
      const Vector value = values.empty() ? Vector{} : values[own < count_of(values) ? own : cut_mesh_->original(own)];
      staged[node] = with_w(narrowed<Real>(vec_of(value)), staged[node].w);
    }
    executor_->copy(memory_of(field), staged.data(), staged.size_bytes());
  }

  void read_samples(std::span<NodeSample<double>> out) override {
    const std::span used = std::span(samples_).first(problem_.nodes.watched_count);
    if (used.empty()) return;
    executor_->copy(used.data(), problem_.nodes.samples, used.size_bytes());
    std::ranges::transform(used, out.begin(), [](const NodeSample<Real>& sample) {
      return NodeSample<double>{widened(sample.displacement), widened(sample.imbalance)};
    });
  }

  void read_actuators(std::span<ActuatorReading> out) override {
    if (!out.empty()) executor_->copy(out.data(), uploaded_.stages.actuators().fields.readings, out.size_bytes());
    if (cuts_) cuts_->complete(out);
  }

  std::vector<double> read_state(const std::string& name) override {
    return DeviceContact::has_field(name) ? contact_->read(name) : uploaded_.fields.read(name);
  }
  void write_state(const std::string& name, std::span<const double> values) override {
    has_pressures_ = false;
    DeviceContact::has_field(name) ? contact_->write(name, values) : uploaded_.fields.write(name, values);
  }

  DeviceContact* contact() override { return contact_; }

  CutsOnDevice* cuts_on_device() override { return cuts_ ? &*cuts_ : nullptr; }
  void send_cuts() override {
    if (!cuts_) return;
    has_pressures_ = false;
    cuts_->send();
  }
  [[nodiscard]] const CutMesh* cut_mesh() const override { return cut_mesh_; }
  void rebuild_cuts() override {
    if (!cuts_) return;
    has_pressures_ = false;
    cuts_->rebuild();
    if (std::exchange(all_count_work_, model_.all_nodes_count_work())) count_work_everywhere();
  }

  EngineInDouble in_double() override {
    if constexpr (std::same_as<Real, double>) return {*executor_, problem_.nodes, *order_};
    throw Error("a defect in tetfem: the implicit solver was given an engine in float");
  }

  ActuatorFields<double> actuators_in_double() override {
    if constexpr (std::same_as<Real, double>) return uploaded_.stages.actuators().fields;
    return {};
  }
  void count_step() override { known_finished_ = ++started_; }

  std::int64_t inversions() override {
    unsigned long long count = 0;
    executor_->copy(&count, problem_.nodes.inversions, sizeof count);
    return static_cast<std::int64_t>(model_.part.sum(count));
  }

  void set_inversions(std::int64_t count) override {
    if (!model_.part.leads()) count = 0;
    executor_->copy(problem_.nodes.inversions, &count, sizeof count);
  }

  [[nodiscard]] double roundoff() const override { return unit_roundoff<Real>; }
  [[nodiscard]] std::int64_t steps_started() const override { return started_; }
  [[nodiscard]] std::int64_t steps_finished() const override {
    return std::max(executor_->published_steps(), known_finished_.load());
  }
  [[nodiscard]] const LayoutFacts& facts() const override { return facts_; }
  [[nodiscard]] std::string device_name() const override { return executor_->name(); }

  Reduction visit_nodes(const NodeTask& task) override {
    has_pressures_ = false;
    return sum_over_nodes(task);
  }

 private:
  void run_force_pass(const StepInputs<Real>& inputs) {
    has_pressures_ = false;
    executor_->find_forces(inputs);
  }

  void update_peak_values() {
    if (controls_.fill_peak_values(peak_values_.data()))
      executor_->copy(problem_.nodes.peak_values, peak_values_.data(), std::span(peak_values_).size_bytes());
  }

  Reduction sum_over_nodes(const NodeTask& task) {
    const Reduction reduction = model_.part.merged(executor_->visit_nodes(task), merge);
    known_finished_ = started_;
    return reduction;
  }

  void save_fields() {
    has_backup_ = false;
    uploaded_.fields.save();
    if (contact_ != nullptr) contact_->run({ContactJob::save});
  }

  void restore_fields(ContactJob job) {
    uploaded_.fields.restore();
    if (has_backup_)
      executor_->start_copy(problem_.materials.history, problem_.materials.saved_history, uploaded_.history_bytes);
    if (has_backup_ && cuts_) cuts_->restore_histories();
    if (contact_ != nullptr) contact_->run({job});
  }

  void copy_velocities(Vec4<Real>* to, const Vec4<Real>* from) {
    if (uploaded_.velocity_before != nullptr)
      executor_->start_copy(to, from, problem_.nodes.count * sizeof(Vec4<Real>));
  }

  // Without copies.
  [[nodiscard]] int simulated_nodes() const {
    return count_of(*order_) - model_.node_capacity() + count_of(model_.mesh.nodes);
  }

  [[nodiscard]] std::vector<std::int32_t> pairs_for_export() const {
    std::vector<std::int32_t> pairs;
    std::vector<std::int32_t> number(model_.mesh.nodes.size());
    for (int node = 0; node < simulated_nodes(); ++node) {
      pairs.insert(pairs.end(), {node, (*order_)[node]});
      number[(*order_)[node]] = node;
    }
    for (const auto& [node, kept] : model_.merged_nodes) pairs.insert(pairs.end(), {number[kept], node});
    return pairs;
  }

  [[nodiscard]] Vec4<Real>* memory_of(Field field) const {
    if (field == Field::displacement) return problem_.nodes.displacement;
    return field == Field::half_step_velocity ? problem_.nodes.velocity : problem_.nodes.scratch;
  }

  const ModelData& model_;
  const CutMesh* cut_mesh_;
  const Controls& controls_;
  std::unique_ptr<Executor<Real>> executor_;
  NodeOrder order_;
  Uploaded<Real> uploaded_;
  const Problem<Real>& problem_;
  DeviceContact* contact_ = uploaded_.contact ? &*uploaded_.contact : nullptr;
  std::optional<DeviceCuts<Real>> cuts_;
  std::vector<Vec4<Real>> boundary_values_;
  std::vector<Vec4<Real>> peak_values_;
  std::vector<NodeSample<Real>> samples_;
  FieldCopy staging_;
  LayoutFacts facts_;
  std::vector<std::int32_t> color_starts_;      // `problem_` points into it
  const std::int32_t* export_pairs_ = nullptr;  // this and the next are null until they are needed
  Exports exports_;
  const Vec3<Real>* initial_displacements_ = nullptr;  // that a prestress takes off an export
  std::size_t batch_limit_ = 0;                        // the same on all ranks, since they may stop between batches
  bool all_count_work_ = model_.all_nodes_count_work();
  bool has_pressures_ = false;  // a stability check has left those that the next step needs
  bool has_backup_ = false;     // of the histories. Until then they are still those of the saved state
  std::int64_t publish_every_ = INT64_MAX;
  std::int64_t started_ = 0;
  std::atomic<std::int64_t> known_finished_ = 0;
};

}  // namespace

template <class Real>
std::unique_ptr<Executor<Real>> make_executor(const Target& target, const Plan& plan) {
  if (target.gpu) {
    return make_cuda_executor<Real>(
        *target.gpu, {plan.resident, target.tuning.texture_width_limit, target.options.stream, plan.helpers});
  }
  return make_cpu_executor<Real>(target.options.threads,
                                 target.tuning.instruction_set.value_or(best_instruction_set()));
}

template std::unique_ptr<Executor<float>> make_executor(const Target&, const Plan&);
template std::unique_ptr<Executor<double>> make_executor(const Target&, const Plan&);

std::unique_ptr<Engine> make_engine(const ModelData& model, const Controls& controls, const Target& target,
                                    Cuts* cuts) {
  const TeamSize team(target.options.threads);
  if (target.options.precision == Precision::float32) {
    return std::make_unique<TypedEngine<float>>(model, controls, target, make_plan(model, target), cuts);
  }
  return std::make_unique<TypedEngine<double>>(model, controls, target, make_plan(model, target), cuts);
}

}  // namespace tetfem::detail
