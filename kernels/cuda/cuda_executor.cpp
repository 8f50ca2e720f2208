#include "kernels/cuda/cuda_executor.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <optional>
#include <vector>

#include "kernels/cpu/contact.hpp"
#include "kernels/cuda/cuda_interface.hpp"
#include "kernels/cuda/cutting.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/node_kernels.hpp"
#include "kernels/cuda/scenes.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

constexpr int graph_steps = 32;
constexpr int resident_steps = 512;
constexpr int lanes_in_warp = 32;
// A wait for results stays awake this long, or oversleeping would add to a real-time frame.
constexpr std::chrono::milliseconds longest_frame(2);

template <class T>
T* as(const auto& memory) {
  return reinterpret_cast<T*>(memory.get());
}

template <class Real>
class CudaExecutor final : public Executor<Real> {
 public:
  CudaExecutor(GpuInfo gpu, const CudaSettings& settings)
      : gpu_(std::move(gpu)), settings_(settings), occupancy_(gpu_.multiprocessors, gpu_.shared_bytes_per_block) {
    const GpuScope scope(gpu_.number);
    own_stream_ = make_stream();
    stream_ = settings.stream != nullptr ? static_cast<cudaStream_t>(settings.stream) : own_stream_.get();
    if (stream_ == cudaStreamPerThread)
      throw InputError("a simulation cannot use cudaStreamPerThread, since it may move between threads");
    idle_ = make_event();
    summed_ = make_event();
    mapped_ = allocate_mapped(sizeof(Mapped));
  }
  CudaExecutor(const CudaExecutor&) = delete;
  CudaExecutor& operator=(const CudaExecutor&) = delete;
  ~CudaExecutor() override {
    teardown_.emplace(gpu_.number, std::nothrow);
    cudaStreamSynchronize(stream_);
  }

  std::byte* take_memory(std::size_t bytes) override {
    const GpuScope scope(gpu_.number);
    return arrays_.emplace_back(allocate_on_device(bytes, "this simulation")).get();
  }

  std::shared_ptr<Vec4<Real>[]> allocate_on_host(int count) override {
    const GpuScope scope(gpu_.number);
    return {reinterpret_cast<Vec4<Real>*>(allocate_mapped(count * sizeof(Vec4<Real>)).release()),
            [gpu = gpu_.number](void* memory) {
              const GpuScope freeing(gpu, std::nothrow);
              cudaFreeHost(memory);
            }};
  }

  std::shared_ptr<std::byte[]> allocate_apart(std::size_t bytes, const char* purpose) override {
    const GpuScope scope(gpu_.number);
    return {allocate_on_device(bytes, purpose).release(), [gpu = gpu_.number](void* memory) {
              const GpuScope freeing(gpu, std::nothrow);
              cudaFree(memory);
            }};
  }

  std::unique_ptr<SceneRunner<Real>> make_scene_runner(const Problem<Real>& problem,
                                                       std::span<const Tile> host_tiles) override {
    const GpuScope scope(gpu_.number);
    const int per_node = tile_bytes_per_node(sizeof(Real), problem.nodes.pressure_channels);
    return make_cuda_scene_runner<Real>(gpu_, stream_,
                                        most_shared_bytes(host_tiles, per_node, tile_bytes_per_slot(sizeof(Real))));
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    const GpuScope scope(gpu_.number);
    copy_and_wait(to, from, bytes, stream_);
    if (to == contact_.status) report_is_fresh_ = false;
  }

  void start_copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes == 0) return;
    const GpuScope scope(gpu_.number);
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream_), "copying within the GPU");
  }

  void bind(const Problem<Real>& problem, const TermStages<Real>& stages, const Halo<Real>& halo,
            std::span<const Tile> host_tiles, int boundary_value_count) override {
    const GpuScope scope(gpu_.number);
    problem_ = problem;
    stages_ = stages;
    communicator_ = halo.communicator;
    const Topology& topology = problem.topology;
    const std::size_t limit = settings_.texture_width_limit;
    if (topology.layout == Layout::flat) {
      texture_.emplace(topology.tets,
                       std::size_t{1} * topology.unit_count * (topology.quadratic ? quadratic_texels : 1), limit);
    } else if (topology.quadratic) {
      texture_.emplace(topology.quadratic_fans, std::size_t{QuadraticFan::texels} * topology.fan_count, limit);
    } else {
      texture_.emplace(topology.fans, std::size_t{Fan::texels} * topology.fan_count, limit);
    }
    if (topology.turns != nullptr) {
      running_sums_ = allocate_zeroed((problem.nodes.count - topology.first_shared_node + 1) * sizeof(Vec4<Real>),
                                      "the tiles' running sums");
      tickets_ = allocate_zeroed(sizeof(unsigned), "the tiles' tickets");
    }
    const int channels = problem.nodes.pressure_channels;
    context_ = {
        .stream = stream_,
        .connectivity = texture_->get(),
        .overlap_launches = launches_can_overlap(),
        .multiprocessors = gpu_.multiprocessors,
        .occupancy = &occupancy_,
        .tile_bytes = most_shared_bytes(host_tiles, tile_bytes_per_node(sizeof(Real), channels),
                                        tile_bytes_per_slot(sizeof(Real))),
        .tile_bytes_for_numbers = most_shared_bytes(host_tiles, tile_bytes_per_node(sizeof(Real), 0), sizeof(Real)),
        .progress = &as<Mapped>(mapped_)->progress,
        .running_sums = running_sums_.get(),
        .tickets = as<unsigned>(tickets_)};
    reductions_ = allocate_zeroed(sizeof(ReductionRoom), "sums over the nodes");
    if (halo.neighbour_count > 0) problem_.topology.interface = &interface_.emplace(problem_, halo, context_);
    if (settings_.resident) prepare_resident(host_tiles);

    capacity_ = resident_ ? resident_steps : graph_steps;
    table_memory_ = allocate_zeroed(table_bytes(boundary_value_count), "the table of steps");
    table_ = {as<StepRow<Real>>(table_memory_), boundary_values_in(table_memory_), boundary_value_count};
    for (Staging& staging : staging_) staging = {allocate_mapped(table_bytes(boundary_value_count)), make_event()};
    // The host takes part in steps across ranks.
    const bool has_sums = stages.summands.count > 0 || stages.actuators().fields.states != nullptr;
    if (!resident_ && !interface_ && !(communicator_ && has_sums) && contact_.staged == nullptr) capture_graph();
  }

  // Two batches are in flight at most: enough to keep the GPU busy, and few enough to cancel promptly.
  StepBatch<Real> begin_batch() override {
    const GpuScope scope(gpu_.number);
    const Staging& staging = staging_.at(batches_ % staging_.size());
    // Only now, since an event keeps the next kernel from starting early, and a frame of one batch needs none.
    if (batches_ > finished_batches_)
      check(cudaEventRecord(staging_.at((batches_ - 1) % staging_.size()).finished.get(), stream_),
            "recording the end of a batch");
    if (batches_ > finished_batches_ + 1) wait_for(staging.finished.get(), "running time steps");
    return {{as<StepRow<Real>>(staging.table), static_cast<std::size_t>(capacity_)}, boundary_values_in(staging.table)};
  }

  void launch_batch(int count, bool has_pressures) override {
    const GpuScope scope(gpu_.number);
    const Staging& staging = staging_.at(batches_++ % staging_.size());
    launch_copies_from_host(copy_of(table_memory_.get(), staging.table.get(), count * sizeof(StepRow<Real>)),
                            copy_of(boundary_values_in(table_memory_), boundary_values_in(staging.table),
                                    count * sizeof(Vec4<Real>) * table_.boundary_value_count),
                            context_);
    report_is_fresh_ = false;
    if (is_cut()) return launch_steps(count, has_pressures);
    if (resident_ && !launch_resident_steps(*resident_, count)) resident_.reset();
    if (graph_ && count == capacity_) {
      check(cudaGraphLaunch(graph_.get(), stream_), "launching a graph of steps");
    } else if (!resident_) {
      launch_steps(count, has_pressures);
    }
  }

  void find_forces(const StepInputs<Real>& inputs) override {
    const GpuScope scope(gpu_.number);
    if (inputs.boundary_values != nullptr) report_is_fresh_ = false;
    launch_one(inputs);
  }

  void check_stability(CheckFor purpose) override {
    const GpuScope scope(gpu_.number);
    launch_terms(inputs_for_bounds(problem_.nodes));
    launch_with_pool({PassKind::pressures});
    launch_with_pool({PassKind::stability, {}, purpose});
  }

  // Contact's report comes along, so that a frame needs just one wait.
  Reduction visit_nodes(const NodeTask& task) override {
    const GpuScope scope(gpu_.number);
    StampedReduction& total = as<Mapped>(mapped_)->at_once;
    const bool fetches_report = report_ && !report_is_fresh_;
    launch_sums(task, total,
                fetches_report ? copy_of(report_.get(), contact_.status, contact_.report_bytes) : WordCopy{}, idle_);
    const Reduction found = wait_for_sums(total, idle_);
    if (fetches_report) known_pairs_ = as<ContactStatus>(report_)->counts[as<ContactStatus>(report_)->current];
    report_is_fresh_ = true;
    finished_batches_ = batches_;
    return found;
  }

  void start_visit(const NodeTask& task) override {
    const GpuScope scope(gpu_.number);
    launch_node_task(problem_.nodes, task, {}, context_);
  }

  void start_sums(const NodeTask& task) override {
    const GpuScope scope(gpu_.number);
    launch_sums(task, as<Mapped>(mapped_)->for_later, {}, summed_);
  }

  Reduction finish_sums() override {
    const GpuScope scope(gpu_.number);
    return wait_for_sums(as<Mapped>(mapped_)->for_later, summed_);
  }

  void run(const ExportKernel<Real>& kernel) override {
    const GpuScope scope(gpu_.number);
    launch_export(kernel, context_);
  }

  void run_algebra(const AlgebraKernel& kernel) override {
    const GpuScope scope(gpu_.number);
    launch_algebra(kernel, context_);
  }

  void sum_rows(const Rows<double>& rows, double* totals) override {
    const GpuScope scope(gpu_.number);
    launch_row_sums(rows, totals, stream_);
  }

  void wait() override {
    const GpuScope scope(gpu_.number);
    check(cudaEventRecord(idle_.get(), stream_), "marking the end of its work");
    wait_for(idle_.get(), "running time steps or summing over the nodes", longest_frame);
  }

  std::byte* allocate_for_contact(std::size_t bytes, bool on_host) override {
    if (!on_host) return this->allocate(bytes);
    const GpuScope scope(gpu_.number);
    return as<std::byte>(host_arrays_.emplace_back(allocate_mapped(bytes)));
  }

  void bind_contact(const ContactData& data, ContactExchange* exchange) override {
    const GpuScope scope(gpu_.number);
    contact_ = data;
    bound_contact_nodes_ = data.node_count;
    exchange_ = exchange;
    report_ = allocate_mapped(data.report_bytes);
  }

  void rebind_contact(const ContactData& data) override { contact_ = data; }

  void start_patches(const PatchStage& stage) override {
    const GpuScope scope(gpu_.number);
    launch_patches(stage, context_);
  }

  void bind_cuts(const NodeFields<Real>& nodes, const CutPool<Real>& pool, const CutFaceStage<Real>& faces) override {
    if (pool_.pieces == nullptr) {
      const GpuScope scope(gpu_.number);
      load_cutting_kernels(problem_, context_);
    }
    problem_.nodes = nodes;
    pool_ = pool;
    cut_faces_ = faces;
  }

  void start_scan(const ScanStage<Real>& stage) override {
    const GpuScope scope(gpu_.number);
    launch_scan(stage, context_);
  }

  void run_contact(const ContactRequest& request) override {
    const GpuScope scope(gpu_.number);
    if (request.job != ContactJob::save && request.job != ContactJob::prune) report_is_fresh_ = false;
    launch_contact_job(request, {});
  }

  const std::byte* contact_report() override {
    if (!report_is_fresh_) {
      const GpuScope scope(gpu_.number);
      check(cudaMemcpyAsync(report_.get(), contact_.status, contact_.report_bytes, cudaMemcpyDefault, stream_),
            "fetching the state of contact");
      wait();
      report_is_fresh_ = true;
    }
    return as<std::byte>(report_);
  }

  [[nodiscard]] std::int64_t published_steps() const override {
    return std::atomic_ref(as<Mapped>(mapped_)->progress).load(std::memory_order_acquire);
  }

  [[nodiscard]] std::string name() const override { return gpu_.name; }

 private:
  struct Mapped {
    std::int64_t progress;
    StampedReduction at_once, for_later;
  };
  struct Staging {
    PinnedMemory table;
    Event finished;
  };

  static WordCopy copy_of(void* to, const void* from, std::size_t bytes) {
    return {static_cast<std::uint64_t*>(to), static_cast<const std::uint64_t*>(from),
            static_cast<int>(bytes / sizeof(std::uint64_t))};
  }

  // Its last sums have been waited for. The event is for a kernel that fails.
  void launch_sums(const NodeTask& task, StampedReduction& total, const WordCopy& report, const Event& ended) {
    total.stamp = 0;
    launch_node_task(problem_.nodes, task, {as<ReductionRoom>(reductions_), &total, 1, report}, context_);
    check(cudaEventRecord(ended.get(), stream_), "marking the end of its sums");
  }

  static Reduction wait_for_sums(StampedReduction& total, const Event& ended) {
    wait_for_stamp(total.stamp, 1, ended.get(), "running time steps or summing over the nodes", longest_frame);
    return total.reduction;
  }

  DeviceMemory allocate_zeroed(std::size_t bytes, const char* purpose) {
    DeviceMemory memory = allocate_on_device(bytes, purpose);
    check(cudaMemsetAsync(memory.get(), 0, bytes, stream_), "clearing device memory");
    return memory;
  }

  // A table is its rows, then their boundary values.
  [[nodiscard]] std::size_t table_bytes(int boundary_value_count) const {
    return capacity_ * (sizeof(StepRow<Real>) + boundary_value_count * sizeof(Vec4<Real>));
  }
  [[nodiscard]] Vec4<Real>* boundary_values_in(const auto& table) const {
    return reinterpret_cast<Vec4<Real>*>(as<StepRow<Real>>(table) + capacity_);
  }

  [[nodiscard]] static int most_shared_bytes(std::span<const Tile> tiles, int per_node, int per_slot) {
    int most = 0;
    for (const Tile& tile : tiles) {
      most = std::max(most, tile.node_count * per_node + tile.slot_count * per_slot);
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
    const int per_node = tile_bytes_per_node(sizeof(Real), problem_.nodes.pressure_channels) +
                         resident_extra_bytes_per_node(sizeof(Real));
    ResidentLaunch& launch = resident_.emplace();
    launch.threads = std::min<int>(lanes_in_warp * blocks_for(busiest, lanes_in_warp),
                                   resident_tile_threads<Real>(problem_.mixed, problem_.topology.quadratic));
    launch.shared_bytes = most_shared_bytes(tiles, per_node, tile_bytes_per_slot(sizeof(Real)));
    launch.mailboxes = mailboxes_.get();
    launch.mailbox_count = boxes;
    if (settings_.helpers == 0) return;
    counters_ = allocate_zeroed(sizeof(HandoverCounters), "the helpers' counters");
    launch.threads = helped_tile_threads;
    launch.shared_bytes = std::max(launch.shared_bytes, helper_shared_bytes);
    launch.helpers = settings_.helpers;
    launch.counters = as<HandoverCounters>(counters_);
  }

  bool launch_resident_steps(ResidentLaunch& launch, int count) {
    if (launch.helpers == 0) return launch_resident(problem_, context_, launch, table_, count);
    if constexpr (std::is_same_v<Real, float>)
      return launch_resident_with_helpers(problem_, stages_, context_, launch, table_, count);
    return false;
  }

  // Resident tiles and the graph know only the mesh as it was bound.
  [[nodiscard]] bool is_cut() const { return pool_.piece_count > 0 || contact_.node_count != bound_contact_nodes_; }

  void launch_terms(const StepInputs<Real>& inputs) {
    launch_stages(stages_, inputs, context_, communicator_);
    if (cut_faces_.count > 0 && inputs.boundary_values != nullptr) launch_cut_faces(cut_faces_.at(inputs), context_);
  }

  void launch_pool(const PassTask<Real>& task) {
    if (pool_.piece_count > 0) launch_pool_pass(problem_, pool_, task, context_);
  }

  // Not for forces, where the pool comes first.
  void launch_with_pool(const PassTask<Real>& task) {
    launch_pass(problem_, task, context_);
    launch_pool(task);
  }

  void launch_one(const StepInputs<Real>& inputs) {
    launch_terms(inputs);
    const bool has_contact = report_ && inputs.row != nullptr;
    const bool finds_pressures = problem_.nodes.pressure_channels > 0 && inputs.use != ImplicitUse::given_pressures;
    if (finds_pressures) launch_with_pool({PassKind::pressures});
    const PassTask<Real> forces{PassKind::forces, inputs};
    launch_pool(forces);
    if (has_contact && contact_.staged == nullptr) {
      launch_detection(contact_, call_of({ContactJob::detect}, problem_.nodes, inputs), context_, !finds_pressures);
      launch_pass(problem_, forces, context_, true);
      return launch_correction(contact_, call_of({ContactJob::correct}, problem_.nodes, inputs), context_,
                               known_pairs_);
    }
    if (has_contact) launch_transfer(TransferStage<Real, true>{contact_, {problem_.nodes, inputs}}, context_);
    if (inputs.use != ImplicitUse::pressures_only) launch_pass(problem_, forces, context_);
    if (report_ && inputs.boundary_values != nullptr) launch_contact_job({job_of(inputs)}, inputs);
  }

  // Across ranks the host runs it, since each of its rounds needs messages.
  void launch_contact_job(const ContactRequest& request, const StepInputs<Real>& inputs) {
    if (contact_.staged == nullptr) return launch_contact(contact_, call_of(request, problem_.nodes, inputs), context_);
    const ContactTransfer<Real> transfer{problem_.nodes, inputs};
    const bool is_step = request.job == ContactJob::correct;
    TransferStage<Real, true> loading{contact_, transfer};
    if (is_step) loading.data.staged += contact_.node_count;
    if (loads_nodes(request.job)) launch_transfer(loading, context_);
    wait();
    if (is_step) run_contact_alone(contact_, {{ContactJob::detect}}, exchange_);
    run_contact_alone(contact_, {request}, exchange_);
    if (finds_forces(request.job)) launch_transfer(TransferStage<Real, false>{contact_, transfer}, context_);
  }

  void launch_steps(int count, bool has_pressures) {
    for (int i = 0; i < count; ++i) launch_one(inputs_of(table_, i, has_pressures));
  }

  // Never on the application's stream, to which its other threads may be adding.
  void capture_graph() {
    context_.stream = own_stream_.get();
    check(cudaStreamBeginCapture(context_.stream, cudaStreamCaptureModeThreadLocal), "starting to capture a graph");
    cudaGraph_t captured = nullptr;
    try {
      launch_steps(capacity_, false);
    } catch (...) {
      cudaStreamEndCapture(context_.stream, &captured);
      const Graph discarded(captured);
      throw;
    }
    check(cudaStreamEndCapture(context_.stream, &captured), "capturing a graph of steps");
    context_.stream = stream_;
    const Graph graph(captured);
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, graph.get()), "instantiating a graph of steps");
    graph_.reset(executable);
  }

  std::optional<GpuScope> teardown_;  // first, so that it lasts while the other members are destroyed
  GpuInfo gpu_;
  CudaSettings settings_;
  Occupancy occupancy_;
  Stream own_stream_;
  cudaStream_t stream_ = nullptr;  // that, or the application's
  Event idle_, summed_;
  PinnedMemory mapped_;
  PinnedMemory report_;  // contact's
  bool report_is_fresh_ = false;
  int known_pairs_ = INT_MAX;  // as last reported. A graph has to suit any number
  std::vector<DeviceMemory> arrays_;
  std::vector<PinnedMemory> host_arrays_;
  DeviceMemory reductions_;
  DeviceMemory table_memory_;
  DeviceMemory mailboxes_;
  DeviceMemory counters_;
  DeviceMemory running_sums_;
  DeviceMemory tickets_;
  std::optional<Texture> texture_;
  std::array<Staging, 2> staging_;
  GraphExec graph_;

  Problem<Real> problem_{};
  TermStages<Real> stages_{};
  CutPool<Real> pool_{};
  CutFaceStage<Real> cut_faces_{};
  ContactData contact_{};
  int bound_contact_nodes_ = 0;
  ContactExchange* exchange_ = nullptr;
  Communicator* communicator_ = nullptr;  // null for a whole mesh
  LaunchContext context_{};
  std::optional<CudaInterface<Real>> interface_;
  StepTable<Real> table_{};
  std::optional<ResidentLaunch> resident_;
  int capacity_ = 0;  // steps in a batch
  std::size_t batches_ = 0;
  std::size_t finished_batches_ = 0;  // as far as is known
};

}  // namespace

template <class Real>
std::unique_ptr<Executor<Real>> make_cuda_executor(const GpuInfo& gpu, const CudaSettings& settings) {
  return std::make_unique<CudaExecutor<Real>>(gpu, settings);
}

template std::unique_ptr<Executor<float>> make_cuda_executor(const GpuInfo&, const CudaSettings&);
template std::unique_ptr<Executor<double>> make_cuda_executor(const GpuInfo&, const CudaSettings&);

}  // namespace tetfem::detail
