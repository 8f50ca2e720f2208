#include "solver/terms/tools.hpp"

#include "solver/common/curve.hpp"

namespace tetfem::detail {
namespace {

constexpr int most_tools = 256;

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
  (setting / "friction").require_not_negative(tool.friction, "the friction");
  (setting / "stiffness").require_positive(tool.stiffness, "the factor on the contact's stiffness");
  if (tool.path.empty()) (setting / "path").refuse("a tool needs at least one pose");
  for (const Pose& pose : tool.path) check_pose(pose, setting / "path");
}

// Per node, the largest of its elements' Young's moduli and confined moduli, Pa.
std::vector<std::pair<double, double>> nodal_moduli(const TetMesh& mesh, std::span<const RestModuli> moduli) {
  std::vector<std::pair<double, double>> found(mesh.nodes.size());
  for (int tet = 0; tet < count_of(mesh.tets); ++tet) {
    for (const int node : mesh.tets[tet]) {
      found[node] = {std::max(found[node].first, moduli[tet].young()), std::max(found[node].second, moduli[tet].bound)};
    }
  }
  return found;
}

}  // namespace

void assign_tools(ModelData& model, std::span<const RestModuli> moduli) {
  const std::vector<Tool>& tools = model.setup.tools;
  if (tools.empty()) return;
  if (tools.size() > most_tools) Setting("tool").refuse("there are more than {} tools", most_tools);
  ContactModel& contact = model.contact;
  std::vector<ToolData<double>> data;
  for (int index = 0; index < count_of(tools); ++index) {
    const Tool& tool = tools[index];
    const Setting setting("tool", index);
    check_tool(tool, setting);
    model.curves.push_back(
        resolved(tool.curve, shape_of_motion(tool.path.size() > 1), model.setup.analysis, setting / "curve"));
    contact.grids.push_back(tool.shape == ToolShape::mesh ? sample_distances(tool.surface, tool.resolution, setting)
                                                          : SampledDistances{});
    data.push_back(tool_data<double>(model, index));
  }

  const TetMesh& mesh = model.mesh;
  const auto at_nodes = nodal_moduli(mesh, moduli);
  contact.stiffnesses.resize(mesh.nodes.size());
  for (const Triangle& nodes : boundary_triangles(mesh, std::vector<bool>(mesh.nodes.size(), true))) {
    ContactFace<double> face{{nodes[0], nodes[1], nodes[2]}, 0, 0, 0};
    const double side = std::sqrt(length_of(area_of(mesh, nodes)) / 0.433);  // of an equilateral triangle as large
    for (int i = 0; i < 3; ++i) {
      const auto [young, confined] = at_nodes[nodes[i]];
      face.size = std::max(face.size, length_of(vec_of(mesh.nodes[nodes[i]]) - vec_of(mesh.nodes[nodes[(i + 1) % 3]])));
      face.stiffness += side * std::max(by_young * young, by_confined_modulus * confined) / 3;
      face.puncture += side * side * by_puncture * young / 3;
    }
    double stiffest = 0;
    for (const ToolData<double>& tool : data) stiffest = std::max(stiffest, face.stiffness_against(tool));
    for (const int node : nodes) contact.stiffnesses[node] += contact_stiffness_bound * stiffest;
    contact.faces.push_back(face);
  }
  for (int node = 0; node < count_of(mesh.nodes); ++node) {
    if (contact.stiffnesses[node] > 0) contact.nodes.push_back(node);
  }
}

template <class Real>
ToolData<Real> tool_data(const ModelData& model, int index) {
  const Tool& tool = model.setup.tools[index];
  const SampledDistances& grid = model.contact.grids[index];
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
  return {{tool.shape,
           static_cast<Real>(tool.radius),
           narrowed<Real>(half),
           {grid.values.data(), {x, y, z}, narrowed<Real>(grid.low), static_cast<Real>(grid.spacing)}},
          static_cast<Real>(tool.friction),
          static_cast<Real>(tool.stiffness),
          static_cast<Real>(outer_radius),
          static_cast<Real>(1 / depth),
          static_cast<Real>(1 / spacing),
          least_divisions};
}

template ToolData<float> tool_data(const ModelData&, int);
template ToolData<double> tool_data(const ModelData&, int);

}  // namespace tetfem::detail
