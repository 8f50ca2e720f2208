#include "solver/contact/couplings.hpp"

#include "kernels/contact/augmented.hpp"
#include "kernels/contact/rigid_body.hpp"

namespace tetfem::detail {
namespace {

constexpr std::array<Vec, 3> world_axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

// Each with its share of the row's stiffness.
std::array<std::pair<Vec, double>, 3> directions_of(const ContactRow& row) {
  if (length_of(row.normal) == 0) return {{{world_axes[0], 1}, {world_axes[1], 1}, {world_axes[2], 1}}};
  const double grip = grip_of(row);
  const Vec any = across(world_axes[std::abs(row.normal.x) < 0.7 ? 0 : 1], row.normal);
  const Vec slip = unit(grip == 1 || grip == 0 ? any : row.unlimited_shear);
  return {{{row.normal, 1}, {slip, grip == 1 ? 1 : 0}, {cross(row.normal, slip), grip}}};
}

void add_rigidity(const ToolData& tool, const Matrix& rotation, int first_node, Couplings& out) {
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j <= i; ++j) {
      for (int k = 0; k < nodes_per_free_tool; ++k) {
        const Vec& gradient = tool.inertia.gradients[k];
        const Vec strain = dot(gradient, world_axes[i]) * world_axes[j] + dot(gradient, world_axes[j]) * world_axes[i];
        out.add(first_node + k, std::sqrt(tool.rigidity / (i == j ? 4 : 2)) * (rotation * strain));
      }
      out.nodes.close_row();
    }
  }
}

}  // namespace

Couplings couplings_of(const ModelData& model, std::span<const ContactRow> rows, std::span<const ContactNodeRow> nodes,
                       std::span<const ContactNode> contact_nodes, std::span<const TieWeights> ties,
                       std::span<const ToolInContact> tools) {
  const std::span tool_rows = model.table(tool_table);
  const auto first_node_of = [&](int tool) { return count_of(model.masses) + tool_rows[tool].data.first_node; };
  Couplings out;
  for (const ContactRow& row : rows) {
    for (const auto& [direction, share] : directions_of(row)) {
      if (share == 0) continue;
      const Vec scaled = std::sqrt(share * row.stiffness) * direction;
      for_each_weight(contact_nodes.data(), ties.data(), row,
                      [&](int node, double weight) { out.add(nodes[node].nodes[0], weight * scaled); });
      for (int k = 0; k < nodes_per_free_tool && row.tool >= 0 && tool_rows[row.tool].data.is_free(); ++k) {
        out.add(first_node_of(row.tool) + k,
                -PointMasses::share_of(tool_rows[row.tool].data, tools[row.tool].frame.rotation, k, scaled,
                                       cross(row.arm, scaled)));
      }
      out.nodes.close_row();
    }
  }
  for (int tool = 0; tool < count_of(tools); ++tool) {
    if (tool_rows[tool].data.is_free())
      add_rigidity(tool_rows[tool].data, tools[tool].frame.rotation, first_node_of(tool), out);
  }
  return out;
}

}  // namespace tetfem::detail
