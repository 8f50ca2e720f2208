#include "solver/engine.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>

#include "gpu/trace.hpp"
#include "kernels/cpu/cpu_executor.hpp"
#include "kernels/cuda/cuda_executor.hpp"
#include "solver/upload.hpp"

namespace tetfem::detail {
namespace {

template <class Real>
std::unique_ptr<Executor<Real>> make_executor(const Target& target, const Plan& plan) {
  if constexpr (built_with_cuda) {
    if (target.gpu) return make_cuda_executor<Real>(*target.gpu, {plan.resident, target.tuning.texture_width_limit});
  }
  return make_cpu_executor<Real>(target.options.threads,
                                 target.tuning.instruction_set.value_or(best_instruction_set()));
}

template <class Real>
Vec3<Real> scaled(double factor, const Vector& v) {
  return {static_cast<Real>(factor * v[0]), static_cast<Real>(factor * v[1]), static_cast<Real>(factor * v[2])};
}

template <class Real>
class TypedEngine final : public Engine {
 public:
  TypedEngine(const ModelData& model, const Target& target, Plan plan)
      : gravity_(model.setup.gravity), executor_(make_executor<Real>(target, plan)) {
    const TraceRange range("upload");
    const auto [problem, bytes] = upload(model, target.options, plan, *executor_);
    problem_ = problem;
    executor_->bind(problem_, plan.tiling.tiles, count_of(model.setup.supports));
    facts_ = {.device_bytes = bytes,
              .colors = problem_.topology.color_count,
              .tiles = count_of(plan.tiling.tiles),
              .fans = problem_.topology.fan_count,
              .shared_nodes = problem_.nodes.count - problem_.topology.first_shared_node,
              .resident = plan.resident};
    original_node_ = std::move(plan.original_node);
    color_starts_ = std::move(plan.color_starts);
    staging_.resize(original_node_.size());
    for (const Support& support : model.setup.supports) {
      const auto& to = support.displacement;
      motions_.push_back({to[0].value_or(0), to[1].value_or(0), to[2].value_or(0)});
    }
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
      const auto rows = batch.rows.first(std::min<std::size_t>(batch.rows.size(), count - done));
      Vec4<Real>* target = batch.targets;
      for (StepRow<Real>& row : rows) {
        const StepSpec spec = source.next_step();
        ++started_;
        row = {.dt = static_cast<Real>(spec.dt),
               .keep = static_cast<Real>(spec.keep),
               .push = static_cast<Real>(spec.push),
               .gravity = scaled<Real>(spec.load, gravity_),
               .publish = started_ % publish_every_ == 0 ? started_ : 0};
        for (const Vector& motion : motions_) *target++ = with_w(scaled<Real>(spec.motion, motion), Real(0));
      }
      executor_->launch_batch(count_of(rows));
      done += count_of(rows);
    }
    return done;
  }

  void find_forces() override { executor_->find_forces(); }

  Tally survey(const NodeTask& task) override {
    const TraceRange range("survey");
    executor_->survey();
    return visit_nodes(task);
  }

  Tally visit_nodes(const NodeTask& task) override {
    const Tally tally = executor_->visit_nodes(task);
    known_finished_ = started_;
    return tally;
  }

  void read(Field field, std::span<Vector> out) override {
    executor_->copy(staging_.data(), array_of(field), staging_.size() * sizeof(Vec4<Real>));
    if (out.size() > staging_.size()) std::ranges::fill(out, Vector{});
    for (int node = 0; node < count_of(staging_); ++node) {
      out[original_node_[node]] = {staging_[node].x, staging_[node].y, staging_[node].z};
    }
  }

  void write(Field field, std::span<const Vector> values) override {
    const std::size_t bytes = staging_.size() * sizeof(Vec4<Real>);
    executor_->copy(staging_.data(), array_of(field), bytes);  // for the fourth components
    for (int node = 0; node < count_of(staging_); ++node) {
      const Vector value = values.empty() ? Vector{} : values[original_node_[node]];
      staging_[node] = with_w(scaled<Real>(1, value), staging_[node].w);
    }
    executor_->copy(array_of(field), staging_.data(), bytes);
  }

  std::int64_t inversions() override {
    unsigned long long count = 0;
    executor_->copy(&count, problem_.nodes.inversions, sizeof count);
    return static_cast<std::int64_t>(count);
  }

  [[nodiscard]] std::int64_t steps_started() const override { return started_; }
  [[nodiscard]] std::int64_t steps_finished() const override {
    return std::max(executor_->published_steps(), known_finished_.load());
  }
  [[nodiscard]] const LayoutFacts& facts() const override { return facts_; }
  [[nodiscard]] std::string device_name() const override { return executor_->name(); }

 private:
  [[nodiscard]] Vec4<Real>* array_of(Field field) const {
    if (field == Field::displacement) return problem_.nodes.displacement;
    return field == Field::half_step_velocity ? problem_.nodes.velocity : problem_.nodes.scratch;
  }

  Vector gravity_;
  std::vector<Vector> motions_;  // per support
  std::unique_ptr<Executor<Real>> executor_;
  Problem<Real> problem_{};
  LayoutFacts facts_;
  std::vector<std::int32_t> original_node_;
  std::vector<std::int32_t> color_starts_;  // `problem_` points into it
  std::vector<Vec4<Real>> staging_;
  std::int64_t publish_every_ = INT64_MAX;
  std::int64_t started_ = 0;
  std::atomic<std::int64_t> known_finished_ = 0;
};

// Set-up uses OpenMP's default team, which is a setting of the calling thread.
class TeamSize {
 public:
  explicit TeamSize(int threads) { omp_set_num_threads(threads); }
  TeamSize(const TeamSize&) = delete;
  TeamSize& operator=(const TeamSize&) = delete;
  ~TeamSize() { omp_set_num_threads(previous_); }

 private:
  int previous_ = omp_get_max_threads();
};

}  // namespace

std::unique_ptr<Engine> make_engine(const ModelData& model, const Target& target) {
  const TeamSize team(target.options.threads);
  if (target.options.precision == Precision::float32) {
    return std::make_unique<TypedEngine<float>>(model, target, make_plan(model, target));
  }
  return std::make_unique<TypedEngine<double>>(model, target, make_plan(model, target));
}

}  // namespace tetfem::detail
