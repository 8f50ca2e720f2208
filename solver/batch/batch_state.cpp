#include "solver/batch/batch_state.hpp"

#include "mesh/geometry.hpp"
#include "mesh/team.hpp"
#include "solver/analysis/time_stepping.hpp"
#include "solver/api/access.hpp"
#include "solver/batch/record_layout.hpp"
#include "solver/layout/upload.hpp"
#include "solver/model/masses.hpp"

namespace tetfem::detail {
namespace {

constexpr int most_scenes = 1 << 24;
constexpr double most_contact_room = 1000;
// On a GPU. About a thousand elements are then one tile, which any GPU has the shared memory for.
constexpr int bytes_per_tile = 48 << 10;

void require_batchable(const ModelData& model, const Options& options) {
  const Setup& setup = model.setup;
  const bool lets_go = std::ranges::any_of(setup.supports, [](const Support& it) { return it.until.has_value(); });
  for (const auto& [is_there, setting, name] :
       {std::tuple{!model.is_dynamic(), "analysis.type", R"(statics; give the analysis the type "dynamic")"},
        {!model.is_explicit_dynamics(), "analysis.solver", "the implicit solver"},
        {setup.analysis.steps > 0, "analysis.steps", "an analysis of a number of steps"},
        {setup.analysis.energy_balance, "analysis.energy_balance", "the energy balance"},
        {model.cutting != nullptr, "cutting", "cutting and tearing"},
        {lets_go, "support", "a support that lets go"}}) {
    if (is_there) Setting(setting).refuse("a batch does not go with {}", name);
  }
  if (options.assembly != Assembly::gather || options.layout != Layout::tiled)
    throw InputError("a batch has only the assembly gather and the layout tiled");
}

// Of the pairs that are near each other, and of those that touch. A sphere or a plane has at most one pair for each
// face. Other tools have several, and more for their own points and lines, few of which touch. Only the second kind
// takes room in every scene's record.
std::pair<int, int> pair_capacities(const ModelData& model, const ContactData& contact, double room) {
  double of_faces = 256 + (contact.touches_itself ? 16.0 * contact.face_count : 0);
  double of_features = 0;
  for (const ToolRow& row : model.table(tool_table)) {
    const bool is_plain = row.data.body.shape == ToolShape::sphere || row.data.body.shape == ToolShape::plane;
    of_faces += (is_plain ? 1.0 : 6.0) * contact.face_count;
    of_features += is_plain ? 0 : 1024 + 8.0 * (row.data.end_feature - row.data.first_feature);
  }
  const int bonds = contact.tie_count + count_of(model.table(attachment_table));
  const auto capacity = [&](double pairs) { return bonds + static_cast<int>(std::min(room * pairs, 1e7)) + 1; };
  return {capacity(of_faces + of_features), capacity(of_faces / 4)};
}

template <class Real>
class TypedBatch final : public BatchState {
 public:
  TypedBatch(const Model& shared_model, const Target& chosen, int scenes, double contact_room)
      : BatchState(shared_model, chosen, scenes),
        executor_(make_executor<Real>(target, plan)),
        uploaded_(model, target, plan, plan.original_node, *executor_),
        runner_(executor_->make_scene_runner(uploaded_.problem, plan.tiling.tiles)) {
    Arena shared;
    take_start();
    add_controls(shared);
    add_nodes(shared);
    const std::size_t first_unset = make_views(contact_room);
    const NodeFields<Real>& nodes = views_.problem.nodes;
    const std::array<const void*, material_arrays> of_materials{nodes.rest, nodes.pressure_factors,
                                                                nodes.volume_factors, views_.problem.materials.entries,
                                                                views_.problem.materials.scales};
    const std::span view_bytes = std::as_writable_bytes(std::span(&views_, 1));
    const WorkspaceLayout layout(view_bytes, *executor_, of_materials, first_unset);
    std::vector<std::byte> fresh = layout.fresh(*executor_);
    lay_out_record(layout, of_materials, fresh);
    std::byte* const workspaces = allocate(layout);

    const std::size_t start_offset = layout.offset_of(views_.workspace);
    assert_that(start_offset == 0, "the nodes' rest positions start a workspace");
    shared.add(set_.leads_into_workspace, layout.relocate(view_bytes, workspaces));
    shared.add_unset(set_.views, 1, &views_);
    fresh.resize(layout.bytes());  // kernels copy whole rows, with the fields that they have not set
    shared.add_unset(set_.fresh_workspace, fresh.size() / sizeof(Word), fresh.data());
    shared.add(set_.segments, record_.segments);
    shared.add(set_.records.at_start, record_.at_start);
    shared.add_zeros(set_.tickets, 2);
    shared.place(*executor_);
    runner_->run(
        SpreadStage{set_.fresh_workspace, fresh.size() / sizeof(Word), workspaces, layout.bytes(), set_.worker_count});
    start_records();
  }
  TypedBatch(const TypedBatch&) = delete;
  TypedBatch& operator=(const TypedBatch&) = delete;
  ~TypedBatch() override = default;

  void advance(double seconds) override { runner_->advance(set_, seconds); }
  void run(CommandStage stage) override { run_on_records(stage); }
  void run(ResetStage stage) override { run_on_records(stage); }

  const void* upload(int slot, const void* from, std::size_t bytes) override {
    if (!target.gpu) return from;
    std::byte* const to = array_for(commands_.at(slot), std::size_t{4} * count * sizeof(double));
    executor_->copy(to, from, bytes);
    return to;
  }

  void write_materials(int scene, const PackedMaterials& packed) override {
    const SceneRecords& records = set_.records;
    const std::vector<std::byte> part = record_.material_part(packed);
    executor_->copy(records.part<std::byte>(scene, records.state_bytes), part.data(), part.size());
    const bool has_started = false;
    executor_->copy(records.part<bool>(scene, offsetof(SceneState, has_started)), &has_started, sizeof has_started);
  }

  BatchArray fill(BatchField field) override {
    const auto [first, items, width] = record_.place_of(field);
    auto* const out = array_for(outputs_.at(static_cast<int>(field)), sizeof(Real) * count * items * width);
    if (field == BatchField::displacement || field == BatchField::velocity) {
      const bool is_velocity = field == BatchField::velocity;
      runner_->run(NodalStage<Real>{set_.records, record_.segments[is_velocity ? 1 : 0].in_record, items, sources_,
                                    is_velocity ? nullptr : initial_displacements_,
                                    reinterpret_cast<Vec3<Real>*>(out)});
    } else if (items > 0) {
      runner_->run(ReadingStage<Real>{set_.records, first, items * width, out});
    }
    return {out, {count, items, width}, target.options.precision, target.options.device, target.options.gpu};
  }

  const SceneStatus* fill_statuses() override {
    std::byte* const out = array_for(statuses_, count * sizeof(SceneStatus));
    runner_->run(ReadingStage<Real>{set_.records, 0, 0, out});
    return reinterpret_cast<const SceneStatus*>(out);
  }

  ContactExecutor& executor() override { return *executor_; }
  [[nodiscard]] std::size_t device_bytes() const override { return executor_->allocated_bytes() + own_bytes_; }

 private:
  using Memory = std::shared_ptr<std::byte[]>;

  void run_on_records(auto stage) {
    stage.records = set_.records;
    runner_->run(stage);
  }

  std::byte* array_for(Memory& memory, std::size_t bytes) {
    if (memory) return memory.get();
    memory =
        executor_->allocate_apart(std::max<std::size_t>(bytes, 1), fmt::format("a batch of {} scenes", count).c_str());
    own_bytes_ += bytes;
    return memory.get();
  }

  // One simulation gives the state at the start, and measures the highest frequency.
  void take_start() {
    Simulation first(owner,
                     {.device = Device::cpu, .precision = target.options.precision, .threads = target.options.threads});
    const State state = first.save_state();
    const Records& records = Access::data(state).records;
    for (const char* name :
         {displacement_field, velocity_field, history_field, dropped_history_field, measured_bounds_field}) {
      if (records.contains(name)) uploaded_.fields.write(name, records.at(name));
    }
    RecordReader(records).optional("frequency.measured", set_.measured);
    set_.measured_bounds = uploaded_.problem.nodes.lanczos.measured_bounds;
    set_.rules = step_rules_of(model);
    set_.history_period = history_period_of(model);
  }

  void add_controls(Arena& shared) {
    const Controls controls(model);
    const std::vector<Control>& given = model.conditions.controls;
    std::vector<SharedControl>& all = shared.keep(std::vector<SharedControl>(given.size()));
    const double run_length = model.setup.analysis.duration;
    for (int i = 0; i < count_of(all); ++i) {
      all[i] = {place_of_control(model, i),
                view_of(given[i].curve, run_length),
                nullptr,
                count_of(given[i].keys),
                given[i].scales_stiffness,
                given[i].scales_stiffness ? controls.peak(i) : 0};
      shared.add_unset(all[i].keys, given[i].keys.size() * control_width, given[i].keys.data());
      shared.add_unset(all[i].curve.points, given[i].curve.points.size(), given[i].curve.points.data());
    }
    shared.add(set_.controls, all);
    set_.control_count = count_of(all);
    set_.gravity_control = model.conditions.gravity_control;
    set_.origin = vec_of(centre_of(model.report.bounds));
  }

  void add_nodes(Arena& shared) {
    std::vector<std::int32_t> sources(model.mesh.nodes.size(), -1);
    for (int node = 0; node < count_of(plan.original_node); ++node) sources[plan.original_node[node]] = node;
    for (const auto& [node, kept] : model.merged_nodes) sources[node] = sources[kept];
    std::vector<SceneProbe> probes;
    for (const PlacedProbe& given : model.probes) {
      SceneProbe& probe = probes.emplace_back(SceneProbe{given.place.nodes.count, {}, {}, {}});
      for (int i = 0; i < probe.count; ++i) {
        probe.nodes[i] = sources[given.place.nodes[i]];
        probe.weights[i] = given.place.weights[i];
        probe.at_start = probe.at_start + probe.weights[i] * model.initial_displacement(given.place.nodes[i]);
      }
    }
    std::vector<Vec3<Real>> initial;
    initial.reserve(model.prestress.displacements.size());
    for (const Vector& u : model.prestress.displacements) initial.push_back(narrowed<Real>(vec_of(u)));
    set_.probe_count = count_of(probes);
    shared.add(set_.probes, std::move(probes));
    shared.add(sources_, std::move(sources));
    shared.add(initial_displacements_, std::move(initial));
  }

  // Returns the count of the executor's arrays before contact's lists.
  std::size_t make_views(double contact_room) {
    std::memset(static_cast<void*>(&views_), 0, sizeof views_);
    views_.problem = uploaded_.problem;
    views_.stages = uploaded_.stages;
    views_.value_count = model.conditions.value_count;
    NodeFields<Real>& nodes = views_.problem.nodes;
    // A scene's record is its saved state, and its frequency is not measured again.
    nodes.saved_displacement = nodes.saved_partner = nullptr;
    nodes.samples = nullptr;
    nodes.lanczos = {nullptr, nullptr, nodes.lanczos.forces, nullptr, nullptr};
    views_.problem.materials.saved_history = nullptr;
    views_.workspace = reinterpret_cast<std::byte*>(const_cast<Vec4<Real>*>(nodes.rest));

    const Controls controls(model);
    const std::vector<double> factors(controls.size());
    std::vector<Vec4<Real>> values(std::size_t{steps_in_table} * views_.value_count);
    for (std::size_t row = 0; row < steps_in_table; ++row)
      controls.fill_boundary_values(factors, values.data() + row * views_.value_count, factors);
    executor_->copy(nodes.present_values, values.data(), views_.value_count * sizeof(Vec4<Real>));
    std::vector<Vec4<Real>> peaks(views_.value_count);
    controls.fill_peak_values(peaks.data());
    executor_->copy(nodes.peak_values, peaks.data(), std::span(peaks).size_bytes());
    Arena table;
    table.add_zeros(views_.rows, steps_in_table);
    table.add(views_.boundary_values, values);
    table.place(*executor_);

    const std::size_t arrays = executor_->placed_arrays.size();
    views_.has_contact = uploaded_.contact.has_value();
    views_.transfer.nodes = nodes;
    if (!uploaded_.contact) return arrays;
    views_.contact = uploaded_.contact->data();
    views_.contact.starts = nullptr;
    const auto [listed, engaged] = pair_capacities(model, views_.contact, contact_room);
    set_.pair_capacity = engaged;
    Arena lists;
    DeviceContact::add_lists(lists, views_.lists, listed, /*is_fixed=*/true);
    lists.place(*executor_);
    return arrays;
  }

  void lay_out_record(const WorkspaceLayout& layout, std::span<const void* const> of_materials,
                      std::span<const std::byte> fresh) {
    const auto whole = [&](const void* array) { return RecordLayout::Array{array, layout.bytes_from(array)}; };
    const ContactData& contact = views_.contact;
    const std::array of_state{whole(views_.problem.nodes.displacement),
                              whole(views_.problem.nodes.velocity),
                              whole(views_.problem.materials.history),
                              whole(views_.stages.actuators().fields.states),
                              whole(contact.touches_itself ? contact.insets : nullptr),
                              RecordLayout::Array{contact.bodies, contact.tool_count * sizeof(RigidState)},
                              whole(contact.depths)};
    record_ = RecordLayout(model, layout, fresh, of_state, set_.pair_capacity, of_materials);
    set_.records = record_.records;
    set_.places = record_.places;
    set_.state_segments = record_.state_segments;
    set_.segment_count = count_of(record_.segments);
  }

  // Returns the first workspace.
  std::byte* allocate(const WorkspaceLayout& layout) {
    set_.worker_count = std::min(runner_->most_workers(), count);
    set_.workspace_bytes = layout.bytes();
    set_.fresh_words = static_cast<int>(layout.fresh_bytes() / sizeof(Word));
    const std::size_t of_workers = layout.bytes() * set_.worker_count;
    std::byte* const memory = array_for(memory_, of_workers + set_.records.bytes * count);
    set_.records.first = memory + of_workers;
    set_.records.count = count;
    return memory;
  }

  // The first scene finds the readings at the start. Each finds its own time step when it first advances.
  void start_records() {
    const SceneRecords& records = set_.records;
    const auto spread = [&](int scenes) {
      runner_->run(SpreadStage{reinterpret_cast<const Word*>(records.at_start), records.bytes / sizeof(Word),
                               records.first, records.bytes, scenes});
    };
    spread(1);
    SceneSet<Real> first = set_;
    first.records.count = first.worker_count = 1;
    runner_->advance(first, 0);
    executor_->start_copy(const_cast<std::byte*>(records.at_start) + records.readings,
                          records.part<std::byte>(0, records.readings),
                          record_.segments.front().in_record - records.readings);
    spread(count);
    executor_->wait();
  }

  // The executor waits for its work when it ends, so it ends before these do.
  Memory memory_, statuses_;
  std::array<Memory, 2> commands_;
  std::array<Memory, batch_field_count> outputs_;
  std::size_t own_bytes_ = 0;

  std::unique_ptr<Executor<Real>> executor_;
  Uploaded<Real> uploaded_;
  std::unique_ptr<SceneRunner<Real>> runner_;
  SceneSet<Real> set_{};
  WorkerViews<Real> views_{};
  RecordLayout record_;
  const std::int32_t* sources_ = nullptr;
  const Vec3<Real>* initial_displacements_ = nullptr;
};

}  // namespace

BatchState::BatchState(Model shared_model, Target chosen, int scenes)
    : owner(std::move(shared_model)),
      model(Access::data(owner)),
      target(std::move(chosen)),
      count(scenes),
      plan(make_plan(model, target)),
      materials(model, plan, target.options.precision, count) {}

std::unique_ptr<BatchState> make_batch_state(const Model& model, int count, const Options& options,
                                             double contact_room) {
  if (count < 1 || count > most_scenes)
    throw InputError(fmt::format("a batch has 1 to {} scenes, not {}", most_scenes, count));
  if (!(contact_room > 0 && contact_room <= most_contact_room))
    throw InputError(
        fmt::format("contact_room must be above 0 and at most {}, not {}", most_contact_room, contact_room));
  Tuning tuning;
  tuning.allow_resident = false;
  tuning.tile_multiple = 1;
  tuning.longest_fan = max_fan_length;
  Target target = choose_target(options, tuning);
  require_batchable(Access::data(model), target.options);
  if (target.gpu) {
    target.tuning.tile_bytes = bytes_per_tile;
  }
  const TeamSize team(target.options.threads);
  if (target.options.precision == Precision::float32)
    return std::make_unique<TypedBatch<float>>(model, target, count, contact_room);
  return std::make_unique<TypedBatch<double>>(model, target, count, contact_room);
}

}  // namespace tetfem::detail
