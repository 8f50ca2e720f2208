#include "io/scene/selector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/formats/mesh_builder.hpp"
#include "io/text.hpp"
#include "mesh/csr.hpp"
#include "mesh/geometry.hpp"
#include "mesh/repair.hpp"

namespace tetfem::detail {
namespace {

constexpr double outer_share = 0.05;
constexpr double flatness = 1e-3;  // of a typical edge: how uneven a flat face may be

Words selection_kinds() { return {"box", "sphere", "side", "set", "nodes"}; }

std::vector<bool> find_corners(const TetMesh& mesh, const std::vector<double>& volumes) {
  std::vector<bool> is_corner(mesh.nodes.size());
  for (int tet = 0; tet < count_of(volumes); ++tet) {
    if (volumes[tet] == 0) continue;
    for (const int node : mesh.tets[tet]) is_corner[node] = true;
  }
  return is_corner;
}

// Single precision rounds in proportion to the distance from the origin. But a mesh that is very far away must have
// been stored with more digits.
double rounding_in(const Box& bounds) {
  double size = 0;
  double reach = 0;
  for (int axis = 0; axis < 3; ++axis) {
    size = std::max(size, bounds.high[axis] - bounds.low[axis]);
    reach = std::max({reach, std::abs(bounds.low[axis]), std::abs(bounds.high[axis])});
  }
  return std::clamp(2e-7 * reach, 1e-6 * size, 1e-4 * size);
}

auto read_box(const Entry& box) {
  const std::vector<Entry> corners = box.items(2, "two opposite corners, [[x, y, z], [x, y, z]]");
  return [a = corners[0].vector(), b = corners[1].vector()](const Vector& point) {
    double distance = 0;
    for (int axis = 0; axis < 3; ++axis) {
      distance =
          std::max({distance, std::min(a[axis], b[axis]) - point[axis], point[axis] - std::max(a[axis], b[axis])});
    }
    return distance;
  };
}

auto read_sphere(const Entry& sphere) {
  sphere.allow_only({"centre", "center", "radius"});
  const Vector centre = sphere.at(sphere.which_of({"centre", "center"}).value_or("centre")).vector();
  return [centre, radius = sphere.at("radius").positive_number()](const Vector& point) {
    return std::hypot(point[0] - centre[0], point[1] - centre[1], point[2] - centre[2]) - radius;
  };
}

}  // namespace

Names<Side> side_names() {
  return {{"xmin", {0, false}}, {"xmax", {0, true}},  {"ymin", {1, false}},
          {"ymax", {1, true}},  {"zmin", {2, false}}, {"zmax", {2, true}}};
}

Words with_selection_keys(Words others) {
  for (const std::string& kind : selection_kinds()) others.push_back(kind);
  others.emplace_back("depth");
  return others;
}

std::int32_t read_node(const Entry& node, const TetMesh& mesh) {
  const std::int64_t number = node.integer();
  if (number < 0 || number >= std::ssize(mesh.nodes)) {
    node.refuse(fmt::format("there is no node {}: the mesh has {}, numbered from 0", number, mesh.nodes.size()));
  }
  return static_cast<std::int32_t>(number);
}

Selector::Selector(const MeshFile& mesh_file, double scale)
    : mesh_file_(mesh_file),
      mesh_(mesh_file.mesh),
      scale_(scale),
      volumes_(solid_volumes(mesh_)),
      is_corner_(find_corners(mesh_, volumes_)),
      bounds_(bounds_of(mesh_.nodes, is_corner_)),
      rounding_(rounding_in(bounds_)) {}

Selection Selector::select(const Entry& table, bool all_by_default) const {
  const std::optional<std::string> kind = table.which_of(selection_kinds());
  const std::optional<Entry> depth = table.find("depth");
  if (depth && kind != "side") depth->refuse(R"("depth" goes only with "side")");
  if (!kind) {
    if (!all_by_default) table.refuse(fmt::format("say where, with one of {}", fmt::join(selection_kinds(), ", ")));
    return {within([](const Vector& /*point*/) { return 0.0; }, 0), "of the whole mesh"};
  }
  const Entry where = table.at(*kind);
  if (kind == "box") return in_shape(where, *kind, read_box(where));
  if (kind == "sphere") return in_shape(where, *kind, read_sphere(where));
  if (kind == "set") return corners_among(where, nodes_of_set(where, mesh_file_));
  if (kind == "side") {
    const Side side = where.choice(side_names());
    return on_side(side, depth ? std::optional(read_depth(*depth, side)) : std::nullopt);
  }
  std::vector<std::int32_t> listed;
  for (const Entry& node : where.one_or_more()) listed.push_back(read_node(node, mesh_));
  return corners_among(where, {std::move(listed), "of the list"});
}

Selection Selector::on_side(Side side, std::optional<double> depth) const {
  const std::string name = side_names()[2 * side.axis + (side.high ? 1 : 0)].first;
  const double low = bounds_.low[side.axis];
  const double high = bounds_.high[side.axis];
  const Distance depth_of = [&](const Vector& point) {
    return side.high ? high - point[side.axis] : point[side.axis] - low;
  };
  if (depth) return {within(depth_of, *depth + rounding_), fmt::format("within {:g} m of {}", *depth, name)};

  double volume = 0;
  for (const double part : volumes_) volume += std::abs(part);
  const double typical_edge = std::cbrt(6 * volume / count_of(volumes_));
  const double unevenness = std::min(std::max(rounding_, flatness * typical_edge), flatness * (high - low));
  const auto outermost = [&](int node) { return depth_of(mesh_.nodes[node]) <= unevenness; };
  for (int tet = 0; tet < count_of(volumes_); ++tet) {
    if (volumes_[tet] != 0 && std::ranges::count_if(mesh_.tets[tet], outermost) >= 3) {
      return {within(depth_of, unevenness), "on the flat face at " + name};
    }
  }
  const double outer = outer_share * (high - low);
  return {within(depth_of, outer + rounding_),
          fmt::format(R"(in the outer 5% at {} ({:.3g} m; "depth" in a scene sets it))", name, outer)};
}

double Selector::read_depth(const Entry& depth, Side side) const {
  const double extent = bounds_.high[side.axis] - bounds_.low[side.axis];
  if (depth.number() < 0) depth.refuse("depth must be 0 or more");
  if (depth.number() > extent + rounding_) {
    depth.refuse(
        fmt::format("depth is in metres, and {:g} is deeper than the whole mesh, which is {:.7g} m along that axis",
                    depth.number(), extent));
  }
  return depth.number();
}

std::vector<std::int32_t> Selector::within(const Distance& distance, double slack) const {
  std::vector<std::int32_t> nodes;
  for (int node = 0; node < count_of(mesh_.nodes); ++node) {
    if (is_corner_[node] && distance(mesh_.nodes[node]) <= slack) nodes.push_back(node);
  }
  return nodes;
}

Selection Selector::in_shape(const Entry& shape, std::string_view name, const Distance& distance) const {
  std::vector<std::int32_t> nodes = within(distance, rounding_);
  if (!nodes.empty()) return {std::move(nodes), fmt::format("in the {}", name)};

  std::string hint;
  for (const double factor : {1e-3, 1e3, 1e-2, 1e2}) {
    const auto rescaled = [&](const Vector& x) { return distance({factor * x[0], factor * x[1], factor * x[2]}); };
    const auto taken = std::ssize(within(rescaled, factor * rounding_));
    if (taken == 0 || taken == std::count(is_corner_.begin(), is_corner_.end(), true)) continue;
    hint = fmt::format(". It would with scale = {:g}: a {} is in metres, and scale is the metres in a unit of the mesh",
                       factor * scale_, name);
    break;
  }
  shape.refuse(fmt::format("the {} selects no node of the mesh, which reaches {} m{}", name, text_of(bounds_), hint));
}

Selection Selector::corners_among(const Entry& source, Selection selection) const {
  std::erase_if(selection.nodes, [&](int node) { return !is_corner_[node]; });
  if (selection.nodes.empty()) {
    source.refuse(
        fmt::format("no node {} is a corner of a tetrahedron. The mesh reaches {} m", selection.how, text_of(bounds_)));
  }
  make_rising(selection.nodes);
  return selection;
}

}  // namespace tetfem::detail
