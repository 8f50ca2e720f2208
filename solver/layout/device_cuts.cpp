#include "solver/layout/device_cuts.hpp"

#include <numeric>

#include "solver/layout/upload.hpp"

namespace tetfem::detail {
namespace {

std::vector<std::int32_t> numbers_of_nodes(const ModelData& model, std::span<const std::int32_t> order) {
  std::vector<std::int32_t> numbers(model.node_capacity());
  for (int node = 0; node < count_of(order); ++node) numbers[order[node]] = node;
  return numbers;
}

}  // namespace

Cuts::Cuts(const ModelData& model) : mesh(model) {
  if (model.can_touch()) surface.emplace(surface_for_contact(mesh));
}

void Cuts::commit() {
  mesh.commit();
  if (!surface) return;
  surface->forget_changes();
  surface->update();
}

template <class Real>
DeviceCuts<Real>::DeviceCuts(Cuts& cuts, const Plan& plan, std::span<const std::int32_t> node_order,
                             Uploaded<Real>& uploaded, Executor<Real>& executor)
    : mesh_(cuts.mesh),
      model_(mesh_.model()),
      node_order_(node_order),
      uploaded_(uploaded),
      executor_(executor),
      nodes_(uploaded.problem.nodes),
      uncut_nodes_(nodes_),
      numbers_(numbers_of_nodes(model_, node_order)),
      patcher_(executor, model_.cutting->pooled),
      loads_(mesh_, numbers_, uncut_nodes_, uploaded.stages, executor, patcher_),
      tiles_(plan.tiling.tiles),
      tile_of_fan_(plan.tiling.fans.size()),
      tet_at_(uploaded.order.tet_at),
      place_of_tet_(model_.mesh.tets.size()),
      slot_of_piece_(model_.mesh.tets.size() + model_.cutting->pieces, -1),
      tet_of_slot_(model_.cutting->pooled),
      first_of_slot_(tet_of_slot_.size(), -1),
      added_of_slot_(tet_of_slot_.size(), -1),
      entries_(tet_of_slot_.size() + 1),
      place_of_node_(model_.node_capacity(), -1),
      uses_(model_.node_capacity(), 6 * model_.cutting->pooled),
      changed_nodes_(model_.node_capacity()),
      known_nodes_(count_of(model_.mesh.nodes)) {
  for (int tile = 0; tile < count_of(tiles_); ++tile)
    std::fill_n(tile_of_fan_.begin() + tiles_[tile].first_fan, tiles_[tile].fan_count, tile);
  for (int place = 0; place < count_of(tet_at_); ++place) {
    if (tet_at_[place] >= 0) place_of_tet_[tet_at_[place]] = place;
  }
  pooled_nodes_.reserve(model_.node_capacity());
  uses_of_node_.reserve(mesh_.most_uses());
  siblings_.reserve(model_.cutting->pooled);
  pool_.has_dashpots = model_.is_dynamic();
  pool_.topology.assembly = Assembly::gather;
  pool_.topology.layout = Layout::flat;
  pool_.topology.unit_count = model_.cutting->pooled;
  add_arrays();
  keep_arrays();
  if (cuts.surface) {
    uploaded.contact->prepare_for_cuts(mesh_, *cuts.surface, numbers_, patcher_, [this](int copy) {
      return loads_.slot_of(copy, model_.conditions.contact_value);
    });
  }
  send();
}

template <class Real>
void DeviceCuts<Real>::add_arrays() {
  const std::size_t pooled = model_.cutting->pooled;
  const Problem<Real>& problem = uploaded_.problem;
  Arena arena;
  arena.add_unset(pool_.topology.tets, pooled);
  arena.add_unset(pool_.topology.weights, pooled);
  arena.add_unset(pool_.pieces, pooled);
  arena.add_unset(pool_.nodes, nodes_.capacity);
  arena.add_unset(pool_.uses, 6 * pooled);
  arena.add_unset(pool_.partials, 4 * pooled);
  arena.add_zeros(pool_forces_, nodes_.capacity);
  std::vector<std::int32_t> originals(nodes_.constraint_starts != nullptr ? nodes_.capacity : 0);
  std::iota(originals.begin(), originals.end(), 0);
  arena.add(originals_, std::move(originals));
  add_pool_materials(arena);
  if (!model_.is_dynamic()) {
    arena.add_zeros(scan_start_, nodes_.capacity);
    uploaded_.fields.add(scan_start_field, scan_start_, {.order = node_order_});
  }
  scan_.topology = problem.topology;
  scan_.units = uploaded_.order.unit_count;
  scan_.rest = nodes_.rest;
  scan_.now = nodes_.displacement;
  scan_.entry_of_unit = problem.materials.entry_of_unit;
  std::vector<double> stretches;
  stretches.reserve(model_.setup.materials.size());
  for (const Material& material : model_.setup.materials) stretches.push_back(material.tear_stretch.value_or(0));
  arena.add(scan_.tear_stretches, std::move(stretches));
  arena.add(scan_.tile_of_fan, tile_of_fan_);
  arena.add_zeros(scan_.findings.counts, 2);
  arena.add_unset(scan_.node_sides, nodes_.capacity);
  arena.place(executor_);
  scan_.before = model_.is_dynamic() ? nodes_.saved_displacement : scan_start_;
  if (!can_tear(model_.setup) && !has_cutting_tools(model_.setup)) return;
  Findings& findings = scan_.findings;
  findings.capacity = std::max(1 << 16, model_.cutting->pooled);
  findings.list = reinterpret_cast<Finding*>(executor_.allocate_for_contact(findings.capacity * sizeof(Finding), true));
  std::fill_n(findings.list, findings.capacity, Finding{});
  findings.scan = 1;
}

template <class Real>
void DeviceCuts<Real>::add_pool_materials(Arena& arena) {
  const std::size_t pooled = model_.cutting->pooled;
  const MaterialTable<Real>& own = uploaded_.problem.materials;
  MaterialTable<Real>& table = pool_.materials = own;
  table.field_size = table.unit_count = model_.cutting->pooled;
  const std::size_t histories = pooled * model_.materials.history_terms * history_fields<Real>;
  arena.add_unset(table.entry_of_unit, own.entry_of_unit != nullptr ? entries_.size() : 0);
  arena.add_unset(table.scales, own.scales != nullptr ? pooled : 0);
  arena.add_unset(table.fibres, own.fibres != nullptr ? 6 * pooled : 0);
  arena.add_zeros(table.history, histories);
  arena.add_zeros(table.saved_history, histories);
  register_histories(uploaded_.fields, model_, {history_field, dropped_history_field}, table.history, first_of_slot_);
  register_histories(uploaded_.fields, model_, {piece_history_field, dropped_piece_history_field}, table.history,
                     added_of_slot_);
}

template <class Real>
void DeviceCuts<Real>::keep_arrays() {
  const Topology& topology = uploaded_.problem.topology;
  const std::size_t nodes = nodes_.capacity;
  fans_ = patcher_.keep(topology.fans, topology.fan_count);
  tets_ = patcher_.keep(topology.tets, topology.unit_count);
  maps_ = patcher_.keep(nodes_.constraint_map, nodes);
  patcher_.keep(nodes_.rest, nodes);
  patcher_.keep(nodes_.displacement, nodes);
  patcher_.keep(nodes_.velocity, nodes);
  patcher_.keep(nodes_.pressure_factors, std::max(nodes_.pressure_channels - 1, 0) * nodes);
  patcher_.keep(nodes_.volume_factors, nodes);
  patcher_.keep(pool_forces_, nodes);
}

template <class Real>
void DeviceCuts<Real>::send() {
  patcher_.send();
  nodes_ = uncut_nodes_;
  if (mesh_.is_cut()) {
    const int added = mesh_.node_count() - count_of(model_.mesh.nodes);
    nodes_.count += added;
    nodes_.watched_count += added;
    nodes_.only_translations = false;
    nodes_.pool_forces = pool_forces_;
    nodes_.originals = originals_;
  }
  pool_.node_count = count_of(pooled_nodes_);
  executor_.bind_cuts(nodes_, pool_, loads_.stage());
  scan_.pool = pool_;
  scan_.node_count = nodes_.count;
  if (uploaded_.contact && uploaded_.contact->can_be_cut()) uploaded_.contact->send_cuts();
}

template <class Real>
void DeviceCuts<Real>::follow() {
  follow(mesh_.changed_elements(), mesh_.changed_nodes(), false);
}

template <class Real>
void DeviceCuts<Real>::rebuild() {
  patcher_.restore();
  loads_.reset();
  uploaded_.order.tet_at = tet_at_;
  for (std::vector<std::int32_t>* list : {&slot_of_piece_, &first_of_slot_, &added_of_slot_, &place_of_node_})
    std::ranges::fill(*list, -1);
  pooled_nodes_.clear();
  uses_.clear();
  pool_.piece_count = 0;
  known_nodes_ = count_of(model_.mesh.nodes);
  follow(mesh_.all_changed_elements(), mesh_.all_changed_nodes(), true);
  send();
}

template <class Real>
void DeviceCuts<Real>::follow(const IndexSet& elements, const IndexSet& nodes, bool everything) {
  const int first_new_slot = pool_.piece_count;
  for (int copy = known_nodes_; copy < mesh_.node_count(); ++copy) start_copy_of_node(copy);
  known_nodes_ = mesh_.node_count();
  if (!mesh_.moved_copies().empty()) patcher_.flush();
  for (const int copy : mesh_.moved_copies()) copy_motion(mesh_.original(copy), copy);
  changed_nodes_.clear();
  siblings_.clear();
  for (const int tet : elements) take_out(tet);
  const auto pool_piece = [&](int tet, const Piece& piece) {
    if (piece.is_live() && slot_of_piece_[piece.number] < 0) {
      int source = piece.number;
      const auto is_old = [&] { return slot_of_piece_[source] >= 0 && slot_of_piece_[source] < first_new_slot; };
      while (source != tet && !is_old()) source = mesh_.parent_of_piece(source);
      add_to_pool(tet, piece.number, is_old() ? slot_of_piece_[source] : -1);
    }
    if (piece.state != Piece::State::flat && slot_of_piece_[piece.number] >= 0) write_piece(tet, piece);
  };
  for (const int tet : elements) {
    for (const Piece& piece : mesh_.find_element(tet)->pieces()) pool_piece(tet, piece);
  }
  for (const int tet : siblings_) {
    if (!elements.has(tet)) mesh_.for_each_piece(tet, [&](const Piece& piece) { pool_piece(tet, piece); });
  }
  for (int slot = first_new_slot / 2 * 2; slot < pool_.piece_count && pool_.materials.entry_of_unit != nullptr;
       slot += 2) {
    using Two = std::array<std::uint16_t, 2>;
    patcher_.write(reinterpret_cast<const Two*>(pool_.materials.entry_of_unit + slot),
                   {entries_[slot], entries_[slot + 1]});
  }
  // A node that has lost all its elements stops, but its copies take its velocity first.
  if (std::ranges::any_of(nodes, [&](int copy) { return !mesh_.copy(copy).is_live; })) patcher_.flush();
  for (const int copy : nodes) write_node(copy);
  for (const int copy : changed_nodes_) {
    if (place_of_node_[copy] < 0) {
      place_of_node_[copy] = count_of(pooled_nodes_);
      pooled_nodes_.push_back(copy);
    }
    patcher_.write(&nodes_.velocity[numbers_[copy]].w, static_cast<Real>(-1 / mesh_.copy(copy).inertia));
  }
  if (!std::ranges::all_of(changed_nodes_, [&](int copy) { return write_uses(copy, false); })) {
    patcher_.flush();
    uses_.clear();
    for (const int copy : pooled_nodes_) assert_that(write_uses(copy, true), "the pool's uses fit in their array");
  }
  loads_.follow(nodes, elements);
  if (uploaded_.contact && uploaded_.contact->can_be_cut()) uploaded_.contact->follow_cuts(everything);
  patcher_.flush();
}

template <class Real>
void DeviceCuts<Real>::start_copy_of_node(int copy) {
  int source = copy;
  while (source >= known_nodes_) source = mesh_.copy(source).parent;
  copy_motion(copy, source);
  if (originals_ != nullptr) patcher_.write(originals_ + numbers_[copy], numbers_[mesh_.original(copy)]);
}

template <class Real>
void DeviceCuts<Real>::copy_motion(int copy, int source) {
  const auto take = [&](const auto* field) {
    if (field != nullptr) patcher_.copy(&field[numbers_[copy]].x, &field[numbers_[source]].x, 3);
  };
  for (const Vec4<Real>* field : {nodes_.displacement, nodes_.velocity, nodes_.lanczos.state}) take(field);
  take(nodes_.rest);
  for (const Vec3<Real>* field :
       {nodes_.saved_displacement, nodes_.saved_partner, nodes_.lanczos.latest, nodes_.lanczos.next, scan_start_})
    take(field);
}

template <class Real>
void DeviceCuts<Real>::take_out(int tet) {
  std::vector<std::int32_t>& tet_at = uploaded_.order.tet_at;
  if (tet_at[place_of_tet_[tet]] < 0) return;
  const int units = uploaded_.order.unit_count;
  const int unit = place_of_tet_[tet] % units;
  for (int place = unit; place < count_of(tet_at) && tet_at[place] >= 0; place += units)
    siblings_.push_back(std::exchange(tet_at[place], -1));
  const Topology& topology = uploaded_.problem.topology;
  if (fans_.empty()) {
    const std::int32_t node = tets_[unit].nodes[0];
    return patcher_.write(topology.tets + unit, {{node, node, node, node}});
  }
  Fan fan = fans_[unit];
  const auto spare = static_cast<std::uint32_t>(tiles_[tile_of_fan_[unit]].node_count);
  for (std::uint32_t& entry : fan.entries) entry = (entry & ~(node_mask << fan_node_shift)) | spare << fan_node_shift;
  patcher_.write(topology.fans + unit, fan);
}

// With no source, its history is still in the layout.
template <class Real>
void DeviceCuts<Real>::add_to_pool(int tet, int piece, int source_slot) {
  assert_that(pool_.piece_count < model_.cutting->pooled, "the pieces fit in the pool");
  const int slot = slot_of_piece_[piece] = pool_.piece_count++;
  tet_of_slot_[slot] = tet;
  first_of_slot_[slot] = piece == tet ? piece : -1;
  added_of_slot_[slot] = piece == tet ? -1 : piece - count_of(model_.mesh.tets);
  const std::vector<std::uint16_t>& entries = model_.materials.arrays.entry_of_unit;
  entries_[slot] = entries.empty() ? 0 : entries[tet];
  const MaterialTable<Real>& own = uploaded_.problem.materials;
  const MaterialTable<Real>& table = pool_.materials;
  const auto take = [&](const Real* to, const Real* from, std::ptrdiff_t stride, int fields) {
    for (int field = 0; field < fields; ++field)
      patcher_.copy(to + field * table.field_size + slot, from + field * stride);
  };
  if (own.scales != nullptr) take(table.scales, own.scales + place_of_tet_[tet], 0, 1);
  if (own.fibres != nullptr) take(table.fibres, own.fibres + place_of_tet_[tet], own.field_size, 6);
  if (own.history == nullptr) return;
  take(table.history, source_slot < 0 ? own.history + place_of_tet_[tet] : table.history + source_slot,
       (source_slot < 0 ? own : table).field_size, model_.materials.history_terms * history_fields<Real>);
}

template <class Real>
void DeviceCuts<Real>::write_piece(int tet, const Piece& piece) {
  TetNodes nodes{};
  for (int i = 0; i < 4; ++i) {
    nodes.nodes[i] = numbers_[piece.nodes[i]];
    changed_nodes_.add(piece.nodes[i]);
  }
  const int slot = slot_of_piece_[piece.number];
  const double dashpot_mass = piece.is_live() ? dashpot_share(piece.share) * piece.share * mesh_.mass_of(tet) / 4 : 0;
  patcher_.write(pool_.topology.tets + slot, nodes);
  patcher_.write(pool_.topology.weights + slot, piece.is_live() ? piece.share * piece.softening : 0);
  patcher_.write(pool_.pieces + slot, {static_cast<float>(dashpot_mass), piece.is_live() ? piece.corners : 0});
  if (!piece.is_live()) first_of_slot_[slot] = added_of_slot_[slot] = -1;
}

template <class Real>
void DeviceCuts<Real>::write_node(int copy) {
  const NodeCopy it = mesh_.copy(copy);
  const int node = numbers_[copy];
  changed_nodes_.add(copy);
  for (int channel = 0; channel < std::max(nodes_.pressure_channels, 1); ++channel) {
    patcher_.write(channel == 0 ? &nodes_.rest[node].w
                                : nodes_.pressure_factors + std::ptrdiff_t{channel - 1} * nodes_.capacity + node,
                   static_cast<Real>(pressure_factor_of(it.compliances[channel])));
  }
  patcher_.write(&nodes_.displacement[node].w, static_cast<Real>(it.mass));
  if (!it.is_live) patcher_.write(reinterpret_cast<const Vec3<Real>*>(nodes_.velocity + node), {});
  if (nodes_.volume_factors != nullptr)
    patcher_.write(nodes_.volume_factors + node, static_cast<Real>(it.volume_factor));
  if (nodes_.lanczos.state != nullptr) {
    // Its bound has changed with no deformation; see `reduce_stability`.
    patcher_.write(nodes_.lanczos.measured_bounds + node, -1);
  }
  const std::span rows = constraints_at(model_, it.original);
  if (rows.empty()) return;
  ConstraintMap map = it.constraints != 0 ? maps_[numbers_[it.original]] : ConstraintMap{};
  if (map.listed == 0) map = map_of_axes(model_, HeldBy(rows, it.constraints).rows());
  patcher_.write(nodes_.constraint_map + node, map);
}

template <class Real>
bool DeviceCuts<Real>::write_uses(int copy, bool tightly) {
  uses_of_node_.clear();
  mesh_.for_each_use(copy, [&](int /*tet*/, int corner, const Piece& piece) {
    if (slot_of_piece_[piece.number] < 0) return;
    uses_of_node_.push_back(flat_source(model_.cutting->pooled, slot_of_piece_[piece.number], corner));
  });
  const int first = uses_.place(copy, count_of(uses_of_node_), tightly);
  if (first < 0) return false;
  int end = first;
  for (const int use : uses_of_node_) patcher_.write(pool_.uses + end++, use);
  patcher_.write(pool_.nodes + place_of_node_[copy], {numbers_[copy], first, end});
  return true;
}

template <class Real>
void DeviceCuts<Real>::start_scan(const ScanTask& task) {
  scan_.task = task;
  if (task.job == ScanFor::removal) scan_.task.body = uploaded_.contact->body_of(task.tool);
  executor_.start_scan(scan_);
}

template <class Real>
std::span<Finding> DeviceCuts<Real>::finish_scan() {
  Findings& findings = scan_.findings;
  int count = 0;
  for (; count < findings.capacity && findings.list[count].scan == findings.scan; ++count)
    findings.list[count].scan = 0;
  findings.scan = 3 - findings.scan;
  return {findings.list, static_cast<std::size_t>(count)};
}

template <class Real>
void DeviceCuts<Real>::renumber(std::span<Finding> findings) const {
  for (Finding& it : findings) {
    it.unit = it.unit < 0 ? tet_of_slot_[~it.unit] : tet_at_[it.k * uploaded_.order.unit_count + it.unit];
    for (std::int32_t& node : it.nodes) node = mesh_.original(node_order_[node]);
  }
}

template <class Real>
void DeviceCuts<Real>::mark_start() {
  executor_.start_copy(scan_start_, nodes_.saved_displacement, nodes_.count * sizeof(Vec3<Real>));
}

template <class Real>
void DeviceCuts<Real>::restore_histories() const {
  const MaterialTable<Real>& table = pool_.materials;
  const std::size_t fields = model_.materials.history_terms * history_fields<Real>;
  if (pool_.piece_count > 0)
    executor_.start_copy(table.history, table.saved_history, fields * table.field_size * sizeof(Real));
}

template class DeviceCuts<float>;
template class DeviceCuts<double>;

}  // namespace tetfem::detail
