#include "tests/support/bodies.hpp"

#include <Eigen/Geometry>

#include <cmath>

#include "mesh/generators.hpp"
#include "mesh/surface.hpp"

namespace tetfem::testing {
namespace {

using Point = Eigen::Vector3d;

std::vector<Point> positions_of(const TetMesh& mesh, const Field& displacements) {
  std::vector<Point> positions(mesh.nodes.size());
  for (std::size_t node = 0; node < positions.size(); ++node)
    positions[node] = Point(mesh.nodes[node].data()) + Point(displacements[node].data());
  return positions;
}

Eigen::Matrix3d edges_of(const std::vector<Point>& x, const Tet& tet) {
  Eigen::Matrix3d edges;
  edges << x[tet[1]] - x[tet[0]], x[tet[2]] - x[tet[0]], x[tet[3]] - x[tet[0]];
  return edges;
}

// The largest, over the tetrahedra, of the point's least barycentric coordinate.
double depth_in(const std::vector<Point>& x, std::span<const Tet> tets, const Point& point) {
  double depth = -1;
  for (const Tet& tet : tets) {
    const Point at = edges_of(x, tet).inverse() * (point - x[tet[0]]);
    depth = std::max(depth, std::min(at.minCoeff(), 1 - at.sum()));
  }
  return depth;
}

double distance_to_triangle(const std::array<Point, 3>& corners, const Point& point) {
  const Point normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]).normalized();
  double to_edges = INFINITY;
  bool is_above = true;
  for (int i = 0; i < 3; ++i) {
    const Point edge = corners[(i + 1) % 3] - corners[i];
    const Point from = point - corners[i];
    to_edges = std::min(to_edges, (from - std::clamp(from.dot(edge) / edge.squaredNorm(), 0.0, 1.0) * edge).norm());
    is_above = is_above && edge.cross(from).dot(normal) >= 0;
  }
  return is_above ? std::abs(normal.dot(point - corners[0])) : to_edges;
}

}  // namespace

TetMesh placed(TetMesh mesh, const Vector& shift, double x_radians, double z_radians) {
  const Eigen::Quaterniond turn =
      Eigen::AngleAxisd(z_radians, Point::UnitZ()) * Eigen::AngleAxisd(x_radians, Point::UnitX());
  for (Vector& node : mesh.nodes) Eigen::Map<Point>(node.data()) = turn * Point(node.data()) + Point(shift.data());
  return mesh;
}

TwoBodies::TwoBodies(const TetMesh& first_body, const TetMesh& second_body)
    : mesh(first_body),
      first_nodes(static_cast<int>(first_body.nodes.size())),
      first_tets(static_cast<int>(first_body.tets.size())) {
  mesh.nodes.insert(mesh.nodes.end(), second_body.nodes.begin(), second_body.nodes.end());
  for (Tet tet : second_body.tets) {
    for (std::int32_t& node : tet) node += first_nodes;
    mesh.tets.push_back(tet);
  }
}

std::vector<std::int32_t> TwoBodies::side(int body, int axis, double at) const {
  std::vector<std::int32_t> nodes = side_of(mesh, axis, at);
  std::erase_if(nodes, [&](int node) { return (node < first_nodes) != (body == 0); });
  return nodes;
}

Field TwoBodies::by_body(const Vector& of_first, const Vector& of_second) const {
  Field field(first_nodes, of_first);
  field.resize(mesh.nodes.size(), of_second);
  return field;
}

double TwoBodies::deepest_node(const Field& displacements) const {
  const std::vector<Point> x = positions_of(mesh, displacements);
  const std::span tets(mesh.tets);
  double deepest = -1;
  for (int node = 0; node < std::ssize(x); ++node)
    deepest =
        std::max(deepest, depth_in(x, node < first_nodes ? tets.subspan(first_tets) : tets.first(first_tets), x[node]));
  return deepest;
}

std::vector<double> lumped_masses(const TetMesh& mesh, double density) {
  const std::vector<Point> x = positions_of(mesh, Field(mesh.nodes.size()));
  std::vector<double> masses(x.size());
  for (const Tet& tet : mesh.tets) {
    for (const int node : tet) masses[node] += density * std::abs(edges_of(x, tet).determinant()) / 24;
  }
  return masses;
}

double distance_to_solid(const TetMesh& mesh, const Field& displacements, const Vector& point) {
  const std::vector<Point> x = positions_of(mesh, displacements);
  double distance = INFINITY;
  for (const auto& face : detail::boundary_triangles(mesh, std::vector<bool>(x.size(), true)))
    distance = std::min(distance, distance_to_triangle({x[face[0]], x[face[1]], x[face[2]]}, Point(point.data())));
  return depth_in(x, mesh.tets, Point(point.data())) > 0 ? -distance : distance;
}

TetMesh hertz_block(int cells, double contact, double curvature, double sign) {
  TetMesh mesh = detail::make_box({cells, cells, cells}, {1, 1, 1});
  for (Vector& node : mesh.nodes) {
    for (double& x : node) x = 2 * contact * x + 48 * contact * std::pow(x, 7);
    // Far from the contact, the gap need not grow.
    const double gap = curvature / 2 * std::min(node[0] * node[0] + node[1] * node[1], 25 * contact * contact);
    node[2] = sign * (node[2] + gap * (1 - node[2] / (50 * contact)));
  }
  return mesh;
}

}  // namespace tetfem::testing
