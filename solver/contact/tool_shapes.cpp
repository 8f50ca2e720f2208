#include "solver/contact/tool_shapes.hpp"

#include <numbers>

#include "solver/contact/tool_surface.hpp"

namespace tetfem::detail {
namespace {

// Of the size of the solid's faces. A perfectly sharp edge would have no normal.
constexpr double edge_rounding = 0.02;

// `spread` is the mean of r r^T about the centre of mass. Four equal masses have it if they stand at the corners of a
// regular tetrahedron, stretched by its Cholesky factor.
MassProperties inertia_of(double mass, const Vec& centre, const Matrix& spread) {
  const auto inverse_of = [](const Matrix& m) {
    return (1 / determinant(m)) * transposed(Matrix{cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)});
  };
  const Vec first = (1 / std::sqrt(spread.x.x)) * spread.x;
  const Matrix left = add_outer(spread, -first, first);
  const Vec second = (1 / std::sqrt(left.y.y)) * Vec{0, left.y.y, left.y.z};
  const Matrix factor = transposed(Matrix{first, second, {0, 0, std::sqrt(left.z.z - second.z * second.z)}});
  MassProperties inertia{mass, centre, inverse_of(combine(-1.0, spread, 0.0, spread, trace(spread))), {}, {}};
  constexpr std::array<Vec, nodes_per_free_tool> corners{{{1, 1, 1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}}};
  for (int k = 0; k < nodes_per_free_tool; ++k) {
    inertia.points[k] = factor * corners[k];
    inertia.gradients[k] = 0.25 * (transposed(inverse_of(factor)) * corners[k]);
  }
  return inertia;
}

Matrix diagonal_matrix(const Vec& d) { return {{d.x, 0, 0}, {0, d.y, 0}, {0, 0, d.z}}; }

// A sphere is a capsule of no length.
ToolGeometry capsule_of(const Tool& tool, double half) {
  const double r = tool.radius;
  ToolGeometry found{.body = {tool.shape, r, {0, 0, half}, {}}, .outer_radius = r + half, .depth = r};
  found.features = {{{}, {}, {}, 0, 0}};
  if (half > 0) {
    const Vec end{0, 0, half};
    found.features = {{end, end, {0, 0, 1}, 0, 0}, {-end, -end, {0, 0, -1}, 0, 0}, {-end, end, {}, 0, 1}};
  }
  const double of_ends = (2 * r / 3) / (2 * r / 3 + half);  // of the volume
  const double radial = r * r * (of_ends / 5 + (1 - of_ends) / 4);
  const double axial = of_ends * (r * r / 5 + 0.75 * half * r + half * half) + (1 - of_ends) * half * half / 3;
  if (tool.mass > 0) found.inertia = inertia_of(tool.mass, {}, diagonal_matrix({radial, radial, axial}));
  return found;
}

ToolGeometry box_of(const Tool& tool, double size) {
  const Vec half = 0.5 * vec_of(tool.size);
  const double depth = std::ranges::min(tool.size) / 2;
  const double rounding = std::min(edge_rounding * size, depth / 10);
  const Vec core = half - Vec{rounding, rounding, rounding};
  ToolGeometry found{.body = {tool.shape, rounding, core, {}}, .outer_radius = length_of(half), .depth = depth};
  const auto signs = [](int bits) { return Vec{(bits & 1) * 2.0 - 1, (bits & 2) - 1.0, (bits & 4) / 2.0 - 1}; };
  const auto corner = [&](int bits) { return diagonal_matrix(core) * signs(bits); };
  for (int bits = 0; bits < 8; ++bits) {
    found.features.push_back({corner(bits), corner(bits), unit_along(signs(bits)), 0, 0});
    for (const int axis : {1, 2, 4}) {
      if ((bits & axis) == 0)
        found.features.push_back(
            {corner(bits), corner(bits | axis), unit_along(signs(bits) + signs(bits | axis)), 0, 1});
    }
  }
  if (tool.mass > 0)
    found.inertia = inertia_of(tool.mass, {}, diagonal_matrix((1.0 / 3) * (diagonal_matrix(half) * half)));
  return found;
}

ToolGeometry mesh_of(const Tool& tool, double size, const Setting& setting) {
  ToolGeometry found{.distances = sample_distances(tool.surface, tool.resolution, setting)};
  const SampledDistances& grid = found.distances;
  const auto [x, y, z] = grid.points;
  found.depth = -std::ranges::min(grid.values);
  found.body = {tool.shape,
                std::min({edge_rounding * size, grid.spacing / 2, found.depth / 10}),
                {},
                {nullptr, {x, y, z}, grid.low, grid.spacing}};
  for (const Vector& vertex : tool.surface.vertices)
    found.outer_radius = std::max(found.outer_radius, length_of(vec_of(vertex)) + grid.spacing);
  const ToolSurface surface(tool.surface, {grid.values.data(), {x, y, z}, grid.low, grid.spacing});
  const double spacing = std::max(grid.spacing, std::min(size / 4, grid.spacing * tool.resolution / 16));
  found.features = surface.features(spacing, found.body.rounding);
  if (tool.mass > 0) {
    const auto [centre, spread] = surface.moments();
    found.inertia = inertia_of(tool.mass, centre, spread);
    if (!std::isfinite(trace(found.inertia.inverse_gyration) + length_of(found.inertia.points[0])))
      (setting / "surface").refuse("the inertia of this surface cannot be found; wind all its triangles the same way");
  }
  return found;
}

}  // namespace

ToolGeometry geometry_of(const Tool& tool, double size, const Setting& setting) {
  constexpr double no_end = std::numeric_limits<double>::infinity();
  if (tool.shape == ToolShape::plane) return {.body = {tool.shape, 0, {}, {}}, .outer_radius = no_end, .depth = no_end};
  if (tool.shape == ToolShape::box) return box_of(tool, size);
  if (tool.shape == ToolShape::mesh) return mesh_of(tool, size, setting);
  return capsule_of(tool, tool.shape == ToolShape::capsule ? tool.length / 2 : 0);
}

}  // namespace tetfem::detail
