#include "kernels/cuda/cuda_executor.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>

#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/node_kernels.hpp"

namespace tetfem::detail {
namespace {

constexpr int graph_steps = 32;
constexpr int resident_steps = 512;
constexpr int lanes_in_warp = 32;

template <class T>
T* as(const auto& memory) {
  return reinterpret_cast<T*>(memory.get());
}

template <class Real>
class CudaExecutor final : public Executor<Real> {
 public:
  CudaExecutor(GpuInfo gpu, const CudaSettings& settings) : gpu_(std::move(gpu)), settings_(settings) {
    const GpuScope scope(gpu_.number);
    stream_ = make_stream();
    idle_ = make_event();
    mapped_ = allocate_mapped(sizeof(Mapped));
  }
  CudaExecutor(const CudaExecutor&) = delete;
  CudaExecutor& operator=(const CudaExecutor&) = delete;
  ~CudaExecutor() override {
    teardown_.emplace(gpu_.number, std::nothrow);
    cudaStreamSynchronize(stream_.get());
  }

  std::byte* allocate(std::size_t bytes) override {
    const GpuScope scope(gpu_.number);
    arrays_ = allocate_on_device(bytes, "this simulation");
    return arrays_.get();
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    const GpuScope scope(gpu_.number);
    copy_and_wait(to, from, bytes, stream_.get());
  }

  void bind(const Problem<Real>& problem, const Surface<Real>& surface, std::span<const Tile> host_tiles,
            int drive_count) override {
    const GpuScope scope(gpu_.number);
    problem_ = problem;
    surface_ = surface;
    if (surface.contact.tool_count > 0)
      wrenches_ = allocate_mapped(surface.contact.tool_count * wrench_size * sizeof(double));
    const Topology& topology = problem.topology;
    if (topology.layout == Layout::tiled) {
      texture_.emplace(topology.fans, std::size_t{2} * topology.fan_count, settings_.texture_width_limit);
    } else {
      texture_.emplace(topology.tets, topology.unit_count, settings_.texture_width_limit);
    }
    context_ = {.stream = stream_.get(),
                .connectivity = texture_->get(),
                .overlap_launches = launches_can_overlap(),
                .multiprocessors = gpu_.multiprocessors,
                .shared_bytes_limit = gpu_.shared_bytes_per_block,
                .tile_bytes = most_shared_bytes(host_tiles, 0),
                .progress = &as<Mapped>(mapped_)->progress};
    tallies_ = allocate_on_device(tally_blocks * sizeof(Tally), "sums over the nodes");
    if (settings_.resident) prepare_resident(host_tiles);

    capacity_ = resident_ ? resident_steps : graph_steps;
    table_memory_ = allocate_zeroed(table_bytes(drive_count), "the table of steps");
    table_ = {as<StepRow<Real>>(table_memory_), drives_in(table_memory_), drive_count};
    for (Staging& staging : staging_) staging = {allocate_mapped(table_bytes(drive_count)), make_event()};
    if (!resident_) capture_graph();
  }

  // Two batches are in flight at most: enough to keep the GPU busy, and few enough to cancel promptly.
  StepBatch<Real> begin_batch() override {
    const GpuScope scope(gpu_.number);
    const Staging& staging = staging_.at(batches_ % staging_.size());
    wait_for(staging.finished.get(), "running time steps");
    return {{as<StepRow<Real>>(staging.table), static_cast<std::size_t>(capacity_)}, drives_in(staging.table)};
  }

  void launch_batch(int count) override {
    const GpuScope scope(gpu_.number);
    const Staging& staging = staging_.at(batches_++ % staging_.size());
    check(cudaMemcpyAsync(table_memory_.get(), staging.table.get(), table_bytes(table_.drive_count),
                          cudaMemcpyHostToDevice, stream_.get()),
          "sending the table of steps");
    if (resident_ && !launch_resident(problem_, context_, *resident_, table_, count)) resident_.reset();
    if (graph_ && count == capacity_) {
      check(cudaGraphLaunch(graph_.get(), stream_.get()), "launching a graph of steps");
    } else if (!resident_) {
      launch_steps(count);
    }
    check(cudaEventRecord(staging.finished.get(), stream_.get()), "recording the end of a batch");
  }

  void find_forces(const StepInputs<Real>& inputs) override {
    const GpuScope scope(gpu_.number);
    launch_one(inputs);
  }

  void survey() override {
    const GpuScope scope(gpu_.number);
    launch_survey(problem_, context_);
    launch_survey_stages(problem_.nodes, surface_, context_);
  }

  Tally visit_nodes(const NodeTask& task) override {
    const GpuScope scope(gpu_.number);
    Tally& result = as<Mapped>(mapped_)->tally;
    launch_node_task(problem_.nodes, task, as<Tally>(tallies_), &result, stream_.get());
    wait_for_sum();
    return result;
  }

  std::span<const double> sum_wrenches() override {
    const GpuScope scope(gpu_.number);
    const int rows = surface_.contact.tool_count * wrench_size;
    launch_row_sums(surface_.contact.wrenches, rows, surface_.contact.face_count, as<double>(wrenches_), stream_.get());
    wait_for_sum();
    return {as<double>(wrenches_), static_cast<std::size_t>(rows)};
  }

  [[nodiscard]] std::int64_t published_steps() const override {
    return std::atomic_ref(as<Mapped>(mapped_)->progress).load(std::memory_order_acquire);
  }

  [[nodiscard]] std::string name() const override { return gpu_.name; }

 private:
  struct Mapped {
    std::int64_t progress;
    Tally tally;
  };
  struct Staging {
    PinnedMemory table;
    Event finished;
  };

  void wait_for_sum() {
    check(cudaEventRecord(idle_.get(), stream_.get()), "recording the end of a sum");
    wait_for(idle_.get(), "running time steps or summing over the nodes");
  }

  DeviceMemory allocate_zeroed(std::size_t bytes, const char* purpose) {
    DeviceMemory memory = allocate_on_device(bytes, purpose);
    check(cudaMemsetAsync(memory.get(), 0, bytes, stream_.get()), "clearing device memory");
    return memory;
  }

  // A table is its rows, then their drives.
  [[nodiscard]] std::size_t table_bytes(int drive_count) const {
    return capacity_ * (sizeof(StepRow<Real>) + drive_count * sizeof(Vec4<Real>));
  }
  [[nodiscard]] Vec4<Real>* drives_in(const auto& table) const {
    return reinterpret_cast<Vec4<Real>*>(as<StepRow<Real>>(table) + capacity_);
  }

  [[nodiscard]] int most_shared_bytes(std::span<const Tile> tiles, int extra_per_node) const {
    const int per_node = tile_bytes_per_node(sizeof(Real), problem_.nodes.pressure_channels) + extra_per_node;
    int most = 0;
    for (const Tile& tile : tiles) {
      most = std::max(most, tile.node_count * per_node + tile.slot_count * tile_bytes_per_slot(sizeof(Real)));
    }
    return most;
  }

  void prepare_resident(std::span<const Tile> tiles) {
    int busiest = 0;
    int boxes = 0;
    for (const Tile& tile : tiles) {
      busiest = std::max({busiest, tile.fan_count, tile.node_count});
      boxes += tile.node_count - tile.interior_count;
    }
    mailboxes_ = allocate_zeroed(mailbox_bytes<Real>(boxes + 1), "the tiles' mailboxes");
    resident_ = {.threads = std::min<int>(lanes_in_warp * blocks_for(busiest, lanes_in_warp),
                                          resident_tile_threads<Real>(problem_.materials.entries != nullptr)),
                 .shared_bytes = most_shared_bytes(tiles, resident_extra_bytes_per_node(sizeof(Real))),
                 .mailboxes = mailboxes_.get(),
                 .mailbox_count = boxes,
                 .exchanges = 0};
  }

  void launch_one(const StepInputs<Real>& inputs) {
    launch_surface_stages(problem_.nodes, surface_, inputs, context_);
    launch_step(problem_, context_, inputs);
  }

  void launch_steps(int count) {
    for (int i = 0; i < count; ++i) launch_one(inputs_of(table_, i));
  }

  void capture_graph() {
    check(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeThreadLocal), "starting to capture a graph");
    cudaGraph_t captured = nullptr;
    try {
      launch_steps(capacity_);
    } catch (...) {
      cudaStreamEndCapture(stream_.get(), &captured);
      const Graph discarded(captured);
      throw;
    }
    check(cudaStreamEndCapture(stream_.get(), &captured), "capturing a graph of steps");
    const Graph graph(captured);
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, graph.get()), "instantiating a graph of steps");
    graph_.reset(executable);
  }

  std::optional<GpuScope> teardown_;  // first, so that it lasts while the other members are destroyed
  GpuInfo gpu_;
  CudaSettings settings_;
  Stream stream_;
  Event idle_;
  PinnedMemory mapped_;
  PinnedMemory wrenches_;
  DeviceMemory arrays_;
  DeviceMemory tallies_;
  DeviceMemory table_memory_;
  DeviceMemory mailboxes_;
  std::optional<Texture> texture_;
  std::array<Staging, 2> staging_;
  GraphExec graph_;

  Problem<Real> problem_{};
  Surface<Real> surface_{};
  LaunchContext context_{};
  StepTable<Real> table_{};
  std::optional<ResidentLaunch> resident_;
  int capacity_ = 0;  // steps in a batch
  std::size_t batches_ = 0;
};

}  // namespace

template <class Real>
std::unique_ptr<Executor<Real>> make_cuda_executor(const GpuInfo& gpu, const CudaSettings& settings) {
  return std::make_unique<CudaExecutor<Real>>(gpu, settings);
}

template std::unique_ptr<Executor<float>> make_cuda_executor(const GpuInfo&, const CudaSettings&);
template std::unique_ptr<Executor<double>> make_cuda_executor(const GpuInfo&, const CudaSettings&);

}  // namespace tetfem::detail
