#pragma once

// Signed distances to tools, in a tool's own frame.

#include "kernels/tensor.hpp"
#include "tetfem/tool.hpp"

namespace tetfem::detail {

/// Distances at the corners of cubic cells, with x running fastest.
template <class Real>
struct DistanceGrid {
  const float* values;
  int points[3];
  Vec3<Real> low;
  Real spacing;
};

template <class Real>
struct ToolBody {
  ToolShape shape;
  Real radius;
  Vec3<Real> half;  // of a box's sides; of a capsule's length, in z
  DistanceGrid<Real> grid;
};

template <class Real>
struct Distance {
  Real value;         // negative inside
  Vec3<Real> normal;  // its gradient; meant only inside
};

/// Not-a-number becomes `low`.
template <class Real>
TETFEM_INLINE Real clamped(Real value, Real low, Real high) {
  return value > low ? (value < high ? value : high) : low;
}

template <class Real>
TETFEM_INLINE Distance<Real> distance_from_origin(const Vec3<Real>& x) {
  const Real square = dot(x, x) + Real(tiny_square);
  const Real inverse = inverse_square_root(square);
  return {square * inverse, inverse * x};
}

template <class Real>
TETFEM_INLINE Distance<Real> distance_to_box(const Vec3<Real>& half, const Vec3<Real>& x) {
  const Vec3<Real> over{magnitude(x.x) - half.x, magnitude(x.y) - half.y, magnitude(x.z) - half.z};
  const Real most = larger(over.x, larger(over.y, over.z));
  if (most > 0) {
    return distance_from_origin(Vec3<Real>{larger(over.x, Real(0)), larger(over.y, Real(0)), larger(over.z, Real(0))});
  }
  if (most == 0) return {0, {}};
  // Inside, the depths below the three pairs of sides blend as (sum d^-4)^-1/4. With just the least of them the normal
  // would jump near an edge, and a contact there would rattle for ever.
  const Vec3<Real> nearness{most * reciprocal(over.x), most * reciprocal(over.y), most * reciprocal(over.z)};
  const Vec3<Real> squares{nearness.x * nearness.x, nearness.y * nearness.y, nearness.z * nearness.z};
  const Real scale = inverse_square_root(square_root(dot(squares, squares)));
  const auto slope = [&](Real coordinate, Real near) {
    const Real share = scale * near;
    return (coordinate < 0 ? -share : share) * (share * share) * (share * share);
  };
  return {scale * most, {slope(x.x, nearness.x), slope(x.y, nearness.y), slope(x.z, nearness.z)}};
}

/// Trilinear. Beyond the grid it is a lower bound.
template <class Real>
TETFEM_INLINE Distance<Real> distance_in_grid(const DistanceGrid<Real>& grid, const Vec3<Real>& x) {
  const Real scale = reciprocal(grid.spacing);
  const Vec3<Real> at = scale * (x - grid.low);
  const Vec3<Real> last{Real(grid.points[0] - 1), Real(grid.points[1] - 1), Real(grid.points[2] - 1)};
  const Vec3<Real> in{clamped(at.x, Real(0), last.x), clamped(at.y, Real(0), last.y), clamped(at.z, Real(0), last.z)};
  const auto i = static_cast<int>(smaller(in.x, last.x - 1));
  const auto j = static_cast<int>(smaller(in.y, last.y - 1));
  const auto k = static_cast<int>(smaller(in.z, last.z - 1));
  const Vec3<Real> t{in.x - Real(i), in.y - Real(j), in.z - Real(k)};

  // Each is a value, and its derivatives along x and y.
  const auto along_x = [&](int dj, int dk) {
    const float* pair = grid.values + ((k + dk) * grid.points[1] + j + dj) * grid.points[0] + i;
    return Vec3<Real>{pair[0] + t.x * (pair[1] - pair[0]), pair[1] - pair[0], 0};
  };
  const auto along_y = [&](int dk) {
    const Vec3<Real> near = along_x(0, dk);
    const Vec3<Real> rise = along_x(1, dk) - near;
    return Vec3<Real>{near.x + t.y * rise.x, near.y + t.y * rise.y, rise.x};
  };
  const Vec3<Real> near = along_y(0);
  const Vec3<Real> rise = along_y(1) - near;
  const Vec3<Real> found = near + t.z * rise;
  const Real beyond = grid.spacing * square_root(dot(at - in, at - in));
  return {beyond > 0 ? square_root(found.x * found.x + beyond * beyond) : found.x,
          scale * Vec3<Real>{found.y, found.z, rise.x}};
}

template <class Real>
TETFEM_INLINE Distance<Real> distance_to(const ToolBody<Real>& body, const Vec3<Real>& x) {
  if (body.shape == ToolShape::plane) return {x.z, {0, 0, 1}};
  if (body.shape == ToolShape::box) return distance_to_box(body.half, x);
  if (body.shape == ToolShape::mesh) return distance_in_grid(body.grid, x);
  const Distance<Real> from_axis =
      distance_from_origin(Vec3<Real>{x.x, x.y, x.z - clamped(x.z, -body.half.z, body.half.z)});
  return {from_axis.value - body.radius, from_axis.normal};
}

template <class Real>
struct Facet {
  Vec3<Real> a, b, c;

  /// `weights` are those of the three corners.
  [[nodiscard]] TETFEM_INLINE Vec3<Real> at(const Vec3<Real>& weights) const {
    return a + weights.y * (b - a) + weights.z * (c - a);
  }

  /// The weights of the point that is nearest to `x`.
  [[nodiscard]] TETFEM_INLINE Vec3<Real> nearest_to(const Vec3<Real>& x) const {
    const Vec3<Real> normal = cross(b - a, c - a);
    const Real scale = reciprocal(dot(normal, normal));
    const Real of_b = scale * dot(normal, cross(x - a, c - a));
    const Real of_c = scale * dot(normal, cross(b - a, x - a));
    if (of_b >= 0 && of_c >= 0 && of_b + of_c <= 1) return {1 - of_b - of_c, of_b, of_c};

    const auto along = [&](const Vec3<Real>& from, const Vec3<Real>& to) {
      return clamped(dot(x - from, to - from) * reciprocal(dot(to - from, to - from)), Real(0), Real(1));
    };
    const auto nearer = [&](const Vec3<Real>& one, const Vec3<Real>& other) {
      // The difference of the squared distances, in a form that keeps its digits for points close together.
      return dot(at(one) - at(other), (at(one) - x) + (at(other) - x)) <= 0 ? one : other;
    };
    const Real ab = along(a, b);
    const Real bc = along(b, c);
    const Real ca = along(c, a);
    return nearer(nearer({1 - ab, ab, 0}, {0, 1 - bc, bc}), {ca, 0, 1 - ca});
  }
};

}  // namespace tetfem::detail
