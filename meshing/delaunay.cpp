#include "meshing/delaunay.hpp"

#include <algorithm>
#include <bit>
#include <random>
#include <utility>

#include "mesh/csr.hpp"

namespace tetfem::detail {
namespace {

constexpr std::int64_t grid_cells = 1 << 20;

// Differences have up to 23 bits, so the determinant of a sphere test has up to 124.
__extension__ using Wide = __int128;
using Offset = std::array<std::int64_t, 3>;

Offset offset_between(const Offset& from, const Offset& to) {
  return {to[0] - from[0], to[1] - from[1], to[2] - from[2]};
}

Wide triple_product(const Offset& a, const Offset& b, const Offset& c) {
  return Wide{a[0]} * (b[1] * c[2] - b[2] * c[1]) + Wide{a[1]} * (b[2] * c[0] - b[0] * c[2]) +
         Wide{a[2]} * (b[0] * c[1] - b[1] * c[0]);
}

std::uint64_t morton_code(const Offset& point) {
  std::uint64_t code = 0;
  for (int bit = 20; bit >= 6; --bit) {
    for (const std::int64_t x : point) code = 2 * code + (x >> bit & 1);
  }
  return code;
}

}  // namespace

Delaunay::Delaunay(double extent) : scale_(grid_cells / extent), cells_{{{0, 1, 2, 3}, {-1, -1, -1, -1}}}, marks_(1) {
  constexpr std::int64_t low = -grid_cells;
  constexpr std::int64_t high = 7 * grid_cells - 1;
  points_ = {{low, low, low}, {high, low, low}, {low, high, low}, {low, low, high}};
}

void Delaunay::insert(std::span<const Vec> points) {
  // Random rounds, each four times the last, keep the cavities small. Within one, a curve keeps the walks short.
  std::mt19937 random(1);
  std::vector<std::pair<std::uint64_t, int>> order;
  const auto rounded = [&](double x) { return std::clamp<std::int64_t>(std::llround(scale_ * x), 0, grid_cells); };
  for (const Vec& point : points) {
    const GridPoint on_grid{rounded(point.x), rounded(point.y), rounded(point.z)};
    const std::uint64_t round = 32 - std::countr_zero(random() | 1U << 31U) / 2;
    order.emplace_back(round << 48U | morton_code(on_grid), count_of(points_));
    points_.push_back(on_grid);
  }
  std::ranges::sort(order);
  for (const auto& entry : order) insert_one(entry.second);
}

std::vector<Tet> Delaunay::tets() const {
  std::vector<Tet> tets;
  for (const Cell& cell : cells_) {
    if (std::ranges::min(cell.corners) < outer_points) continue;
    for (int& corner : tets.emplace_back(cell.corners)) corner -= outer_points;
  }
  return tets;
}

int Delaunay::locate(int point) const {
  int cell = last_cell_;
  for (int corner = 0; corner < 4;) {
    Tet moved = cells_[cell].corners;
    moved[corner] = point;
    const auto edge = [&](int to) { return offset_between(points_[moved[0]], points_[moved[to]]); };
    if (triple_product(edge(1), edge(2), edge(3)) >= 0) {
      ++corner;
    } else {
      cell = cells_[cell].neighbours[std::exchange(corner, 0)];
    }
  }
  return cell;
}

bool Delaunay::is_in_sphere(int cell, int point) const {
  const auto from_point = [&](int corner) {
    return offset_between(points_[point], points_[cells_[cell].corners[corner]]);
  };
  const auto lift = [](const Offset& v) { return v[0] * v[0] + v[1] * v[1] + v[2] * v[2]; };
  const Offset a = from_point(0);
  const Offset b = from_point(1);
  const Offset c = from_point(2);
  const Offset d = from_point(3);
  return lift(a) * triple_product(b, c, d) - lift(b) * triple_product(a, c, d) + lift(c) * triple_product(a, b, d) -
             lift(d) * triple_product(a, b, c) >
         0;
}

void Delaunay::insert_one(int point) {
  const int first = locate(point);
  if (!is_in_sphere(first, point)) return;
  cavity_.assign(1, first);
  rim_.clear();
  marks_[first] = 2 * point + 1;
  for (std::size_t next = 0; next < cavity_.size(); ++next) {
    for (int corner = 0; corner < 4; ++corner) {
      const int neighbour = cells_[cavity_[next]].neighbours[corner];
      if (neighbour >= 0 && marks_[neighbour] / 2 != point) {
        marks_[neighbour] = 2 * point + (is_in_sphere(neighbour, point) ? 1 : 0);
        if (marks_[neighbour] % 2 == 1) cavity_.push_back(neighbour);
      }
      if (neighbour < 0 || marks_[neighbour] % 2 == 0) rim_.push_back({cavity_[next], corner});
    }
  }
  fill_cavity(point);
}

void Delaunay::fill_cavity(int point) {
  // A new cell stands in, for now, for what lay beyond its face of the rim.
  std::vector<int> made;
  made.reserve(rim_.size());
  for (const auto [old, corner] : rim_) {
    if (free_cells_.empty()) {
      free_cells_.push_back(count_of(cells_));
      cells_.emplace_back();
      marks_.push_back(0);
    }
    last_cell_ = made.emplace_back(free_cells_.back());
    free_cells_.pop_back();
    Cell& cell = cells_[last_cell_] = cells_[old];
    cell.corners[corner] = point;
    if (const int beyond = cell.neighbours[corner]; beyond >= 0)
      *std::ranges::find(cells_[beyond].neighbours, old) = last_cell_;
    marks_[last_cell_] = 2 * point;
    cells_[old].neighbours[corner] = last_cell_;
  }
  // Turning about an edge of the rim, through the cavity, leads to the other new cell on that edge.
  for (std::size_t face = 0; face < rim_.size(); ++face) {
    const auto [old, opposite] = rim_[face];
    for (int corner = 0; corner < 4; ++corner) {
      if (corner == opposite) continue;
      int cell = old;
      int behind = cells_[old].corners[corner];
      int ahead = cells_[old].corners[opposite];
      while (true) {
        const Tet& at = cells_[cell].corners;
        const int next = cells_[cell].neighbours[std::ranges::find(at, behind) - at.begin()];
        if (marks_[next] != 2 * point + 1) {
          cells_[made[face]].neighbours[corner] = next;
          break;
        }
        const Tet& to = cells_[next].corners;
        const int fresh = behind ^ at[0] ^ at[1] ^ at[2] ^ at[3] ^ to[0] ^ to[1] ^ to[2] ^ to[3];
        behind = std::exchange(ahead, fresh);
        cell = next;
      }
    }
  }
  for (const int cell : cavity_) {
    cells_[cell].corners[0] = -1;
    free_cells_.push_back(cell);
  }
}

}  // namespace tetfem::detail
