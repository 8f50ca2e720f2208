#include "solver/contact/device_contact.hpp"

#include <numeric>

#include "solver/contact/tree_builder.hpp"
#include "solver/model/constraints.hpp"

namespace tetfem::detail {
namespace {

// Relaxation is damped well enough for a quicker one.
constexpr double drift_rate_in_dynamics = 0.02;
constexpr double drift_rate_in_statics = 0.05;
constexpr int least_capacity = 1024;

// Returns the corners at each node, numbered 3 face + corner.
Csr connect_faces(std::span<SurfaceFace> faces, int node_count) {
  std::vector<std::int32_t> keys;
  for (const SurfaceFace& face : faces) keys.insert(keys.end(), face.nodes, face.nodes + 3);
  Csr corners = group_by_key(keys, node_count);
  for (int corner = 0; corner < count_of(keys); ++corner) {
    const auto onward = [&](int from, int places) { return faces[from / 3].nodes[(from + places) % 3]; };
    std::int32_t& wing = faces[corner / 3].wings[corner % 3] = keys[corner];  // stays if another rank has that face
    for (const int other : corners[onward(corner, 1)]) {
      if (onward(other, 1) == keys[corner]) wing = onward(other, 2);
    }
  }
  return corners;
}

template <class T>
T* take(std::byte*& memory, int count) {
  return reinterpret_cast<T*>(std::exchange(memory, memory + count * sizeof(T)));
}

}  // namespace

DeviceContact::DeviceContact(const ModelData& model, std::span<const std::int32_t> numbers, int node_count,
                             std::span<const LoadSlot> loads, ContactExecutor& executor, bool on_host)
    : model_(model), executor_(executor), on_host_(on_host) {
  order_nodes(numbers);
  const ContactScales& scales = model.table(contact_scales).front();
  data_.first_added_node = data_.node_count = count_of(nodes_);
  data_.tool_count = count_of(model.setup.tools);
  data_.support_count = model.table(attachment_table).empty() ? 0 : count_of(model.setup.supports);
  data_.touches_itself = model.setup.contact.has_value();
  data_.has_free_tools = model.has_free_tools();
  data_.is_dynamic = model.is_dynamic();
  data_.has_support_states = model.conditions.has_support_states;
  data_.leads = model.part.leads();
  data_.friction = model.setup.contact.value_or(Contact{}).friction;
  data_.typical_size = scales.size;
  data_.extent = diagonal_of(model.report.bounds);
  data_.least_stiffness = scales.least_stiffness;
  data_.stiffening = 1;
  data_.drift_rate = model.is_dynamic() ? drift_rate_in_dynamics : drift_rate_in_statics;
  const double quantum = std::ldexp(1.0, std::ilogb(scales.least_force) - 48);
  data_.units = {quantum, 1 / quantum, scales.size};

  Arena arena;
  add_surface(arena, numbers, loads);
  add_tools(arena, node_count);
  add_working_space(arena);
  std::byte* report = nullptr;
  data_.report_bytes = sizeof(ContactStatus) + data_.tool_count * (sizeof(ToolTotals) + sizeof(RigidState)) +
                       (data_.tool_count + 1) * sizeof(Depths);
  arena.add_zeros(report, data_.report_bytes);
  place(arena);
  data_.status = take<ContactStatus>(report, 1);
  data_.totals = take<ToolTotals>(report, data_.tool_count);
  data_.bodies = take<RigidState>(report, data_.tool_count);
  data_.depths = take<Depths>(report, data_.tool_count + 1);

  ContactStatus status{};
  grow(status, least_capacity + data_.face_count / 2 + room_.pairs +
                   2 * (data_.tie_count + count_of(model.table(attachment_table))));
  send(data_.status, {status});
  write_free_tools({});
  connect_ranks();
  executor_.bind_contact(data_, exchange_ ? &*exchange_ : nullptr);
}

void DeviceContact::prepare_for_cuts(const CutMesh& mesh, CutSurface& surface, std::span<const std::int32_t> numbers,
                                     Patcher& patcher, std::function<int(int)> load_of) {
  cuts_.emplace(mesh, surface, data_, numbers, places_, face_numbers_, patcher, std::move(load_of));
  surface_ = &surface;
  patcher_ = &patcher;
  follow_cuts(true);  // so that all faces follow one rule of ownership
}

void DeviceContact::follow_cuts(bool everything) {
  if (everything) write(pairs_field, {});
  cuts_->follow(everything);
  patcher_->flush();
  has_new_surface_ = true;
}

void DeviceContact::resist(std::span<const Resistance> wanted) {
  has_new_surface_ |= cuts_->add_nodes_for(wanted);
  has_new_surface_ |= cuts_->resist(wanted);
  patcher_->flush();
}

void DeviceContact::send_cuts() {
  patcher_->send();
  executor_.rebind_contact(data_);
  if (std::exchange(has_new_surface_, false)) run({ContactJob::prune});
}

void DeviceContact::place(const Arena& arena) {
  arena.place_at(executor_.allocate_for_contact(arena.bytes(), on_host_), executor_);
}

void DeviceContact::order_nodes(std::span<const std::int32_t> numbers) {
  const std::span rows = model_.table(contact_node_table);
  std::vector<std::int32_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int row) { return numbers[rows[row].nodes[0]]; });
  places_.resize(rows.size());
  for (const int row : order) {
    places_[row] = count_of(nodes_);
    nodes_.push_back(rows[row]);
  }
}

int DeviceContact::index_of(int model_node) const {
  const std::span rows = model_.table(contact_node_table);
  const auto found =
      std::ranges::lower_bound(rows, model_node, {}, [](const ContactNodeRow& row) { return row.nodes[0]; });
  return found != rows.end() && found->nodes[0] == model_node ? places_[found - rows.begin()] : -1;
}

void DeviceContact::add_surface(Arena& arena, std::span<const std::int32_t> numbers, std::span<const LoadSlot> loads) {
  const auto rest = [&](int node) { return vec_of(model_.mesh.nodes[node]) - origin_of(model_); };
  const std::span rows = model_.table(contact_face_table);
  std::vector<Triple> centres;
  std::vector<std::int32_t> bodies;
  for (const ContactFaceRow& row : rows) {
    centres.push_back((1.0 / 3) * (rest(row.nodes[0]) + rest(row.nodes[1]) + rest(row.nodes[2])));
    bodies.push_back(nodes_[index_of(row.nodes[0])].body);
  }
  TreeShape tree = build_tree(centres, bodies);
  std::vector<SurfaceFace> faces;
  for (const int index : tree.order) {
    const auto& [a, b, c] = rows[index].nodes;
    faces.push_back({{index_of(a), index_of(b), index_of(c)}, {}, rows[index].own_corners, rows[index].own_edges});
    face_numbers_.push_back(rows[index].number);
  }
  const Csr corners = connect_faces(faces, data_.node_count);
  std::vector<FaceCorner> at_nodes;
  at_nodes.reserve(corners.items.size());
  for (const int i : corners.items)
    at_nodes.push_back({i / 3, faces[i / 3].nodes[(i + 1) % 3], faces[i / 3].nodes[(i + 2) % 3]});
  std::vector<ContactNode> nodes;
  for (int i = 0; i < data_.node_count; ++i) {
    const auto& [node, number, body, host, size, thickness, stiffness] = nodes_[i];
    nodes.push_back({rest(node[0]),
                     size,
                     thickness,
                     stiffness,
                     numbers[node[0]],
                     0,
                     corners.offsets[i],
                     corners.offsets[i + 1],
                     {-1, -1},
                     body,
                     host,
                     model_.part.counts(node[0]) ? 1 : 0});
  }
  for (int row = 0; row < data_.node_count; ++row) nodes[places_[row]].load = loads[row].slot;
  for (int use = 0; use < 6 * count_of(model_.mesh.edge_nodes) && data_.touches_itself; ++use) {
    const int middle = index_of(model_.mesh.edge_nodes[use / 6][use % 6]);
    if (middle >= 0 && !corners[middle].empty())
      std::ranges::transform(ends_of(model_.mesh.tets[use / 6], use % 6), nodes[middle].ends,
                             [&](int end) { return index_of(end); });
  }
  for (auto [tie] : model_.table(tie_table)) {
    for (std::int32_t& node : std::span(tie.nodes, tie.count)) node = index_of(node);
    ties_.push_back(tie);
  }
  data_.face_count = count_of(faces);
  data_.tie_count = count_of(ties_);
  data_.level_count = count_of(tree.level_starts) - 1;
  data_.added.first = data_.face_count;
  CutContact::add_tree(room_, data_.added, tree.branches);
  nodes.resize(nodes.size() + room_.nodes);
  faces.resize(faces.size() + room_.faces);
  at_nodes.resize(at_nodes.size() + room_.corners);
  arena.add_unset(data_.embeddings, room_.nodes);
  arena.add(data_.nodes, std::move(nodes));
  arena.add(data_.faces, std::move(faces));
  arena.add(data_.corners, std::move(at_nodes));
  arena.add(data_.ties, ties_);
  arena.add(data_.normals, std::vector<Bounds>(data_.touches_itself ? tree.branches.size() : 0, Bounds::empty()));
  arena.add(data_.tree, std::move(tree.branches));
  arena.add(data_.level_starts, std::move(tree.level_starts));
}

void DeviceContact::add_tools(Arena& arena, int node_count) {
  const std::span rows = model_.table(tool_table);
  std::vector<ToolData>& tools = arena.keep(std::vector<ToolData>(rows.size()));
  for (std::size_t i = 0; i < rows.size(); ++i) {
    tools[i] = rows[i].data;
    tools[i].first_node += node_count;
    const auto [x, y, z] = tools[i].body.grid.points;
    arena.add_unset(tools[i].body.grid.values, std::size_t{1} * x * y * z,
                    model_.table(tool_distances).data() + rows[i].first_distance);
  }
  arena.add(data_.tools, tools);
  arena.after_placing([this, &tools] {
    for (const ToolData& tool : tools) bodies_.push_back(tool.body);
  });
  arena.add_unset(data_.features, model_.table(tool_features).size(), model_.table(tool_features).data());
  arena.add_unset(data_.tool_trees, model_.table(tool_branches).size(), model_.table(tool_branches).data());
  arena.add(data_.holds, holds_of_supports());
  if (!rows.empty()) data_.first_pose = model_.conditions.controls[rows.front().control].first_value;
}

std::vector<Hold> DeviceContact::holds_of_supports() const {
  std::vector<Hold> holds(nodes_.size() + room_.nodes);
  for (const auto& [node, support, tool] : model_.table(attachment_table)) {
    const Vec rest = vec_of(model_.mesh.nodes[node[0]]) - origin_of(model_);
    holds[index_of(node[0])] = {model_.table(tool_table)[tool].data.start.to_own(rest), tool, support};
  }
  return holds;
}

void DeviceContact::add_working_space(Arena& arena) {
  const std::size_t nodes = data_.node_count + room_.nodes;
  const std::size_t tools = data_.tool_count;
  arena.add_zeros(data_.near_nodes, nodes);
  arena.add_zeros(data_.chains, nodes + 1);
  arena.add_zeros(data_.states, nodes);
  arena.add_zeros(data_.vertices, data_.touches_itself && model_.is_quadratic() ? nodes : 0);
  arena.after_placing([this] { data_.vertices = data_.vertices != nullptr ? data_.vertices : data_.states; });
  arena.add_zeros(data_.staged, on_host_ ? 2 * nodes + 1 : 0);
  arena.add_zeros(data_.projections, nodes);
  arena.add_zeros(data_.balls, nodes);
  arena.add_zeros(data_.watches, nodes);
  arena.add_zeros(data_.starts, nodes_.size());
  arena.add_zeros(data_.insets, nodes);
  arena.add_zeros(data_.hold_forces, data_.support_count > 0 ? nodes : 0);
  arena.add_zeros(data_.sums, nodes);
  arena.add_zeros(data_.remote_sums, model_.part.is_whole() ? 0 : nodes);
  arena.add_zeros(data_.forces, nodes);
  arena.add_zeros(data_.inputs, tools);
  arena.add_zeros(data_.tool_states, tools);
  arena.add_zeros(data_.tool_sums, tools * tool_slots);
  arena.add_zeros(data_.saved_bodies, tools);
  arena.add_zeros(data_.saved_depths, tools + 1);
  arena.add_zeros(data_.has_let_go, data_.support_count);
}

void DeviceContact::connect_ranks() {
  const Part& part = model_.part;
  if (part.is_whole()) return;
  std::vector<std::vector<std::int32_t>> shared(part.neighbours.size());
  for (int neighbour = 0; neighbour < count_of(shared); ++neighbour) {
    for (const int node : part.shared[neighbour]) {
      if (index_of(node) >= 0) shared[neighbour].push_back(index_of(node));
    }
  }
  exchange_.emplace(*part.ranks, part.neighbours, shared);
}

std::vector<Pair> DeviceContact::fetch_pairs(const ContactStatus& status) const {
  return fetch(status.lists.pairs[status.current], std::min(status.counts[status.current], status.lists.capacity));
}

void DeviceContact::add_lists(Arena& arena, ContactLists& lists, int capacity, bool is_fixed) {
  lists.capacity = capacity;
  lists.is_fixed = is_fixed;
  for (Pair*& list : lists.pairs) arena.add_zeros(list, capacity);
  arena.add_zeros(lists.saved, is_fixed ? 0 : capacity);  // a scene's record is its saved state
  arena.add_unset(lists.wakes, capacity);
  arena.add_unset(lists.sleeping, capacity);
  arena.add_unset(lists.next, capacity);
  arena.add_unset(lists.is_relisted, capacity);
  arena.add_zeros(lists.rows, capacity);  // the host reads these and the pairs, with their padding
}

// The old lists stay allocated, and all of them together are smaller than the new ones.
void DeviceContact::grow(ContactStatus& status, int capacity) {
  const std::vector<Pair> current = fetch_pairs(status);
  const std::vector<Pair> saved = fetch(status.lists.saved, status.saved_count);
  const std::vector<ContactRow> rows = fetch(status.lists.rows, status.row_count);
  ContactLists& lists = status.lists;
  Arena arena;
  add_lists(arena, lists, capacity);
  place(arena);
  send(lists.pairs[status.current], current);
  send(lists.saved, saved);
  send(lists.rows, rows);
  status.counts[status.current] = count_of(current);
  status.must_search = true;
}

bool DeviceContact::make_room() {
  const ContactStatus& seen = *report().status;
  if (seen.most_pairs <= seen.lists.capacity - seen.lists.capacity / 4) return false;
  ContactStatus status = fetch_status();
  const bool has_overflowed = status.most_pairs > status.lists.capacity;
  if (status.most_pairs < 0 || status.most_pairs > INT32_MAX / 64)
    throw SystemError("too many pairs of faces are near each other; the mesh has probably collapsed");
  grow(status, std::max(2 * status.lists.capacity, status.most_pairs + status.most_pairs / 2));
  send(data_.status, {status});
  return has_overflowed;
}

ContactReport DeviceContact::report() const {
  const std::byte* const copy = executor_.contact_report();
  const auto in_copy = [&]<class T>(T* pointer) {
    return reinterpret_cast<const T*>(
        copy + (reinterpret_cast<std::byte*>(pointer) - reinterpret_cast<std::byte*>(data_.status)));
  };
  return {in_copy(data_.status), in_copy(data_.totals), in_copy(data_.bodies), in_copy(data_.depths)};
}

double DeviceContact::peak_penetration() const {
  const std::span depths(report().depths, data_.tool_count + 1);
  return model_.part.most(std::ranges::max(depths, {}, &Depths::peak_share).peak_share);
}

void DeviceContact::add_travel(Reduction& check) const {
  for (int index = 0; index < data_.tool_count && data_.has_free_tools; ++index) {
    const ToolData& tool = model_.table(tool_table)[index].data;
    if (!tool.is_free()) continue;
    const double travel = length_of(report().bodies[index].centre - tool.start.to_world(tool.inertia.centre));
    check.farthest = std::max(check.farthest, travel);
    check.sanity += travel;
  }
}

void DeviceContact::add_balance(const Vec& gravity, Reduction& balance) const {
  for (int index = 0; index < data_.tool_count && data_.has_free_tools; ++index) {
    const ToolData& tool = model_.table(tool_table)[index].data;
    if (!tool.is_free()) continue;
    const ToolTotals& totals = report().totals[index];
    const Vec weight = tool.inertia.mass * gravity;
    const Vec force = weight + totals.force + totals.plane_force;
    const Vec torque = (1 / tool.outer_radius) * (totals.torque + totals.plane_torque);
    balance.residual_squares += dot(force, force) + dot(torque, torque);
    balance.load_squares += dot(weight, weight);
    balance.gross_load += length_of(weight);
  }
}

std::vector<Depths> DeviceContact::depths() const {
  std::vector<Depths> all = fetch(data_.depths, data_.tool_count + 1);
  model_.part.merge_each(std::span(all), [](const Depths& a, const Depths& b) {
    return Depths{std::max(a.now, b.now), std::max(a.peak, b.peak), std::max(a.peak_share, b.peak_share)};
  });
  return all;
}

std::vector<double> DeviceContact::normal_forces() const {
  std::vector<double> forces(model_.node_capacity());
  const std::vector<Vec4<double>> found = fetch(data_.forces, data_.node_count);
  for (int i = 0; i < count_of(found); ++i) {
    const int node = i < count_of(nodes_) ? nodes_[i].nodes[0] : cuts_->copy_at(i);
    if (node >= 0) forces[node] = found[i].w;
  }
  return forces;
}

std::vector<Vec> DeviceContact::attachment_forces() const {
  std::vector<Vec> forces(data_.support_count > 0 ? model_.masses.size() : 0);
  const std::vector<Vec> found = fetch(data_.hold_forces, forces.empty() ? 0 : nodes_.size());
  for (std::size_t i = 0; i < found.size(); ++i) forces[nodes_[i].nodes[0]] = found[i];
  return forces;
}

Couplings DeviceContact::couplings() const {
  const ContactStatus status = fetch_status();
  const std::vector<Pair> pairs = fetch_pairs(status);
  std::vector<ContactRow> rows = fetch(status.lists.rows, status.row_count);
  std::ranges::sort(rows, {}, [&](const ContactRow& row) {
    return std::tuple(pairs[row.pair].kind, pairs[row.pair].first, pairs[row.pair].second);
  });
  return couplings_of(model_, rows, nodes_, fetch(data_.nodes, nodes_.size()), ties_,
                      fetch(data_.tool_states, data_.tool_count));
}

}  // namespace tetfem::detail
