// What the adjoint method needs of contact.

#include "kernels/contact/rows.hpp"
#include "solver/contact/device_contact.hpp"

namespace tetfem::detail {

void DeviceContact::use_exact_tangent() {
  ContactStatus status = fetch_status();
  status.penalty.is_exact = true;
  send(data_.status, {status});
}

bool DeviceContact::has_friction() const {
  const ContactStatus status = fetch_status();
  return std::ranges::any_of(fetch(status.lists.rows, status.row_count),
                             [](const ContactRow& row) { return row.friction > 0; });
}

// At a given depth a row's force is in proportion to its stiffness, which is the mean over its softer side.
std::vector<double> DeviceContact::work_by_stiffness(std::span<const Vector> motions,
                                                     std::span<const Vec> of_tools) const {
  const ContactStatus status = fetch_status();
  const std::vector<Pair> pairs = fetch_pairs(status);
  const std::vector<ContactNode> nodes = fetch(data_.nodes, nodes_.size());
  std::vector<ContactRow> rows = fetch(status.lists.rows, status.row_count);
  std::ranges::sort(rows, {}, [&](const ContactRow& row) {
    return std::tuple(pairs[row.pair].kind, pairs[row.pair].first, pairs[row.pair].second);
  });
  const auto mean_over = [&](std::span<const std::int32_t> side) {
    double sum = 0;
    for (const int node : side) sum += nodes[node].stiffness;
    return sum / count_of(side);
  };
  std::vector<double> works(model_.masses.size());
  for (const ContactRow& row : rows) {
    Vec motion = row.tool >= 0 ? -of_tools[row.tool] : Vec{};
    for_each_weight(nodes.data(), ties_.data(), row, [&](int node, double weight) {
      motion = motion + weight * vec_of(motions[nodes_[node].nodes[0]]);
    });
    const double work = -dot(vector_of(row.force, row.normal), motion);
    const PairKind kind = pairs[row.pair].kind;
    std::span<const std::int32_t> side(row.tie >= 0 ? ties_[row.tie].nodes : row.nodes, row.tie >= 0 ? 2 : row.count);
    if (row.tool < 0) {
      const int split = kind == PairKind::edge_edge ? 2 : 1;
      side = mean_over(side.first(split)) <= mean_over(side.subspan(split)) ? side.first(split) : side.subspan(split);
    }
    for (const int node : side)
      works[nodes_[node].nodes[0]] += work * nodes[node].stiffness / (count_of(side) * mean_over(side));
  }
  return works;
}

}  // namespace tetfem::detail
