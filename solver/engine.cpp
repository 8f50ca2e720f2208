#include "solver/engine.hpp"

#include <algorithm>
#include <atomic>

#include "gpu/trace.hpp"
#include "kernels/cpu/cpu_executor.hpp"
#include "kernels/cuda/cuda_executor.hpp"
#include "mesh/parallel.hpp"
#include "solver/tools.hpp"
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

// Float cannot take a very small share off a velocity. Such damping comes in doses, every so many steps.
template <class Real>
double dosed_damping(const StepSpec& spec) {
  constexpr double dose = 0x1p-14;
  if (sizeof(Real) > 4 || spec.damping == 0 || spec.damping * spec.dt >= dose) return spec.damping;
  const auto doses_by = [&](double time) { return std::round(spec.damping * time / dose); };
  const double span = (spec.last_dt + spec.dt) / 2;
  return dose * (doses_by(spec.time - spec.dt / 2) - doses_by(spec.time - spec.dt / 2 - span)) / span;
}

// Velocities move from half a step before the present to half a step after it, with damping taken at the present.
template <class Real>
StepRow<Real> row_of(const StepSpec& spec, const Vec& gravity, std::int64_t publish) {
  const double behind = spec.last_dt / 2;
  const double ahead = spec.dt / 2;
  const double damping = dosed_damping<Real>(spec);
  const double divisor = 1 + damping * ahead;
  return {.dt = static_cast<Real>(spec.dt),
          .keep = static_cast<Real>((1 - damping * behind) / divisor),
          .push = static_cast<Real>((behind + ahead) / divisor),
          .gravity = narrowed<Real>(gravity),
          .publish = publish,
          .behind = static_cast<Real>(behind),
          .damping = static_cast<Real>(damping)};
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
        drives_(Controls::drive_count(model)),
        samples_(model.watched.size()) {
    executor_->bind(problem_, uploaded_.surface, plan.tiling.tiles, count_of(drives_));
    facts_ = {.device_bytes = uploaded_.bytes,
              .colors = problem_.topology.color_count,
              .tiles = count_of(plan.tiling.tiles),
              .fans = problem_.topology.fan_count,
              .shared_nodes = problem_.nodes.count - problem_.topology.first_shared_node,
              .resident = plan.resident};
    original_node_ = std::move(plan.original_node);
    color_starts_ = std::move(plan.color_starts);
    staging_.resize(original_node_.size());
    grasps_.resize(model.setup.tools.empty() ? 0 : staging_.size());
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
      Vec4<Real>* drives = batch.drives;
      for (StepRow<Real>& row : rows) {
        const StepSpec spec = source.next_step();
        ++started_;
        row = row_of<Real>(spec, controls_.gravity(spec.factors), started_ % publish_every_ == 0 ? started_ : 0);
        controls_.fill_drives(spec.factors, drives);
        drives += drives_.size();
      }
      executor_->launch_batch(count_of(rows));
      done += count_of(rows);
    }
    return done;
  }

  void find_forces(double lag) override { executor_->find_forces({nullptr, nullptr, static_cast<Real>(lag)}); }

  Tally visit_with_forces(NodeTask task, std::span<const double> factors) override {
    if (problem_.nodes.present_drives != nullptr) {
      controls_.fill_drives(factors, drives_.data());
      executor_->copy(problem_.nodes.present_drives, drives_.data(), drives_.size() * sizeof(Vec4<Real>));
    }
    executor_->find_forces({nullptr, problem_.nodes.present_drives, static_cast<Real>(task.lag)});
    if (task.job == NodeJob::read_balance) save_memories();
    task.gravity = controls_.gravity(factors);
    return visit_nodes(task);
  }

  Tally survey(const NodeTask& task) override {
    const TraceRange range("survey");
    executor_->survey();
    return visit_nodes(task);
  }

  Vec3<double> save_motion() override {
    save_memories();
    return visit_nodes({.job = NodeJob::save_motion}).work;
  }

  void restore_motion() override {
    restore_memories();
    visit_nodes({.job = NodeJob::restore_motion});
  }

  void restore_at_rest() override {
    restore_memories();
    visit_nodes({.job = NodeJob::restore_at_rest});
  }

  void read(Field field, std::span<Vector> out) override {
    executor_->copy(staging_.data(), memory_of(field), staging_.size() * sizeof(Vec4<Real>));
    if (out.size() > staging_.size()) std::ranges::fill(out, Vector{});
    for (int node = 0; node < count_of(staging_); ++node) {
      out[original_node_[node]] = {staging_[node].x, staging_[node].y, staging_[node].z};
    }
  }

  void write(Field field, std::span<const Vector> values) override {
    const std::size_t bytes = staging_.size() * sizeof(Vec4<Real>);
    executor_->copy(staging_.data(), memory_of(field), bytes);  // for the fourth components
    for (int node = 0; node < count_of(staging_); ++node) {
      const Vector value = values.empty() ? Vector{} : values[original_node_[node]];
      staging_[node] = with_w(narrowed<Real>(vec_of(value)), staging_[node].w);
    }
    executor_->copy(memory_of(field), staging_.data(), bytes);
  }

  void read_samples(std::span<NodeSample<double>> out) override {
    if (out.empty()) return;
    executor_->copy(samples_.data(), problem_.nodes.samples, samples_.size() * sizeof(NodeSample<Real>));
    std::ranges::transform(samples_, out.begin(), [](const NodeSample<Real>& sample) {
      return NodeSample<double>{widened(sample.displacement), widened(sample.imbalance)};
    });
  }

  PronyHistory read_history() override {
    std::vector<Real> fields(uploaded_.history_size);
    copy_history(fields.data(), problem_.materials.history);
    const std::vector<double> zeros(model_.materials.history_size());
    PronyHistory history{zeros, zeros};
    match_history(history, fields, [](double& wide, Real narrow) { wide = narrow; });
    return history;
  }

  void write_history(const PronyHistory& history) override {
    std::vector<Real> fields(uploaded_.history_size);
    if (!history.values.empty()) {
      match_history(history, fields, [](double wide, Real& narrow) { narrow = static_cast<Real>(wide); });
    }
    copy_history(problem_.materials.history, fields.data());
  }

  ContactMemory read_contacts() override {
    std::vector<Real> touches(touch_count() * sizeof(Touch<Real>) / sizeof(Real));
    copy_touches(touches.data(), uploaded_.surface.contact.touches);
    ContactMemory memory{{touches.begin(), touches.end()},
                         std::vector<double>(grasps_.empty() ? 0 : 4 * model_.masses.size())};
    for (int node = 0; node < count_of(grasps_); ++node) {
      const auto [x, y, z, w] = grasps_[node];
      std::ranges::copy(std::array{x, y, z, w}, &memory.grasps[std::size_t{4} * original_node_[node]]);
    }
    return memory;
  }

  void write_contacts(const ContactMemory& memory) override {
    std::vector<Real> touches(memory.touches.begin(), memory.touches.end());
    touches.resize(touch_count() * sizeof(Touch<Real>) / sizeof(Real));
    copy_touches(uploaded_.surface.contact.touches, touches.data());
    for (int node = 0; node < count_of(grasps_); ++node) {
      const auto number = [&](int i) {
        return static_cast<Real>(memory.grasps.empty() ? 0 : memory.grasps[std::size_t{4} * original_node_[node] + i]);
      };
      grasps_[node] = {number(0), number(1), number(2), number(3)};
    }
    send_grasps();
  }

  void read_wrenches(std::span<Wrench> out) override {
    if (out.empty()) return;
    const double* sums = executor_->sum_wrenches().data();
    for (Wrench& wrench : out) {
      std::copy_n(sums, 3, wrench.force.begin());
      std::copy_n(sums + 3, 3, wrench.torque.begin());
      sums += wrench_size;
    }
  }

  int grasp(int tool, const ToolFrame& frame, double reach) override {
    executor_->copy(staging_.data(), problem_.nodes.displacement, staging_.size() * sizeof(Vec4<Real>));
    const ToolBody<double> body = tool_data<double>(model_, tool).body;
    const auto mark = static_cast<Real>(tool + 1);
    for (int node = 0; node < count_of(grasps_); ++node) {
      const int original = original_node_[node];
      if (grasps_[node].w != 0 || model_.contact.stiffnesses[original] == 0) continue;
      const Vec position = vec_of(model_.mesh.nodes[original]) + widened(staging_[node]);
      const Vec on_tool = transposed(frame.rotation) * (position - frame.position);
      if (distance_to(body, on_tool).value <= reach) grasps_[node] = with_w(narrowed<Real>(on_tool), mark);
    }
    send_grasps();
    return static_cast<int>(std::ranges::count(grasps_, mark, &Vec4<Real>::w));
  }

  void release(int tool) override {
    for (Vec4<Real>& grasp : grasps_) {
      if (grasp.w == static_cast<Real>(tool + 1)) grasp = {};
    }
    send_grasps();
  }

  std::int64_t inversions() override {
    unsigned long long count = 0;
    executor_->copy(&count, problem_.nodes.inversions, sizeof count);
    return static_cast<std::int64_t>(count);
  }

  void set_inversions(std::int64_t count) override { executor_->copy(problem_.nodes.inversions, &count, sizeof count); }

  [[nodiscard]] double roundoff() const override { return unit_roundoff<Real>; }
  [[nodiscard]] std::int64_t steps_started() const override { return started_; }
  [[nodiscard]] std::int64_t steps_finished() const override {
    return std::max(executor_->published_steps(), known_finished_.load());
  }
  [[nodiscard]] const LayoutFacts& facts() const override { return facts_; }
  [[nodiscard]] std::string device_name() const override { return executor_->name(); }

 private:
  Tally visit_nodes(const NodeTask& task) {
    const Tally tally = executor_->visit_nodes(task);
    known_finished_ = started_;
    return tally;
  }

  // What the elements and the contacts remember goes with the saved state.
  void save_memories() {
    copy_history(uploaded_.saved_history, problem_.materials.history);
    copy_touches(uploaded_.saved_touches, uploaded_.surface.contact.touches);
  }

  void restore_memories() {
    copy_history(problem_.materials.history, uploaded_.saved_history);
    copy_touches(uploaded_.surface.contact.touches, uploaded_.saved_touches);
  }

  [[nodiscard]] std::size_t touch_count() const { return model_.setup.tools.size() * model_.contact.faces.size(); }

  void copy_touches(void* to, const void* from) {
    if (touch_count() > 0) executor_->copy(to, from, touch_count() * sizeof(Touch<Real>));
  }

  void send_grasps() {
    if (!grasps_.empty()) executor_->copy(uploaded_.grasps, grasps_.data(), grasps_.size() * sizeof(Vec4<Real>));
  }

  void copy_history(Real* to, const Real* from) {
    if (uploaded_.history_size > 0) executor_->copy(to, from, uploaded_.history_size * sizeof(Real));
  }

  // Calls `visit` with each number of `history`, and its twin in the kernels' `fields`.
  void match_history(auto& history, std::vector<Real>& fields, auto visit) const {
    const std::vector<std::int32_t>& tet_at = uploaded_.order.tet_at;
    for (int field = 0; field < model_.materials.history_terms * history_fields<Real>; ++field) {
      auto& numbers = field % history_fields<Real> < 6 ? history.values : history.dropped;
      const std::size_t first = (field / history_fields<Real> * 6 + field % 6) * model_.mesh.tets.size();
      for (std::size_t at = 0; at < tet_at.size(); ++at) {
        if (tet_at[at] >= 0) visit(numbers[first + tet_at[at]], fields[field * tet_at.size() + at]);
      }
    }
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
  std::vector<Vec4<Real>> drives_;
  std::vector<NodeSample<Real>> samples_;
  LayoutFacts facts_;
  std::vector<std::int32_t> original_node_;
  std::vector<std::int32_t> color_starts_;  // `problem_` points into it
  std::vector<Vec4<Real>> staging_;
  std::vector<Vec4<Real>> grasps_;  // the device has a copy, which it only reads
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
