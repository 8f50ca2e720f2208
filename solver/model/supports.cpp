#include "solver/model/supports.hpp"

#include <limits>
#include <numbers>

#include "mesh/csr.hpp"
#include "solver/model/constraints.hpp"
#include "solver/model/items.hpp"

namespace tetfem::detail {
namespace {

Vec translation_of(const Support& support) {
  const auto& to = support.displacement;
  return {to[0].value_or(0), to[1].value_or(0), to[2].value_or(0)};
}

// Along the axis, and as long as the angle in radians.
Vec spin_of(const Rotation& rotation, double degrees) {
  return (degrees * std::numbers::pi / 180) * unit_along(vec_of(rotation.axis));
}

// As the set-up has it, with the support's curve at `factor`.
Travel travel_of(const Support& support, double factor) {
  return {factor * translation_of(support), support.rotation ? factor * support.rotation->degrees : 0,
          support.displacements.empty() ? 0 : factor};
}

bool is_plain(const Support& support) {
  return !support.normal && support.displacements.empty() && !support.until && !support.stiffness;
}

void check_rotation(const Support& support, const Item& item) {
  if (!is_finite(array_of(spin_of(*support.rotation, support.rotation->degrees))) ||
      !is_finite(support.rotation->origin)) {
    (item.setting / "rotation")
        .refuse("the rotation of {} needs an axis that is not zero, and finite numbers", item.title);
  }
  const Vector axis = support.rotation->axis;
  const auto turns = [&](int i) {
    return support.displacement[i] && (axis[(i + 1) % 3] != 0 || axis[(i + 2) % 3] != 0);
  };
  if (!turns(0) && !turns(1) && !turns(2)) {
    (item.setting / "displacement")
        .refuse("{} leaves free the components that its rotation would move; give them as 0", item.title);
  }
}

void check_roller(const Support& support, const Item& item) {
  const Setting normal = item.setting / "normal";
  if (!is_finite(array_of(unit_along(vec_of(*support.normal))))) normal.refuse("the normal of {} is zero", item.title);
  if (support.rotation) normal.refuse("{} has a normal and a rotation, but a roller's plane cannot turn", item.title);
  if (!(support.displacement[0] && support.displacement[1] && support.displacement[2])) {
    normal.refuse("{} has a normal, which says what is free; give all three components of its displacement, or none",
                  item.title);
  }
  const Vec shift = translation_of(support);
  const double across = dot(shift, unit_along(vec_of(*support.normal)));
  if (across * across < 1e-12 * dot(shift, shift)) {
    (item.setting / "displacement")
        .refuse("the displacement of {} lies in its plane, along which a roller leaves the nodes free", item.title);
  }
}

void check_support(const Support& support, const ModelData& model, const Item& item) {
  const Setting displacement = item.setting / "displacement";
  if (support.displacement == decltype(support.displacement){}) {
    displacement.refuse("{} leaves all three components free", item.title);
  }
  displacement.require_finite(array_of(translation_of(support)), "the displacement of " + item.title);
  if (!support.displacements.empty() && support.displacements.size() != model.mesh.nodes.size()) {
    displacement.refuse("{} has {} displacements for {} nodes", item.title, support.displacements.size(),
                        model.given_nodes());
  }
  if (support.normal) check_roller(support, item);
  if (support.rotation) check_rotation(support, item);
}

// `tool_of_node` has the tools of the supports before it.
void attach_to_tool(ModelData& model, int index, std::span<const std::int32_t> nodes,
                    std::map<int, int>& tool_of_node) {
  const Support& support = model.setup.supports[index];
  const std::vector<Tool>& tools = model.setup.tools;
  const Item item = item_of_support(model, index);
  const Setting setting = item.setting / "tool";
  const auto named = std::ranges::count(tools, support.tool, &Tool::name);
  if (named != 1)
    setting.refuse(R"({} is on the tool "{}", but {} has that name)", item.title, support.tool,
                   named == 0 ? "no tool" : "more than one");
  if (support.displacement != Support{}.displacement || moves(support) || support.rotation || support.normal ||
      support.stiffness)
    setting.refuse("{} moves with a tool, so it takes no displacement, rotation, normal or stiffness", item.title);
  const auto tool = static_cast<int>(std::ranges::find(tools, support.tool, &Tool::name) - tools.begin());
  std::vector<Attachment> rows;
  for (const int node : nodes) {
    const auto [earlier, is_first] = tool_of_node.emplace(node, tool);
    if (earlier->second != tool)
      setting.refuse("{} has node {}, which another support has on another tool", item.title, node);
    if (is_first) rows.push_back({{node}, index, tool});
  }
  model.conditions.tables.append(attachment_table, rows);
}

// Those of one node stay in the order of their supports.
std::vector<Constraint> by_node(std::span<const Constraint> constraints, int node_count) {
  std::vector<std::int32_t> nodes(constraints.size());
  std::ranges::transform(constraints, nodes.begin(), [](const Constraint& constraint) { return constraint.nodes[0]; });
  std::vector<Constraint> sorted(constraints.size());
  std::ranges::transform(group_by_key(nodes, node_count).items, sorted.begin(), [&](int i) { return constraints[i]; });
  return sorted;
}

Control control_of_support(ModelData& model, const Support& support, const Setting& setting) {
  const Travel full = travel_of(support, 1);
  return {.key = (setting / "displacement").path(),
          .kind = support.stiffness ? ControlKind::springs : ControlKind::support,
          .curve = resolved(support.curve, shape_of_motion(moves(support)), model.setup.analysis, setting / "curve"),
          .keys = {{}, {full.shift.x, full.shift.y, full.shift.z, full.degrees, full.nodal}},
          .first_value = support.rotation ? model.conditions.add_values(3) : -1};
}

// Calls `visit(active, other)` for each constraint that holds at `time`, but along a direction that others hold too.
void for_each_redundant(const ModelData& model, double time, const auto& visit) {
  for_each_node(model.table(constraint_table), [&](std::span<const Constraint> of_node) {
    if (of_node.front().support == of_node.back().support) return;
    const ActiveConstraints active(model, of_node, time);
    for (const Constraint& other : of_node) {
      if (holds_at(model.setup.supports[other.support], time) &&
          std::ranges::count(active, &other, &ActiveConstraints::Active::constraint) == 0)
        visit(active, other);
    }
  });
}

// A redundant constraint must ask for what the active ones give. Returns a support that it differs from, or -1.
int find_conflict(const ModelData& model, const ActiveConstraints& active, const Constraint& other,
                  const auto& travel_of_support) {
  double sum = 0;
  double size = 0;
  bool exact = true;  // normals are typed with few digits, and arrays saved in float
  const auto add = [&](const Constraint& constraint, double weight) {
    const Travel travel = travel_of_support(constraint.support);
    const Vec moved = motion_of(model.setup.supports[constraint.support], travel)
                          .displacement_at(vec_of(model.mesh.nodes[constraint.nodes[0]]));
    sum += weight * (dot(constraint.direction, moved) + travel.nodal * constraint.offset);
    size += length_of(moved) + std::abs(travel.nodal * constraint.offset);
    exact = exact && constraint.plain;
  };
  add(other, -1);
  int partner = -1;
  for (const auto& [constraint, dual] : active) {
    const double weight = dot(dual, other.direction);
    if (std::abs(weight) <= 1e-9) continue;
    const double before = size;
    add(*constraint, weight);
    if (partner < 0 || size > before) partner = constraint->support;
  }
  return std::abs(sum) > 1e-12 * diagonal_of(model.report.bounds) + (exact ? 0 : 1e-3 * size) ? partner : -1;
}

std::string conflict_text(const ModelData& model, int partner, const Constraint& other) {
  const std::vector<Support>& supports = model.setup.supports;
  return fmt::format(R"(supports "{}" and "{}" move node {} differently along {})", supports[partner].name,
                     supports[other.support].name, other.nodes[0], direction_text(other.direction));
}

// Supports only ever let go, so those that agree at the start always do. Motions on different curves cannot make up for
// each other.
void check_overlaps(ModelData& model) {
  const auto curve_of = [&](int support) -> const Curve& { return model.conditions.controls[support].curve; };
  for_each_redundant(model, 0, [&](const ActiveConstraints& active, const Constraint& other) {
    model.conditions.has_shared_nodes = true;
    const auto check_curve_of = [&](int moving) {
      for (const double factor : {0.37, 1.0}) {
        const int partner = find_conflict(model, active, other, [&](int support) {
          return travel_of(model.setup.supports[support], curve_of(support) == curve_of(moving) ? factor : 0);
        });
        if (partner >= 0) Setting("support", other.support).refuse("{}", conflict_text(model, partner, other));
      }
    };
    check_curve_of(other.support);
    for (const auto& [constraint, dual] : active) check_curve_of(constraint->support);
  });
}

}  // namespace

bool moves(const Support& support) {
  return length_of(translation_of(support)) != 0 || (support.rotation && support.rotation->degrees != 0) ||
         !support.displacements.empty();
}

Item item_of_support(const ModelData& model, int index) {
  return {{"support", index}, fmt::format(R"(support "{}")", model.setup.supports[index].name)};
}

std::vector<Constraint> constraints_of(const ModelData& model, int index, std::span<const std::int32_t> nodes) {
  const Support& support = model.setup.supports[index];
  std::vector<Vec> directions;
  if (support.normal) directions.push_back(unit_along(vec_of(*support.normal)));
  for (int axis = 0; axis < 3 && !support.normal; ++axis) {
    if (support.displacement[axis])
      directions.push_back({axis == 0 ? 1.0 : 0, axis == 1 ? 1.0 : 0, axis == 2 ? 1.0 : 0});
  }
  // Of nodes that were joined, the row of one that the support lists.
  std::map<std::int32_t, std::int32_t> row_of;
  for (const int node : support.nodes) {
    if (model.merged(node) != node) row_of.emplace(model.merged(node), node);
  }
  std::vector<Constraint> constraints;
  for (const int node : nodes) {
    const int row = row_of.contains(node) ? row_of.at(node) : node;
    const Vector own = support.displacements.empty() ? Vector{} : support.displacements[row];
    if (!is_finite(own))
      (Setting("support", index) / "displacement").refuse("the displacement of node {} is not finite", row);
    for (const Vec& direction : directions)
      constraints.push_back({{node}, index, direction, dot(direction, vec_of(own)), is_plain(support)});
  }
  return constraints;
}

void assign_supports(ModelData& model) {
  const std::vector<Support>& supports = model.setup.supports;
  constexpr int most = std::numeric_limits<std::uint16_t>::max();
  if (supports.size() > most) Setting("support").refuse("there are more than {} supports", most);
  Conditions& conditions = model.conditions;
  assert_that(conditions.controls.empty() && conditions.value_count == 0, "the supports come before all terms");
  conditions.has_support_states = !std::ranges::all_of(supports, is_plain);
  conditions.add_values(count_of(supports) * (conditions.has_support_states ? 2 : 1));

  std::vector<Constraint> constraints;
  std::map<int, int> tool_of_node;
  for (int index = 0; index < count_of(supports); ++index) {
    const Support& support = supports[index];
    const Item item = item_of_support(model, index);
    const std::vector<std::int32_t> nodes = simulated_nodes(model, support.nodes, support.faces, item);
    if (nodes.empty()) item.setting.refuse("{} holds no node of any tetrahedron", item.title);
    check_support(support, model, item);
    conditions.controls.push_back(control_of_support(model, support, item.setting));
    model.pivots.push_back(support.rotation ? vec_of(support.rotation->origin) : mean_position(model.mesh, nodes));
    if (!support.tool.empty()) {
      attach_to_tool(model, index, nodes, tool_of_node);
    } else if (!support.stiffness) {
      std::ranges::copy(constraints_of(model, index, nodes), std::back_inserter(constraints));
    }
  }
  conditions.tables.append(constraint_table, by_node(constraints, count_of(model.mesh.nodes)));
  check_overlaps(model);
}

void check_supports_agree(const ModelData& model, double time, const std::function<Travel(int support)>& travel_of) {
  for_each_redundant(model, time, [&](const ActiveConstraints& active, const Constraint& other) {
    if (const int partner = find_conflict(model, active, other, travel_of); partner >= 0)
      throw InputError(conflict_text(model, partner, other) + "; move both alike, or let them share no nodes");
  });
}

RigidMotion motion_of(const Support& support, const Travel& travel) {
  RigidMotion motion{travel.shift, {}, {}};
  if (!support.rotation) return motion;
  motion.turn = turn_by(travel.degrees, unit_along(vec_of(support.rotation->axis)));
  motion.origin = vec_of(support.rotation->origin);
  return motion;
}

Ramp prescribed_motion(const Support& support, const Travel& travel, const Travel& rate, const Ramp& factor,
                       const Vec& rest, const Vec& direction, double offset) {
  const RigidMotion motion = motion_of(support, travel);
  Vec tangent = rate.shift;  // derivatives by the factor
  Vec bend{};
  if (support.rotation) {
    const Vec spin = spin_of(*support.rotation, rate.degrees);
    const Vec around = cross(spin, add_product(rest - motion.origin, motion.turn, rest - motion.origin));
    tangent = tangent + around;
    bend = cross(spin, around);
  }
  const double slope = dot(direction, tangent) + rate.nodal * offset;
  return {dot(direction, motion.displacement_at(rest)) + travel.nodal * offset, factor.slope * slope,
          factor.curvature * slope + factor.slope * factor.slope * dot(direction, bend)};
}

}  // namespace tetfem::detail
