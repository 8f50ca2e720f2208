// Contact's state fields, as docs/checkpoints.md lays them out. They count faces and nodes as the whole mesh does, and
// a rank passes over the rows that are not its own.

#include <bit>

#include "solver/contact/device_contact.hpp"

namespace tetfem::detail {
namespace {

using PairNumbers = std::array<double, pair_width>;
using BodyNumbers = std::array<double, free_tool_width - 1>;

bool first_is_on_face(PairKind kind) { return kind <= PairKind::edge_line; }

// -1 unless it is a whole number below `end`.
int index_in(double value, std::size_t end) {
  return value >= 0 && value < static_cast<double>(end) && value == std::floor(value) ? static_cast<int>(value) : -1;
}

void for_each_row(std::span<const double> values, std::size_t width, const auto& visit) {
  for (; values.size() >= width; values = values.subspan(width)) visit(values.first(width));
}

std::vector<double> flattened(std::vector<PairNumbers> rows) {
  std::ranges::sort(rows);
  std::vector<double> values;
  for (const PairNumbers& row : rows) values.insert(values.end(), row.begin(), row.end());
  return values;
}

}  // namespace

int DeviceContact::node_numbered(double number) const {
  const std::span rows = model_.table(contact_node_table);
  const auto found =
      std::ranges::lower_bound(rows, number, {}, [](const ContactNodeRow& row) { return 1.0 * row.number; });
  if (found != rows.end() && found->number == number) return places_[found - rows.begin()];
  return cuts_ ? cuts_->node_numbered(number) : -1;
}

double DeviceContact::number_of(int node) const {
  return node < count_of(nodes_) ? nodes_[node].number : cuts_->number_of(node);
}

int DeviceContact::copy_at(int node) const {
  return node < count_of(nodes_) ? nodes_[node].nodes[0] : cuts_->copy_at(node);
}

std::vector<double> DeviceContact::read(std::string_view name) const {
  if (name == pairs_field) return read_pairs();
  std::vector<double> values;
  if (name == grasps_field || name == cut_grasps_field) {
    if (name == grasps_field) values.resize(std::size_t{4} * model_.node_capacity());
    const std::vector<Hold> holds = fetch(data_.holds, data_.node_count);
    for (int i = 0; i < count_of(holds); ++i) {
      const std::array row{holds[i].point.x, holds[i].point.y, holds[i].point.z, holds[i].tool + 1.0};
      if (!holds[i].is_grasp() || (copy_at(i) >= 0) != (name == grasps_field)) continue;
      if (copy_at(i) < 0) values.insert(values.end(), {number_of(i), row[0], row[1], row[2], row[3]});
      if (copy_at(i) >= 0) std::ranges::copy(row, &values[std::size_t{4} * copy_at(i)]);
    }
  } else if (name == resistances_field) {
    for (const auto& [tet, tool, at, force] : cuts_ ? cuts_->resistances() : std::span<const Resistance>{}) {
      if (tet >= 0) values.insert(values.end(), {1.0 * tet, 1.0 * tool, at[0], at[1], at[2], at[3], force});
    }
  } else if (name == free_tools_field) {
    const std::vector<RigidState> bodies = fetch(data_.bodies, data_.tool_count);
    for (int tool = 0; tool < data_.tool_count; ++tool) {
      if (model_.setup.tools[tool].mass == 0) continue;
      values.push_back(tool);
      std::ranges::copy(std::bit_cast<BodyNumbers>(bodies[tool]), std::back_inserter(values));
    }
  } else if (name == insets_field) {
    const std::vector<double> insets = fetch(data_.insets, fetch_status().flags.has_begun ? data_.node_count : 0);
    for (int row = 0; row < count_of(insets); ++row) {
      const int i = row < count_of(places_) ? places_[row] : row;
      if (insets[i] > 0 && number_of(i) != -1) values.insert(values.end(), {number_of(i), insets[i]});
    }
  } else if (fetch_status().flags.has_begun) {
    const std::vector<Depths> all = depths();
    for (int i = 0; i < count_of(all); ++i) values.insert(values.end(), {1.0 * i, all[i].peak, all[i].peak_share});
  }
  return values;
}

std::vector<double> DeviceContact::read_pairs() const {
  std::vector<PairNumbers> rows;
  const auto on_whole = [&](int feature) {
    return feature / 4 < data_.added.first ? feature_of(face_numbers_[feature / 4], feature % 4) : feature;
  };
  for (const Pair& pair : fetch_pairs(fetch_status())) {
    if (pair.engagement == Engagement::none) continue;
    const double first = first_is_on_face(pair.kind)   ? on_whole(pair.first)
                         : pair.kind == PairKind::hold ? number_of(pair.first)
                                                       : pair.first;
    const auto& [normal, shear] = pair.force;
    rows.push_back({1.0 * static_cast<int>(pair.kind), first,
                    1.0 * (is_on_itself(pair.kind) ? on_whole(pair.second) : pair.second),
                    1.0 * static_cast<int>(pair.engagement), normal, shear.x, shear.y, shear.z});
  }
  return flattened(std::move(rows));
}

void DeviceContact::write(std::string_view name, std::span<const double> values) {
  if (name == resistances_field) return write_resistances(values);
  ContactStatus status = fetch_status();
  if (name == cut_grasps_field) {
    write_cut_grasps(values);
  } else if (name == pairs_field) {
    write_pairs(values, status);
  } else if (name == grasps_field) {
    write_grasps(values);
  } else if (name == free_tools_field) {
    write_free_tools(values);
  } else if (name == insets_field) {
    std::vector<double> insets(data_.node_count);
    for_each_row(values, 2, [&](std::span<const double> row) {
      if (const int node = node_numbered(row[0]); node >= 0) insets[node] = std::clamp(row[1], 0.0, data_.extent);
    });
    send(data_.insets, insets);
  } else {
    std::vector<Depths> depths(data_.tool_count + 1);
    for_each_row(values, 3, [&](std::span<const double> row) {
      if (const int i = index_in(row[0], depths.size()); i >= 0)
        depths[i] = {0, std::max(depths[i].peak, row[1]), std::max(depths[i].peak_share, row[2])};
    });
    send(data_.depths, depths);
    status.flags = {!values.empty(), !values.empty()};
  }
  status.must_search = true;
  send(data_.status, {status});
}

std::optional<Pair> DeviceContact::pair_from(std::span<const double> row,
                                             std::span<const std::int32_t> face_places) const {
  const int number = index_in(row[0], 1 + static_cast<int>(PairKind::point_plane));
  if (number < 0 || (row[3] != 1 && row[3] != 2)) return std::nullopt;
  const auto kind = static_cast<PairKind>(number);
  const auto on_device = [&](double value) {
    const int feature = index_in(value, 4 * face_places.size());
    return feature < 0 || feature % 4 == 3 || face_places[feature / 4] < 0
               ? -1
               : feature_of(face_places[feature / 4], feature % 4);
  };
  const std::size_t features = model_.table(tool_features).size();
  const int first = first_is_on_face(kind)   ? on_device(row[1])
                    : kind == PairKind::hold ? node_numbered(row[1])
                    : kind == PairKind::tie  ? index_in(row[1], ties_.size())
                                             : index_in(row[1], data_.leads ? features : 0);
  const bool meets_feature = kind == PairKind::face_point || kind == PairKind::edge_line;
  const int second = is_on_itself(kind)      ? on_device(row[2])
                     : kind == PairKind::tie ? 0
                                             : index_in(row[2], meets_feature ? features : data_.tool_count);
  if (first < 0 || second < 0 ||
      (kind == PairKind::hold && first < count_of(nodes_) && !model_.part.counts(nodes_[first].nodes[0])))
    return std::nullopt;
  return Pair{kind, static_cast<Engagement>(row[3]), {}, first, second, {row[4], {row[5], row[6], row[7]}}, {}, {}};
}

void DeviceContact::write_pairs(std::span<const double> values, ContactStatus& status) {
  std::vector<std::int32_t> face_places(model_.table(contact_scales).front().face_count, -1);
  for (int face = 0; face < data_.added.first; ++face) face_places[face_numbers_[face]] = face;
  for (int face = data_.added.first; face < data_.face_count; ++face) face_places.push_back(face);
  for (int face = 0; cuts_ && face < std::min(count_of(face_places), count_of(surface_->faces())); ++face) {
    if (!surface_->faces()[face].is_live()) face_places[face] = -1;
  }
  std::vector<Pair> pairs;
  for_each_row(values, pair_width, [&](std::span<const double> row) {
    if (const std::optional<Pair> pair = pair_from(row, face_places)) pairs.push_back(*pair);
  });
  if (count_of(pairs) > status.lists.capacity) grow(status, 2 * count_of(pairs));
  send(status.lists.pairs[status.current], pairs);
  status.counts[status.current] = count_of(pairs);
}

void DeviceContact::write_grasps(std::span<const double> values) const {
  const std::vector<Hold> of_supports = holds_of_supports();
  std::vector<Hold> holds = fetch(data_.holds, data_.node_count);
  for (int i = 0; i < count_of(holds); ++i) {
    if (copy_at(i) < 0) continue;
    holds[i] = cuts_ && !cuts_->has_material(copy_at(i)) ? Hold{} : of_supports[i];
    if (values.empty()) continue;
    const std::span row = values.subspan(std::size_t{4} * copy_at(i), 4);
    const int tool = index_in(row[3] - 1, data_.tool_count);
    if (tool >= 0 && holds[i].tool < 0) holds[i] = {{row[0], row[1], row[2]}, tool, -1};
  }
  send(data_.holds, holds);
}

void DeviceContact::write_cut_grasps(std::span<const double> values) const {
  std::vector<Hold> holds = fetch(data_.holds, data_.node_count);
  for (int i = 0; i < count_of(holds); ++i) {
    if (copy_at(i) < 0 && holds[i].is_grasp()) holds[i] = {};
  }
  for_each_row(values, 5, [&](std::span<const double> row) {
    const int node = row[0] >= model_.node_capacity() ? node_numbered(row[0]) : -1;
    const int tool = index_in(row[4] - 1, data_.tool_count);
    if (node >= 0 && tool >= 0) holds[node] = {{row[1], row[2], row[3]}, tool, -1};
  });
  send(data_.holds, holds);
}

void DeviceContact::write_resistances(std::span<const double> values) {
  if (room_.resistances == 0) return;
  std::vector<Resistance> wanted;
  for_each_row(values, resistance_width, [&](std::span<const double> row) {
    const Resistance it{index_in(row[0], model_.mesh.tets.size()),
                        index_in(row[1], data_.tool_count),
                        {row[2], row[3], row[4], row[5]},
                        row[6]};
    if (it.tet >= 0 && it.tool >= 0 && it.force > 0 && std::abs(row[2] + row[3] + row[4] + row[5] - 1) < 0.01)
      wanted.push_back(it);
  });
  std::ranges::sort(wanted, {}, [](const Resistance& it) { return std::pair(it.tool, it.tet); });
  resist(wanted);
  send_cuts();
}

void DeviceContact::write_free_tools(std::span<const double> values) const {
  std::vector<RigidState> bodies;
  for (int index = 0; index < data_.tool_count; ++index) {
    const ToolData& tool = model_.table(tool_table)[index].data;
    const Vec velocity = model_.is_dynamic() ? vec_of(model_.setup.tools[index].velocity) : Vec{};
    bodies.push_back({tool.start.to_world(tool.inertia.centre), tool.start.rotation, velocity, {}});
  }
  for_each_row(values, free_tool_width, [&](std::span<const double> row) {
    BodyNumbers numbers{};
    std::ranges::copy(row.subspan(1), numbers.begin());
    if (const int tool = index_in(row[0], bodies.size()); tool >= 0) bodies[tool] = std::bit_cast<RigidState>(numbers);
  });
  send(data_.bodies, bodies);
}

// Each tool and face had eight numbers, starting with the weights of its corners and its depth.
std::vector<double> pairs_of_first_release(const ModelData& model, std::span<const double> touches) {
  const std::span tools = model.table(tool_table);
  const std::span faces = model.table(contact_face_table);
  const std::size_t face_count = model.table(contact_scales).front().face_count;
  if (touches.size() != 8 * face_count * tools.size()) return {};
  std::vector<PairNumbers> rows;
  for (int index = 0; index < count_of(tools); ++index) {
    const ToolRow& tool = tools[index];
    for (const ContactFaceRow& face : faces) {
      const std::span touch = touches.subspan(8 * (index * face_count + face.number), 4);
      const double force = touch[3] * tool.data.stiffness * std::max(face.penalty, face.puncture / tool.depth);
      const auto add = [&](PairKind kind, int corner, int second, double share) {
        if (share * force > 0)
          rows.push_back(
              {1.0 * static_cast<int>(kind), 1.0 * feature_of(face.number, corner), 1.0 * second, 1, share * force});
      };
      const bool is_sphere = tool.data.body.shape == ToolShape::sphere;
      if (is_sphere) add(PairKind::face_point, 0, tool.data.first_feature, 1);
      for (int corner = 0; corner < 3 && !is_sphere; ++corner) add(PairKind::vertex_tool, corner, index, touch[corner]);
    }
  }
  return flattened(std::move(rows));
}

}  // namespace tetfem::detail
