#include "solver/engine/engine.hpp"

#include <algorithm>
#include <atomic>

#include "gpu/trace.hpp"
#include "kernels/cpu/cpu_executor.hpp"
#include "kernels/cuda/cuda_executor.hpp"
#include "mesh/parallel.hpp"
#include "solver/layout/arena.hpp"
#include "solver/layout/upload.hpp"

namespace tetfem::detail {
namespace {

template <class Real>
std::unique_ptr<Executor<Real>> make_executor(const Target& target, const Plan& plan) {
  if (target.gpu) {
    return make_cuda_executor<Real>(*target.gpu,
                                    {plan.resident, target.tuning.texture_width_limit, target.options.stream});
  }
  return make_cpu_executor<Real>(target.options.threads,
                                 target.tuning.instruction_set.value_or(best_instruction_set()));
}

template <class Real>
class TypedEngine final : public Engine {
 public:
  TypedEngine(const ModelData& model, const Controls& controls, const Target& target, Plan plan)
      : model_(model),
        controls_(controls),
        executor_(make_executor<Real>(target, plan)),
        uploaded_(upload(model, target.options, plan, *executor_)),
        problem_(uploaded_.problem),
        boundary_values_(Controls::boundary_value_count(model)),
        samples_(model.watched.size()),
        order_(std::make_shared<const std::vector<std::int32_t>>(std::move(plan.original_node))),
        history_variables_(make_history_variables(model, *executor_, uploaded_, order_)),
        staging_(make_field_copy()) {
    executor_->bind(problem_, uploaded_.surface, uploaded_.halo, plan.tiling.tiles, count_of(boundary_values_));
    facts_ = {.device_bytes = uploaded_.bytes,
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
    std::int64_t done = 0;
    while (done < count) {
      const StepBatch<Real> batch = executor_->begin_batch();
      if (source.cancelled()) break;
      const auto rows = batch.rows.first(std::min<std::size_t>(batch_limit_, count - done));
      Vec4<Real>* boundary_values = batch.boundary_values;
      for (StepRow<Real>& row : rows) {
        const StepSpec spec = source.next_step();
        ++started_;
        row = row_of<Real>(spec, controls_.gravity(spec.factors), started_ % publish_every_ == 0 ? started_ : 0);
        controls_.fill_boundary_values(spec.factors, boundary_values);
        boundary_values += boundary_values_.size();
      }
      executor_->launch_batch(count_of(rows));
      done += count_of(rows);
    }
    return done;
  }

  void find_forces(double lag) override { executor_->find_forces({nullptr, nullptr, static_cast<Real>(lag)}); }

  Reduction visit_with_forces(NodeTask task, std::span<const double> factors) override {
    if (problem_.nodes.present_values != nullptr) {
      controls_.fill_boundary_values(factors, boundary_values_.data());
      executor_->copy(problem_.nodes.present_values, boundary_values_.data(),
                      boundary_values_.size() * sizeof(Vec4<Real>));
    }
    executor_->find_forces({nullptr, problem_.nodes.present_values, static_cast<Real>(task.lag)});
    if (task.job == NodeJob::read_balance) history_variables_->save();
    task.gravity = controls_.gravity(factors);
    return visit_nodes(task);
  }

  Reduction check_stability(CheckFor purpose, const NodeTask& task) override {
    const TraceRange range("stability check");
    executor_->check_stability(purpose);
    return visit_nodes(task);
  }

  Vec3<double> save_motion() override {
    history_variables_->save();
    if (model_.keeps_balance()) return visit_nodes({.job = NodeJob::save_motion}).work;
    executor_->start_visit({.job = NodeJob::save_motion});
    return {};
  }

  void restore_motion() override {
    history_variables_->restore();
    visit_nodes({.job = NodeJob::restore_motion});
  }

  void restore_at_rest() override {
    history_variables_->restore();
    visit_nodes({.job = NodeJob::restore_at_rest});
  }

  void read(Field field, std::span<Vector> out) override {
    fetch(field, staging_);
    staging_.unpack(out);
  }

  FieldCopy make_field_copy() override { return {executor_->allocate_on_host(problem_.nodes.count), order_}; }

  void fetch(Field field, FieldCopy& copy) override {
    const std::span values = copy.values<Real>();
    executor_->copy(values.data(), memory_of(field), values.size_bytes());
  }

  const void* export_field(Field field, NodalField purpose) override {
    Vec3<Real>*& out = exports_.at(static_cast<int>(purpose));
    if (out == nullptr) {
      Arena arena;
      if (order_on_device_ == nullptr) arena.add(order_on_device_, *order_);
      arena.add_zeros(out, model_.mesh.nodes.size());
      arena.place(*executor_);
    }
    executor_->run(ExportKernel<Real>{problem_.nodes.count, memory_of(field), order_on_device_, out});
    executor_->wait();
    return out;
  }

  void write(Field field, std::span<const Vector> values) override {
    fetch(field, staging_);  // for the fourth components
    const std::span staged = staging_.values<Real>();
    for (int node = 0; node < count_of(staged); ++node) {
      const Vector value = values.empty() ? Vector{} : values[(*order_)[node]];
      staged[node] = with_w(narrowed<Real>(vec_of(value)), staged[node].w);
    }
    executor_->copy(memory_of(field), staged.data(), staged.size_bytes());
  }

  void read_samples(std::span<NodeSample<double>> out) override {
    if (out.empty()) return;
    executor_->copy(samples_.data(), problem_.nodes.samples, samples_.size() * sizeof(NodeSample<Real>));
    std::ranges::transform(samples_, out.begin(), [](const NodeSample<Real>& sample) {
      return NodeSample<double>{widened(sample.displacement), widened(sample.imbalance)};
    });
  }

  HistoryVariables& history_variables() override { return *history_variables_; }

  void read_wrenches(std::span<Wrench> out) override {
    if (out.empty()) return;
    const double* sums = executor_->sum_wrenches().data();
    for (Wrench& wrench : out) {
      std::copy_n(sums, 3, wrench.force.begin());
      std::copy_n(sums + 3, 3, wrench.torque.begin());
      sums += wrench_size;
    }
  }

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

 private:
  Reduction visit_nodes(const NodeTask& task) {
    const Reduction reduction = model_.part.merged(executor_->visit_nodes(task), merge);
    known_finished_ = started_;
    return reduction;
  }

  [[nodiscard]] Vec4<Real>* memory_of(Field field) const {
    if (field == Field::displacement) return problem_.nodes.displacement;
    return field == Field::half_step_velocity ? problem_.nodes.velocity : problem_.nodes.scratch;
  }

  const ModelData& model_;
  const Controls& controls_;
  std::unique_ptr<Executor<Real>> executor_;
  Uploaded<Real> uploaded_;
  const Problem<Real>& problem_;
  std::vector<Vec4<Real>> boundary_values_;
  std::vector<NodeSample<Real>> samples_;
  NodeOrder order_;
  std::unique_ptr<HistoryVariables> history_variables_;
  FieldCopy staging_;
  LayoutFacts facts_;
  std::vector<std::int32_t> color_starts_;         // `problem_` points into it
  const std::int32_t* order_on_device_ = nullptr;  // this and the next are null until they are needed
  std::array<Vec3<Real>*, 3> exports_{};           // per `NodalField`
  std::size_t batch_limit_ = 0;                    // the same on all ranks, since they may stop between batches
  std::int64_t publish_every_ = INT64_MAX;
  std::int64_t started_ = 0;
  std::atomic<std::int64_t> known_finished_ = 0;
};

}  // namespace

std::unique_ptr<Engine> make_engine(const ModelData& model, const Controls& controls, const Target& target) {
  const TeamSize team(target.options.threads);
  if (target.options.precision == Precision::float32) {
    return std::make_unique<TypedEngine<float>>(model, controls, target, make_plan(model, target));
  }
  return std::make_unique<TypedEngine<double>>(model, controls, target, make_plan(model, target));
}

}  // namespace tetfem::detail
