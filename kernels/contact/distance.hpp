#pragma once

// Signed distances to tools, in a tool's own frame, and the nearest points of triangles and lines.

#include "kernels/tensor.hpp"
#include "tetfem/tool.hpp"

namespace tetfem::detail {

/// Distances at the corners of cubic cells, with x running fastest.
struct DistanceGrid {
  const float* values;
  int points[3];
  Triple low;
  double spacing;
};

/// A sphere, a capsule and a box are all that lies within `rounding` of a box with the sides `2 half`.
struct ToolBody {
  ToolShape shape;
  double rounding;
  Triple half;
  DistanceGrid grid;
};

struct Distance {
  double value;   // negative inside
  Triple normal;  // the direction in which it grows
};

/// Not-a-number becomes `low`.
TETFEM_INLINE double clamped(double value, double low, double high) { return least(most(value, low), high); }

TETFEM_INLINE Distance distance_from_origin(const Triple& x) {
  const double length = square_root(dot(x, x) + tiny_square * tiny_square);
  return {length, reciprocal(length) * x};
}

TETFEM_INLINE Triple unit(const Triple& x) { return distance_from_origin(x).normal; }

TETFEM_INLINE Distance distance_to_box(const Triple& half, const Triple& x) {
  const Triple over{magnitude(x.x) - half.x, magnitude(x.y) - half.y, magnitude(x.z) - half.z};
  const double highest = most(over.x, most(over.y, over.z));
  Distance found{highest, over.z == highest ? Triple{0, 0, 1} : over.y == highest ? Triple{0, 1, 0} : Triple{1, 0, 0}};
  if (highest > 0) found = distance_from_origin({most(over.x, 0.0), most(over.y, 0.0), most(over.z, 0.0)});
  const Triple& n = found.normal;
  return {found.value, {x.x < 0 ? -n.x : n.x, x.y < 0 ? -n.y : n.y, x.z < 0 ? -n.z : n.z}};
}

/// A quadratic B-spline, whose normal does not jump from cell to cell. Beyond the grid it is a lower bound.
TETFEM_CALLED Distance distance_in_grid(const DistanceGrid& grid, const Triple& x) {
  const Triple at = reciprocal(grid.spacing) * (x - grid.low);
  const double places[3]{at.x, at.y, at.z};
  int first[3];
  double weights[3][3];
  double slopes[3][3];
  double beyond = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double in = clamped(places[axis], 0.5, grid.points[axis] - 1.5);
    beyond += (in - places[axis]) * (in - places[axis]);
    first[axis] = least(static_cast<int>(in - 0.5), grid.points[axis] - 3);
    const double t = in - 0.5 - first[axis];
    weights[axis][0] = (1 - t) * (1 - t) / 2;
    weights[axis][1] = 0.5 + t * (1 - t);
    weights[axis][2] = t * t / 2;
    slopes[axis][0] = t - 1;
    slopes[axis][1] = 1 - 2 * t;
    slopes[axis][2] = t;
  }
  double value = 0;
  Triple gradient{};
  for (int line = 0; line < 9; ++line) {
    const int j = line % 3;
    const int k = line / 3;
    const float* row = grid.values + ((first[2] + k) * grid.points[1] + first[1] + j) * grid.points[0] + first[0];
    const double along = weights[0][0] * row[0] + weights[0][1] * row[1] + weights[0][2] * row[2];
    const double rise = slopes[0][0] * row[0] + slopes[0][1] * row[1] + slopes[0][2] * row[2];
    value += weights[1][j] * weights[2][k] * along;
    gradient = gradient + Triple{weights[1][j] * weights[2][k] * rise, slopes[1][j] * weights[2][k] * along,
                                 weights[1][j] * slopes[2][k] * along};
  }
  return {beyond > 0 ? square_root(value * value + grid.spacing * grid.spacing * beyond) : value, unit(gradient)};
}

TETFEM_INLINE Distance distance_to(const ToolBody& body, const Triple& x) {
  if (body.shape == ToolShape::plane) return {x.z, {0, 0, 1}};
  if (body.shape == ToolShape::mesh) return distance_in_grid(body.grid, x);
  const Distance from_core = distance_to_box(body.half, x);
  return {from_core.value - body.rounding, from_core.normal};
}

/// Weights are those of the three corners.
struct Facet {
  Triple a, b, c;

  [[nodiscard]] TETFEM_INLINE Triple at(const Triple& weights) const {
    return a + weights.y * (b - a) + weights.z * (c - a);
  }

  /// Of the foot of `x` in its plane.
  [[nodiscard]] TETFEM_INLINE Triple weights_below(const Triple& x) const {
    const Triple normal = cross(b - a, c - a);
    const double scale = reciprocal(dot(normal, normal));
    const double of_b = scale * dot(normal, cross(x - a, c - a));
    const double of_c = scale * dot(normal, cross(b - a, x - a));
    return {1 - of_b - of_c, of_b, of_c};
  }

  static TETFEM_INLINE bool are_inside(const Triple& weights) {
    return weights.x >= 0 && weights.y >= 0 && weights.z >= 0;
  }

  /// Of the point of its edges that is nearest to `x`.
  [[nodiscard]] TETFEM_INLINE Triple nearest_on_rim(const Triple& x) const {
    const auto on_edge = [&](const Triple& from, const Triple& to, double& square) {
      const double share = clamped(quotient(dot(x - from, to - from), dot(to - from, to - from)), 0, 1);
      const Triple apart = (from - x) + share * (to - from);
      square = dot(apart, apart);
      return share;
    };
    double squares[3];
    const double ab = on_edge(a, b, squares[0]);
    const double bc = on_edge(b, c, squares[1]);
    const double ca = on_edge(c, a, squares[2]);
    if (squares[0] <= least(squares[1], squares[2])) return {1 - ab, ab, 0};
    return squares[1] <= squares[2] ? Triple{0, 1 - bc, bc} : Triple{ca, 0, 1 - ca};
  }

  [[nodiscard]] TETFEM_INLINE Triple nearest_to(const Triple& x) const {
    const Triple weights = weights_below(x);
    return are_inside(weights) ? weights : nearest_on_rim(x);
  }
};

/// Where the segments from p by u, and from q by v, come nearest to each other.
struct Crossing {
  double s, t;                  // along each, on their whole lines
  double clamped_s, clamped_t;  // and on the segments
  double sine_squared;          // of their angle

  TETFEM_INLINE Crossing(const Triple& p, const Triple& u, const Triple& q, const Triple& v) {
    const double uu = dot(u, u);
    const double uv = dot(u, v);
    const double vv = dot(v, v);
    const double up = dot(u, q - p);
    const double vp = dot(v, q - p);
    const double area = uu * vv - uv * uv;
    const double inverse = reciprocal(uu * vv);
    sine_squared = area * inverse;
    s = sine_squared > 1e-12 ? quotient(up * vv - vp * uv, area) : 0;
    t = (s * uv - vp) * (uu * inverse);
    clamped_t = clamped((clamped(s, 0, 1) * uv - vp) * (uu * inverse), 0, 1);
    clamped_s = clamped((clamped_t * uv + up) * (vv * inverse), 0, 1);
  }

  [[nodiscard]] TETFEM_INLINE bool is_inside(double margin = 0) const {
    return least(s, t) >= margin && most(s, t) <= 1 - margin;
  }
};

}  // namespace tetfem::detail
