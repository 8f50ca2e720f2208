#include "solver/contact/tools.hpp"

#include "kernels/contact/rigid_body.hpp"
#include "mesh/geometry.hpp"
#include "solver/contact/surface.hpp"
#include "solver/contact/tool_shapes.hpp"
#include "solver/contact/tree_builder.hpp"

namespace tetfem::detail {
namespace {

void check_pose(const Pose& pose, const Setting& setting) {
  setting.require_finite(pose.position, "a tool's position");
  const auto [w, x, y, z] = pose.orientation;
  setting.require_positive(std::hypot(w, std::hypot(x, y, z)), "the length of a tool's quaternion");
}

void check_tool(const Tool& tool, const Setting& setting) {
  if (tool.shape == ToolShape::sphere || tool.shape == ToolShape::capsule) {
    (setting / "radius").require_positive(tool.radius, "a tool's radius");
  }
  if (tool.shape == ToolShape::capsule) (setting / "length").require_positive(tool.length, "a capsule's length");
  if (tool.shape == ToolShape::box) {
    for (const double side : tool.size) (setting / "size").require_positive(side, "each side of a box");
  }
  if (tool.path.empty()) (setting / "path").refuse("a tool needs at least one pose");
  for (const Pose& pose : tool.path) check_pose(pose, setting / "path");
  if (tool.mass == 0 && tool.velocity != Vector{})
    (setting / "velocity").refuse("only a tool with a mass has a velocity; give this one a displacement or a path");
  if (tool.mass == 0) return;
  if (tool.shape == ToolShape::plane) (setting / "mass").refuse("a plane has no end, and so no mass; use a box");
  if (tool.path.size() > 1)
    (setting / "mass").refuse("a tool with a mass moves freely, so it takes no displacement or path");
}

// Returns its root.
int add_features(Tables& tables, int tool, const ToolGeometry& geometry) {
  std::vector<Triple> centres;
  centres.reserve(geometry.features.size());
  for (const ToolFeature& feature : geometry.features) centres.push_back(0.5 * (feature.from + feature.to));
  auto [branches, level_starts, order] = build_tree(centres);
  std::vector<ToolFeature> features;
  for (const int index : order) features.emplace_back(geometry.features[index]).tool = tool;
  for (Branch& branch : std::span(branches)) {
    const ToolFeature& last = features[branch.last_item];
    branch.bounds =
        Bounds::around(last.from, geometry.body.rounding).with(Bounds::around(last.to, geometry.body.rounding));
  }
  const int root = count_of(tables[tool_branches]);
  for (int index = count_of(branches) - 1; index >= 0; --index) {
    Branch& branch = branches[index];
    if (!branch.is_leaf()) branch.bounds = bounds_of_children(branches.data(), branch);
    branch = {branch.bounds, root + branch.first_child, root + branch.end_child,
              count_of(tables[tool_features]) + branch.last_item};
  }
  tables.append(tool_features, features);
  tables.append(tool_branches, branches);
  return branches.empty() ? -1 : root;
}

void add_tool(ModelData& model, int index, const ContactScales& scales) {
  const Tool& tool = model.setup.tools[index];
  const Setting setting("tool", index);
  check_tool(tool, setting);
  Conditions& conditions = model.conditions;
  const ToolGeometry geometry = geometry_of(tool, scales.size, setting);
  RigidFrame start = frame_of(value_of(tool.path.front()));
  start.position = start.position - origin_of(model);
  const double stiffness = scales.stiffness + inertial_stiffness(model, tool.mass) +
                           tool.mass * length_of(vec_of(model.setup.gravity)) / (0.02 * scales.size);
  ToolRow row{{.body = geometry.body,
               .friction = tool.friction,
               .stiffness = tool.stiffness,
               .outer_radius = geometry.outer_radius,
               .inertia = geometry.inertia,
               .start = start,
               .relaxation_mass = 10 * scales.stiffness,
               .rigidity = tool.mass > 0 ? 100 * stiffness * geometry.outer_radius * geometry.outer_radius : 0,
               .root = -1,
               .first_feature = count_of(model.table(tool_features)),
               .end_feature = 0,
               .first_node = count_of(point_masses_of(model)),
               .touches = tool.action == ToolAction::touch},
              model.table(tool_distances).size(),
              geometry.depth,
              count_of(conditions.controls)};
  row.data.root = add_features(conditions.tables, index, geometry);
  row.data.end_feature = count_of(model.table(tool_features));
  conditions.tables.append(tool_table, {&row, 1});
  conditions.tables.append(tool_distances, geometry.distances.values);

  std::vector<ControlValue> keys(std::max<std::size_t>(tool.path.size(), 2), value_of(tool.path.front()));
  std::ranges::transform(tool.path, keys.begin(), [](const Pose& pose) { return value_of(pose); });
  conditions.controls.push_back(
      {.key = (setting / "path").path(),
       .kind = ControlKind::pose,
       .curve = resolved(tool.curve, shape_of_motion(tool.path.size() > 1), model.setup.analysis, setting / "curve"),
       .keys = std::move(keys),
       .first_value = conditions.add_values(values_per_pose)});
}

// From the largest of the four products with itself.
std::array<double, 4> quaternion_of(const Matrix& m) {
  const std::array<std::array<double, 4>, 4> products{
      {{1 + trace(m), m.z.y - m.y.z, m.x.z - m.z.x, m.y.x - m.x.y},
       {m.z.y - m.y.z, 1 + 2 * m.x.x - trace(m), m.x.y + m.y.x, m.x.z + m.z.x},
       {m.x.z - m.z.x, m.x.y + m.y.x, 1 + 2 * m.y.y - trace(m), m.y.z + m.z.y},
       {m.y.x - m.x.y, m.x.z + m.z.x, m.y.z + m.z.y, 1 + 2 * m.z.z - trace(m)}}};
  int best = 0;
  for (int i = 1; i < 4; ++i) best = products[i][i] > products[best][best] ? i : best;
  std::array<double, 4> quaternion = products[best];
  for (double& part : quaternion) part *= std::copysign(0.5, products[best][0]) / std::sqrt(products[best][best]);
  return quaternion;
}

}  // namespace

void prepare_tools(ModelData& model, const ContactScales& scales) {
  const int count = count_of(model.setup.tools);
  if (count > most_tools) Setting("tool").refuse("there are more than {} tools", most_tools);
  for (int index = 0; index < count; ++index) add_tool(model, index, scales);
}

Vec origin_of(const ModelData& model) { return vec_of(centre_of(model.report.bounds)); }

std::vector<double> point_masses_of(const ModelData& model) {
  std::vector<double> masses;
  for (const ToolRow& tool : model.table(tool_table)) {
    if (tool.data.is_free())
      masses.insert(masses.end(), nodes_per_free_tool, tool.data.inertia.mass / nodes_per_free_tool);
  }
  return masses;
}

int tool_control(const ModelData& model, int tool) { return model.table(tool_table)[tool].control; }

Pose pose_of(const ModelData& model, const Controls& controls, const ContactReport& report, int tool, double factor) {
  const ToolRow& row = model.table(tool_table)[tool];
  if (!row.data.is_free()) return controls.pose(row.control, factor);
  const RigidFrame frame = frame_of(row.data.inertia, report.bodies[tool]);
  return {array_of(frame.position + origin_of(model)), quaternion_of(frame.rotation)};
}

Wrench wrench_of(const ModelData& model, const Controls& controls, const ContactReport& report, int tool,
                 double factor) {
  const ToolTotals& totals = report.totals[tool];
  return {array_of(totals.force),
          array_of(totals.torque_about_origin(model.table(tool_table)[tool].data.inertia, report.bodies[tool])),
          pose_of(model, controls, report, tool, factor).position};
}

}  // namespace tetfem::detail
