#include "solver/contact/distance_grid.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "mesh/geometry.hpp"
#include "mesh/parallel.hpp"

namespace tetfem::detail {
namespace {

using GridCell = std::array<int, 3>;

constexpr int grid_margin = 2;  // cells
constexpr int most_resolution = 512;

// Vertices are matched by position, since files such as STL repeat them for each triangle.
void check_closed(const TriangleMesh& surface, const Setting& setting) {
  if (surface.triangles.empty()) setting.refuse("a tool's surface has no triangles");
  setting.require_sound(surface, "a tool");
  std::map<std::pair<Vector, Vector>, int> uses;
  for (const auto& triangle : surface.triangles) {
    for (int i = 0; i < 3; ++i) {
      const auto [from, to] = std::minmax(surface.vertices[triangle[i]], surface.vertices[triangle[(i + 1) % 3]]);
      if (from != to) ++uses[{from, to}];
    }
  }
  const auto open = std::ranges::count_if(uses, [](const auto& edge) { return edge.second % 2 != 0; });
  if (open > 0) setting.refuse("a tool's surface must be closed, but {} of its edges border on a hole", open);
}

// Works in units of a cell, from the grid's low corner.
class Sampler {
 public:
  Sampler(const TriangleMesh& surface, const SampledDistances& grid)
      : points_(grid.points),
        nearest_(static_cast<std::size_t>(points_[0]) * points_[1] * points_[2], -1),
        squares_(nearest_.size(), std::numeric_limits<float>::infinity()) {
    const auto corner = [&](int vertex) { return (1 / grid.spacing) * (vec_of(surface.vertices[vertex]) - grid.low); };
    for (const auto& [a, b, c] : surface.triangles) facets_.push_back({corner(a), corner(b), corner(c)});
  }

  std::vector<float> signed_distances(double spacing) && {
    for (int facet = 0; facet < std::ssize(facets_); ++facet) {
      for_each_near(facets_[facet], 1, [&](const GridCell& cell) { offer(cell, facet); });
    }
    for (int round = 0; round < 2; ++round) {
      for (int axis = 0; axis < 3; ++axis) sweep(axis);
    }
    for (float& value : squares_) value = static_cast<float>(spacing * std::sqrt(value));
    mark_inside();
    return std::move(squares_);
  }

 private:
  [[nodiscard]] int index_of(const GridCell& cell) const {
    return (cell[2] * points_[1] + cell[1]) * points_[0] + cell[0];
  }

  template <class Visit>
  void for_each_near(const Facet& facet, int reach, Visit visit) const {
    GridCell low{};
    GridCell high{};
    for (int axis = 0; axis < 3; ++axis) {
      const auto [least, most] =
          std::minmax({array_of(facet.a)[axis], array_of(facet.b)[axis], array_of(facet.c)[axis]});
      low[axis] = std::max(static_cast<int>(least) - reach, 0);
      high[axis] = std::min(static_cast<int>(most) + 1 + reach, points_[axis] - 1);
    }
    for (int k = low[2]; k <= high[2]; ++k) {
      for (int j = low[1]; j <= high[1]; ++j) {
        for (int i = low[0]; i <= high[0]; ++i) visit(GridCell{i, j, k});
      }
    }
  }

  void offer(const GridCell& cell, int facet) {
    const int index = index_of(cell);
    if (facet < 0 || facet == nearest_[index]) return;
    const Vec point{static_cast<double>(cell[0]), static_cast<double>(cell[1]), static_cast<double>(cell[2])};
    const Vec gap = facets_[facet].at(facets_[facet].nearest_to(point)) - point;
    if (!(dot(gap, gap) < squares_[index])) return;
    squares_[index] = static_cast<float>(dot(gap, gap));
    nearest_[index] = facet;
  }

  // Along each line, both ways, a point tries its neighbour's nearest triangle.
  void sweep(int axis) {
    const int across = points_[(axis + 1) % 3];
    parallel_for(across * points_[(axis + 2) % 3], 64, [&](int line) {
      GridCell cell{};
      cell[(axis + 1) % 3] = line % across;
      cell[(axis + 2) % 3] = line / across;
      for (int move = 0; move < 2 * (points_[axis] - 1); ++move) {
        const int facet = nearest_[index_of(cell)];
        cell[axis] += move < points_[axis] - 1 ? 1 : -1;
        offer(cell, facet);
      }
    });
  }

  // By the parity of crossings along x. The rays are shifted a little, to miss the edges of a surface on the grid.
  void mark_inside() {
    std::vector<char> crossed(squares_.size());
    for (const Facet& facet : facets_) {
      const double area = cross(facet.b - facet.a, facet.c - facet.a).x;
      int last_line = -1;
      for_each_near(facet, 0, [&](const GridCell& cell) {
        const int line = index_of({0, cell[1], cell[2]});
        if (area == 0 || std::exchange(last_line, line) == line) return;
        const Vec ray = Vec{0, cell[1] + 1.2345e-6, cell[2] + 2.7183e-6} - facet.a;
        const double of_b = cross(ray, facet.c - facet.a).x / area;
        const double of_c = cross(facet.b - facet.a, ray).x / area;
        if (of_b < 0 || of_c < 0 || of_b + of_c > 1) return;
        crossed[line + static_cast<int>(std::ceil(facet.at({0, of_b, of_c}).x))] ^= 1;
      });
    }
    bool inside = false;
    for (std::size_t index = 0; index < squares_.size(); ++index) {
      inside = index % points_[0] != 0 && inside != (crossed[index] != 0);
      if (inside) squares_[index] = -squares_[index];
    }
  }

  GridCell points_;
  std::vector<Facet> facets_;
  std::vector<int> nearest_;
  std::vector<float> squares_;
};

}  // namespace

SampledDistances sample_distances(const TriangleMesh& surface, int resolution, const Setting& setting) {
  if (resolution < 4 || resolution > most_resolution) {
    (setting / "resolution").refuse("a tool's resolution must be 4 to {}, not {}", most_resolution, resolution);
  }
  check_closed(surface, setting / "surface");
  const Box box = bounds_of(surface.vertices, std::vector<bool>(surface.vertices.size(), true));
  const Vector sides = sides_of(box);
  SampledDistances grid;
  grid.spacing = std::ranges::max(sides) / resolution;
  (setting / "surface").require_positive(grid.spacing, "the size of a tool");
  if (grid.spacing < 1e-12 * length_of(vec_of(box.low)) || grid.spacing < 1e-20 || grid.spacing > 1e20) {
    (setting / "surface").refuse("a tool of {:g} m is too small or too large to work with", std::ranges::max(sides));
  }
  grid.low = vec_of(box.low) - (grid_margin * grid.spacing) * Vec{1, 1, 1};
  for (int axis = 0; axis < 3; ++axis) {
    grid.points[axis] = static_cast<int>(std::ceil(sides[axis] / grid.spacing)) + 2 * grid_margin + 1;
  }
  grid.values = Sampler(surface, grid).signed_distances(grid.spacing);
  if (std::ranges::min(grid.values) > -0.5 * grid.spacing) {
    (setting / "resolution").refuse("the tool is too thin for cells of {:.3g} m; raise its resolution", grid.spacing);
  }
  return grid;
}

}  // namespace tetfem::detail
