#include "kernels/cpu/cpu_executor.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <numeric>
#include <optional>
#include <vector>

#include "kernels/cpu/contact.hpp"
#include "kernels/cpu/cpu_interface.hpp"
#include "kernels/cpu/cutting.hpp"
#include "kernels/cpu/flush_subnormals.hpp"
#include "kernels/cpu/scenes.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

// Each job has a loop of its own, which keeps only its own sums in registers.
template <class Real, NodeJob job>
Reduction visit_range_for(NodeTask task, const NodeFields<Real> nodes, IndexRange range) {
  task.job = job;
  Reduction reduction{};
  for (int node = range.first; node < range.end; ++node) visit_node(task, nodes, node, reduction);
  return reduction;
}

template <class Real, int... jobs>
Reduction visit_range(const NodeTask& task, const NodeFields<Real>& nodes, IndexRange range,
                      std::integer_sequence<int, jobs...> /*all*/) {
  constexpr std::array loops{visit_range_for<Real, static_cast<NodeJob>(jobs)>...};
  return loops.at(static_cast<int>(task.job))(task, nodes, range);
}

template <class Real>
class CpuExecutor final : public Executor<Real> {
 public:
  CpuExecutor(int threads, InstructionSet instruction_set)
      : threads_(threads), instruction_set_(instruction_set), kernels_(kernels_for<Real>(instruction_set)) {}

  std::byte* take_memory(std::size_t bytes) override {
    Block poison{};
    poison.bytes.fill(std::byte{0xFF});  // not a number, so that a read before a write shows
    return memory_.emplace_back(bytes / array_alignment + 1, poison).front().bytes.data();
  }

  std::shared_ptr<Vec4<Real>[]> allocate_on_host(int count) override { return std::make_unique<Vec4<Real>[]>(count); }

  // Linux would grant more than it has, and end the process later.
  std::shared_ptr<std::byte[]> allocate_apart(std::size_t bytes, const char* purpose) override {
    const double installed = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
    if (static_cast<double>(bytes) > installed) {
      throw SystemError(fmt::format("{} needs {:.3g} GB of memory, but this machine has {:.3g} GB", purpose,
                                    1e-9 * static_cast<double>(bytes), 1e-9 * installed));
    }
    const std::shared_ptr<Block[]> blocks(new Block[bytes / array_alignment + 1]);
    return {blocks, blocks[0].bytes.data()};
  }

  std::unique_ptr<SceneRunner<Real>> make_scene_runner(const Problem<Real>& problem,
                                                       std::span<const Tile> /*tiles*/) override {
    return make_cpu_scene_runner(problem, kernels_, threads_);
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes > 0) std::memcpy(to, from, bytes);
  }

  void start_copy(void* to, const void* from, std::size_t bytes) override { copy(to, from, bytes); }

  void bind(const Problem<Real>& problem, const TermStages<Real>& stages, const Halo<Real>& halo,
            std::span<const Tile> host_tiles, int boundary_value_count) override {
    problem_ = problem;
    stages_ = stages;
    communicator_ = halo.communicator;
    if (halo.neighbour_count > 0) problem_.topology.interface = &interface_.emplace(problem_, halo);
    // A thread without enough work costs more at the barriers than it saves.
    const int units = problem.topology.unit_count;
    threads_ = std::clamp(host_tiles.empty() ? units / elements_per_thread : units, 1, threads_);
    // Batches of a few hundredths of a second, so that a cancelled run soon stops.
    rows_.resize(std::clamp(1'000'000 / problem.nodes.count, 1, 256));
    boundary_values_.resize(rows_.size() * boundary_value_count);
    table_ = {rows_.data(), boundary_values_.data(), boundary_value_count};
    scratch_stride_ = problem.topology.most_tile_nodes + 8;  // the spare node, and a cache line between threads
    local_nodes_.resize(scratch_stride_ * threads_);
    local_sums_.resize(scratch_stride_ * threads_);
    reductions_.resize((problem.nodes.capacity - 1) / nodes_per_reduction + 1);
  }

  StepBatch<Real> begin_batch() override { return {rows_, boundary_values_.data()}; }

  void launch_batch(int count, bool has_pressures) override {
    on_team([&](const TileScratch<Real>& scratch) {
      for (int i = 0; i < count; ++i) {
        step(inputs_of(table_, i, has_pressures), scratch);
        if (rows_[i].publish != 0 && place_in_team() == 0) published_.store(rows_[i].publish);
      }
    });
  }

  void find_forces(const StepInputs<Real>& inputs) override {
    on_team([&](const TileScratch<Real>& scratch) { step(inputs, scratch); });
  }

  void check_stability(CheckFor purpose) override {
    on_team([&](const TileScratch<Real>& scratch) {
      run_terms(inputs_for_bounds(problem_.nodes));
      run_pass({PassKind::pressures}, scratch);
      run_pass({PassKind::stability, {}, purpose}, scratch);
    });
  }

  Reduction visit_nodes(const NodeTask& task) override {
    const int groups = (problem_.nodes.count - 1) / nodes_per_reduction + 1;
    run_team(threads_, [&] {
      const auto [first_group, end_group] = own_share(0, groups);
      for (int group = first_group; group < end_group; ++group) {
        const IndexRange range{group * nodes_per_reduction,
                               std::min(problem_.nodes.count, (group + 1) * nodes_per_reduction)};
        reductions_[group] =
            visit_range(task, problem_.nodes, range, std::make_integer_sequence<int, node_job_count>{});
      }
    });
    return std::accumulate(reductions_.begin(), reductions_.begin() + groups, Reduction{},
                           [](const Reduction& a, const Reduction& b) { return merge(a, b); });
  }

  void start_visit(const NodeTask& task) override { visit_nodes(task); }
  void start_sums(const NodeTask& task) override { sums_ = visit_nodes(task); }
  Reduction finish_sums() override { return sums_; }

  void run(const ExportKernel<Real>& kernel) override {
    for (int index = 0; index < kernel.size(); ++index) kernel(index);
  }

  void run_algebra(const AlgebraKernel& kernel) override {
    if constexpr (std::same_as<Real, double>)
      std::visit([&](const auto& job) { run_team(threads_, [&] { run_on_team(job); }); }, kernel);
  }
  void sum_rows(const Rows<double>& rows, double* totals) override {
    run_team(threads_, [&] { StagesOnTeam{nullptr}.reduce(rows, totals); });
  }
  void wait() override {}

  void bind_contact(const ContactData& data, ContactExchange* exchange) override {
    contact_ = data;
    exchange_ = exchange;
  }
  void rebind_contact(const ContactData& data) override { contact_ = data; }
  void start_patches(const PatchStage& stage) override {
    for (int index = 0; index < stage.size(); ++index) stage(index);
  }
  void bind_cuts(const NodeFields<Real>& nodes, const CutPool<Real>& pool, const CutFaceStage<Real>& faces) override {
    problem_.nodes = nodes;
    pool_ = pool;
    cut_faces_ = faces;
  }
  void start_scan(const ScanStage<Real>& stage) override {
    run_team(threads_, [&] { run_scan_on_team(stage); });
  }
  void run_contact(const ContactRequest& request) override {
    if (contact_) run_contact_alone(*contact_, call_of<Real>(request, problem_.nodes, {}), exchange_);
  }
  const std::byte* contact_report() override {
    return contact_ ? reinterpret_cast<const std::byte*>(contact_->status) : nullptr;
  }

  [[nodiscard]] std::int64_t published_steps() const override { return published_.load(); }

  [[nodiscard]] std::string name() const override {
    constexpr std::array names{"128-bit SIMD", "AVX2", "AVX-512"};
    return fmt::format("{}, {} thread{}", names.at(static_cast<int>(instruction_set_)), threads_,
                       threads_ == 1 ? "" : "s");
  }

 private:
  static constexpr int elements_per_thread = 1024;
  static constexpr int nodes_per_reduction = 256;  // fixed, so that sums do not depend on the thread count

  struct alignas(array_alignment) Block {
    std::array<std::byte, array_alignment> bytes;
  };

  // These three are for every thread of the team.
  void run_terms(const StepInputs<Real>& inputs) const {
    run_stages(stages_, inputs, StagesOnTeam{communicator_});
    if (cut_faces_.count > 0 && inputs.boundary_values != nullptr) run_cut_faces_on_team(cut_faces_.at(inputs));
  }

  void run_pass(const PassTask<Real>& task, const TileScratch<Real>& scratch) const {
    if (pool_.piece_count > 0 && task.kind == PassKind::forces) kernels_.run_pool_pass(problem_, pool_, task);
    kernels_.run_pass(problem_, task, scratch);
    if (pool_.piece_count > 0 && task.kind != PassKind::forces) kernels_.run_pool_pass(problem_, pool_, task);
  }

  void step(const StepInputs<Real>& inputs, const TileScratch<Real>& scratch) const {
    run_terms(inputs);
    if (contact_ && inputs.row != nullptr)
      run_contact_on_team(*contact_, call_of({ContactJob::detect}, problem_.nodes, inputs), exchange_);
    if (inputs.use != ImplicitUse::given_pressures) run_pass({PassKind::pressures}, scratch);
    if (inputs.use != ImplicitUse::pressures_only) run_pass({PassKind::forces, inputs}, scratch);
    if (contact_ && inputs.boundary_values != nullptr)
      run_contact_on_team(*contact_, call_of({job_of(inputs)}, problem_.nodes, inputs), exchange_);
  }

  template <class Work>
  void on_team(Work work) {
    run_team(threads_, [&] {
      [[maybe_unused]] const FlushSubnormals flush;
      const std::size_t offset = scratch_stride_ * place_in_team();
      work(TileScratch<Real>{&local_nodes_[offset], &local_sums_[offset]});
    });
  }

  int threads_;
  InstructionSet instruction_set_;
  CpuKernels<Real> kernels_;
  std::vector<std::vector<Block>> memory_;
  Problem<Real> problem_{};
  TermStages<Real> stages_{};
  CutPool<Real> pool_{};
  CutFaceStage<Real> cut_faces_{};
  Communicator* communicator_ = nullptr;
  std::optional<CpuInterface<Real>> interface_;
  StepTable<Real> table_{};
  std::vector<StepRow<Real>> rows_;
  std::vector<Vec4<Real>> boundary_values_;
  std::size_t scratch_stride_ = 0;
  std::vector<LocalNode<Real>> local_nodes_;
  std::vector<Vec4<Real>> local_sums_;
  std::vector<Reduction> reductions_;
  Reduction sums_{};
  std::optional<ContactData> contact_;
  ContactExchange* exchange_ = nullptr;
  std::atomic<std::int64_t> published_ = 0;
};

}  // namespace

template <class Real>
std::unique_ptr<Executor<Real>> make_cpu_executor(int threads, InstructionSet instruction_set) {
  return std::make_unique<CpuExecutor<Real>>(threads, instruction_set);
}

template std::unique_ptr<Executor<float>> make_cpu_executor(int, InstructionSet);
template std::unique_ptr<Executor<double>> make_cpu_executor(int, InstructionSet);

}  // namespace tetfem::detail
