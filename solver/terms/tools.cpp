// Rigid tools. kernels/terms/contact.hpp has their forces.

#include "solver/terms/tools.hpp"

#include "mesh/geometry.hpp"
#include "solver/model/distance_grid.hpp"

namespace tetfem::detail {
namespace {

constexpr int most_tools = 256;

struct ToolRow {
  ToolData<double> data;
  std::size_t first_distance;  // its grid's, among `tool_distances`
  int load_value;              // of all tools' forces on the nodes
  int control;
};
constexpr TableName<ToolRow> tool_table{"tools"};
constexpr TableName<float> tool_distances{"tool distances"};
constexpr const char* contact_states = "contact.touches";
constexpr const char* grasp_points = "contact.grasps";
constexpr const char* tool_wrenches = "wrenches";

// A triangle's stiffness, over its size and a modulus. Against a broad tool it is some three times the stiffness of
// the elements under it, whether they can bulge or not.
constexpr double by_young = 3;
constexpr double by_confined_modulus = 0.18;
// A tip of radius r that is pressed in by two elements then sinks in by less than r.
constexpr double by_puncture = 6;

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
}

// Per node, the largest of its elements' Young's moduli and confined moduli, Pa.
std::vector<std::pair<double, double>> nodal_moduli(const TetMesh& mesh, std::span<const RestModuli> moduli) {
  std::vector<std::pair<double, double>> found(mesh.nodes.size());
  for (int tet = 0; tet < count_of(mesh.tets); ++tet) {
    for (const int node : nodes_of(mesh, tet)) {
      found[node] = {std::max(found[node].first, moduli[tet].young()), std::max(found[node].second, moduli[tet].bound)};
    }
  }
  return found;
}

ToolData<double> data_of(const Tool& tool, const SampledDistances& grid) {
  Vec half{};
  double depth = tool.radius;
  double outer_radius = tool.radius;
  int least_divisions = 2;
  if (tool.shape == ToolShape::plane) {
    depth = outer_radius = std::numeric_limits<double>::infinity();
    least_divisions = 1;
  } else if (tool.shape == ToolShape::sphere) {
    least_divisions = 0;
  } else if (tool.shape == ToolShape::capsule) {
    half.z = tool.length / 2;
    outer_radius += half.z;
  } else if (tool.shape == ToolShape::box) {
    half = 0.5 * vec_of(tool.size);
    depth = std::ranges::min(tool.size) / 2;
    outer_radius = length_of(half);
    least_divisions = 4;
  } else {
    depth = -std::ranges::min(grid.values);
    outer_radius = 2 * grid.spacing + length_of(vec_of(std::ranges::max(tool.surface.vertices, {}, [](const Vector& x) {
                     return length_of(vec_of(x));
                   })));
  }
  const double spacing = tool.shape == ToolShape::mesh ? std::min(depth / 2, 2 * grid.spacing) : depth / 2;
  const auto [x, y, z] = grid.points;
  return {{tool.shape, tool.radius, half, {nullptr, {x, y, z}, grid.low, grid.spacing}},
          tool.friction,
          tool.stiffness,
          outer_radius,
          1 / depth,
          1 / spacing,
          least_divisions};
}

void add_tool(ModelData& model, int index, int load_value) {
  const Tool& tool = model.setup.tools[index];
  const Setting setting("tool", index);
  check_tool(tool, setting);
  Conditions& conditions = model.conditions;
  const SampledDistances grid =
      tool.shape == ToolShape::mesh ? sample_distances(tool.surface, tool.resolution, setting) : SampledDistances{};
  const ToolRow row{data_of(tool, grid), conditions.tables[tool_distances].size(), load_value,
                    count_of(conditions.controls)};
  conditions.tables.append(tool_table, {&row, 1});
  conditions.tables.append(tool_distances, grid.values);

  std::vector<ControlValue> keys(std::max<std::size_t>(tool.path.size(), 2), value_of(tool.path.front()));
  std::ranges::transform(tool.path, keys.begin(), value_of);
  conditions.controls.push_back(
      {.key = (setting / "path").path(),
       .kind = ControlKind::pose,
       .curve = resolved(tool.curve, shape_of_motion(tool.path.size() > 1), model.setup.analysis, setting / "curve"),
       .keys = std::move(keys),
       .thickness = 1 / row.data.inverse_depth,
       .first_value = conditions.add_values(values_per_pose)});
}

// A tool may touch any node of the boundary before the next stability check, so all of them count as touched.
void add_boundary(ModelData& model, std::span<const RestModuli> moduli, int load_value) {
  const TetMesh& mesh = model.mesh;
  const auto at_nodes = nodal_moduli(mesh, moduli);
  const std::span tools = model.table(tool_table);
  std::vector<ContactFace<double>> faces;
  std::vector<double> stiffnesses(mesh.nodes.size());
  for (const Triangle& nodes : facets_of(mesh, boundary_triangles(mesh, std::vector<bool>(mesh.nodes.size(), true)))) {
    ContactFace<double> face{{nodes[0], nodes[1], nodes[2]}, 0, 0, 0};
    const double side = std::sqrt(length_of(area_of(mesh, nodes)) / 0.433);  // of an equilateral triangle as large
    for (int i = 0; i < 3; ++i) {
      const auto [young, confined] = at_nodes[nodes[i]];
      face.size = std::max(face.size, length_of(vec_of(mesh.nodes[nodes[i]]) - vec_of(mesh.nodes[nodes[(i + 1) % 3]])));
      face.stiffness += side * std::max(by_young * young, by_confined_modulus * confined) / 3;
      face.puncture += side * side * by_puncture * young / 3;
    }
    double stiffest = 0;
    for (const ToolRow& tool : tools) stiffest = std::max(stiffest, face.stiffness_against(tool.data));
    for (const int node : nodes) stiffnesses[node] += contact_stiffness_bound * stiffest;
    faces.push_back(face);
  }
  model.conditions.tables.append(contact_faces, faces);
  model.conditions.contact_stiffness = std::ranges::max(stiffnesses);
  for (int node = 0; node < count_of(mesh.nodes); ++node) {
    if (stiffnesses[node] == 0) continue;
    model.add_load({.nodes = {node}, .value = load_value, .from_faces = true});
    model.add_stiffness(node, stiffnesses[node]);
  }
}

void prepare_tools(ModelData& model, std::span<const RestModuli> moduli) {
  const int count = count_of(model.setup.tools);
  if (count == 0) return;
  if (count > most_tools) Setting("tool").refuse("there are more than {} tools", most_tools);
  Conditions& conditions = model.conditions;
  const int load_value = conditions.add_unit_value();  // the poses follow it
  for (int index = 0; index < count; ++index) add_tool(model, index, load_value);
  add_boundary(model, moduli, load_value);
  conditions.fields.push_back({contact_states, contact_faces.text, 8, count});
  conditions.fields.push_back({grasp_points, StateField::over_nodes, 4});
  conditions.results.push_back({tool_wrenches, contact_faces.text, wrench_size * count});
  conditions.has_stages = true;
}

template <class Real>
void upload_tool_data(TermUploader<Real>& device, Contact<Real>& contact) {
  const std::span rows = device.model.table(tool_table);
  const std::span distances = device.model.table(tool_distances);
  const auto real = [](double value) { return static_cast<Real>(value); };
  std::vector<ToolData<Real>>& tools = device.arena.keep(std::vector<ToolData<Real>>(rows.size()));
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto& [body, friction, stiffness, outer_radius, inverse_depth, inverse_spacing, divisions] = rows[i].data;
    const auto [x, y, z] = body.grid.points;
    tools[i] = {{body.shape,
                 real(body.radius),
                 narrowed<Real>(body.half),
                 {nullptr, {x, y, z}, narrowed<Real>(body.grid.low), real(body.grid.spacing)}},
                real(friction),
                real(stiffness),
                real(outer_radius),
                real(inverse_depth),
                real(inverse_spacing),
                divisions};
    device.arena.add_unset(tools[i].body.grid.values, std::size_t{1} * x * y * z,
                           distances.data() + rows[i].first_distance);
  }
  device.arena.add(contact.tools, tools);
  contact.tool_count = count_of(rows);
  contact.first_value = rows.front().load_value + 1;
}

template <class Real>
void upload_tools(TermUploader<Real>& device) {
  if (device.model.setup.tools.empty()) return;
  Contact<Real>& contact = device.template stage<ContactStage<Real>>().contact;
  upload_tool_data(device, contact);

  std::vector<std::int32_t> face_nodes;
  std::vector<ContactFace<Real>> faces;
  for (const auto& [nodes, size, stiffness, puncture] : device.model.table(contact_faces)) {
    std::ranges::copy(nodes, std::back_inserter(face_nodes));
    faces.push_back({{device.number(nodes[0]), device.number(nodes[1]), device.number(nodes[2])},
                     static_cast<Real>(size),
                     static_cast<Real>(stiffness),
                     static_cast<Real>(puncture)});
  }
  const std::vector<LoadSlot> loads = device.loads_of(device.model.table(tool_table).front().load_value);
  Csr corners = uses_by_load(face_nodes, loads);
  std::vector<LoadedNode> nodes(loads.size());
  for (int i = 0; i < count_of(loads); ++i) {
    nodes[i] = {device.number(loads[i].node), loads[i].slot, corners.offsets[i], corners.offsets[i + 1]};
  }
  contact.face_count = count_of(faces);
  contact.node_count = count_of(nodes);

  Arena& arena = device.arena;
  arena.add(contact.faces, std::move(faces));
  arena.add(contact.nodes, std::move(nodes));
  arena.add(contact.corners, std::move(corners.items));
  arena.add_unset(contact.held_count, 1);
  arena.add_zeros(contact.notes,
                  std::same_as<Real, double> ? std::size_t{1} * contact.tool_count * contact.face_count : 0);
  arena.add_zeros(contact.quiet, contact.face_count);
  arena.add_unset(contact.corner_forces, 3 * contact.face_count);
  device.add_field(contact_states, contact.touches, TermUploader<Real>::Changes::in_steps);
  device.add_field(grasp_points, contact.grasps, TermUploader<Real>::Changes::between_calls);
  device.add_results(tool_wrenches, contact.wrenches);
  arena.after_placing(
      [&contact, &gather = device.template stage<ContactGatherStage<Real>>()] { gather.contact = contact; });
}

void measure_tools(const Observation& now, Measurements& measurements) {
  for (int tool = 0; tool < count_of(now.model.setup.tools); ++tool) {
    measurements.tools.push_back(
        wrench_of(now.model, now.controls, now.results, tool, now.factors[tool_control(now.model, tool)].value));
  }
}

void report_tools(const Setup& setup, const Measurements& measurements, std::vector<Reading>& readings) {
  for (std::size_t i = 0; i < setup.tools.size(); ++i) {
    const std::string& name = setup.tools[i].name;
    const Wrench wrench = measured(measurements.tools, i);
    readings.push_back({{"tools", name, "position"}, name + "_p", numbers_of(wrench.position)});
    readings.push_back({{"tools", name, "force"}, name + "_f", numbers_of(wrench.force)});
    readings.push_back({{"tools", name, "torque"}, name + "_t", numbers_of(wrench.torque)});
  }
}

template <class Real>
int grasp_on(const TermDevice<Real>& device, int tool, const Vec& position, const Mat3<double>& to_tool, double reach) {
  const auto& [in, contact] = device.stages.template get<ContactStage<Real>>();
  Real held = 0;
  device.executor.copy(contact.held_count, &held, sizeof held);
  device.executor.run(
      GraspKernel<Real>{in,
                        contact,
                        tool,
                        narrowed<Real>(position),
                        {narrowed<Real>(to_tool.x), narrowed<Real>(to_tool.y), narrowed<Real>(to_tool.z)},
                        static_cast<Real>(std::min<double>(reach, std::numeric_limits<Real>::max()))});
  device.executor.copy(&held, contact.held_count, sizeof held);
  return static_cast<int>(held);
}

}  // namespace

extern const Term tool_term{.prepare = prepare_tools,
                            .upload = {upload_tools<float>, upload_tools<double>},
                            .measure = measure_tools,
                            .report = report_tools};

int tool_control(const ModelData& model, int tool) { return model.table(tool_table)[tool].control; }

Wrench wrench_of(const ModelData& model, const Controls& controls, std::span<const double> results, int tool,
                 double factor) {
  const std::span sums =
      results.subspan(model.conditions.first_result(tool_wrenches) + tool * wrench_size, wrench_size);
  return {{sums[0], sums[1], sums[2]},
          {sums[3], sums[4], sums[5]},
          controls.pose(tool_control(model, tool), factor).position};
}

int grasp_with(const ModelData& model, const AnyTermDevice& device, int tool, const RigidFrame& frame, double reach) {
  const Vec position = frame.position - vec_of(centre_of(model.report.bounds));
  return std::visit(
      [&](const auto& typed) { return grasp_on(typed, tool, position, transposed(frame.rotation), reach); }, device);
}

void release_from(const AnyTermDevice& device, int tool) {
  std::visit(
      [&]<class Real>(const TermDevice<Real>& typed) {
        typed.executor.run(ReleaseKernel<Real>{typed.stages.template get<ContactStage<Real>>().contact, tool});
      },
      device);
}

}  // namespace tetfem::detail
