#pragma once

#include "kernels/contact/distance.hpp"
#include "solver/common/vectors.hpp"

namespace tetfem::detail {

[[nodiscard]] inline double square_of(const Vec& v) { return dot(v, v); }
[[nodiscard]] inline double distance_between(const Vec& a, const Vec& b) { return std::sqrt(square_of(a - b)); }
[[nodiscard]] inline Vec midpoint_of(const Vec& a, const Vec& b) { return 0.5 * (a + b); }
[[nodiscard]] inline Vec area_vector(const Facet& facet) { return 0.5 * cross(facet.b - facet.a, facet.c - facet.a); }

/// `m + factor v v^T`.
[[nodiscard]] inline Mat3<double> plus_outer(const Mat3<double>& m, double factor, const Vec& v) {
  return {m.x + (factor * v.x) * v, m.y + (factor * v.y) * v, m.z + (factor * v.z) * v};
}

[[nodiscard]] inline Vec solve_symmetric(const Mat3<double>& m, const Vec& b) {
  return (1 / determinant(m)) * Vec{dot(cross(m.y, m.z), b), dot(cross(m.z, m.x), b), dot(cross(m.x, m.y), b)};
}

}  // namespace tetfem::detail
