#pragma once

#include <array>

#include "kernels/materials/isochoric.hpp"
#include "kernels/materials/parameters.hpp"
#include "kernels/materials/principal_bound.hpp"
#include "kernels/principal_stretches.hpp"

namespace tetfem::detail {

/// W = c10 (s I1 - 3) + c01 (t I2 - 3) + K/2 (J - 1)^2, with I2 = cof F : cof F, s = J^(-2/3) and t = J^(-4/3).
/// Below `crushed_volume_ratio`, t follows its tangent as s does.
template <class Real>
struct MooneyRivlin {
  static constexpr const char* name = "mooney-rivlin";
  static constexpr std::array parameter_names{"c10", "c01", "bulk"};
  static constexpr bool isochoric = true;
  static constexpr bool takes_fibres = false;

  Real c10, c01;  // Pa
  Real bulk;      // K, Pa

  static MooneyRivlin from(const MaterialParameters& parameters) {
    const double first = parameters.number("c10");
    const double second = parameters.number("c01");
    MaterialParameters::require(first + second > 0, first > 0 ? "c01" : "c10",
                                "the initial shear modulus, 2 (c10 + c01), must be above 0", 2 * (first + second));
    return {static_cast<Real>(first), static_cast<Real>(second), static_cast<Real>(parameters.positive("bulk"))};
  }

  template <class T>
  TETFEM_INLINE Response<T> respond(const Deformation<T>& d, const Fibres<T>& /*fibres*/) const {
    const Softening<T> s = softening(d);
    const T t_slope = T(-4.0 / 3) * s.root * s.inverse_j * s.inverse_j;
    const T t = s.root * s.inverse_j + t_slope * s.excess;
    const T i2_change = add_squares(T(2) * trace(d.g), d.g);

    // The gradient of t I2 is 2 t ((I1 - 1) F - F (C - I)) + t' I2 cof F. `sum` adds up the coefficients of F and cof
    // F.
    const T of_f = T(2 * c01) * t * (d.stretch_trace + T(2));
    const T sum = T(c01) * t_slope *
                  (i2_change - T(3) * d.dilatation + T(7) * s.excess +
                   d.stretch_trace * (T(3.5) * s.excess - T(1.5) * d.dilatation - T(1.5)));
    const Mat3<T> stress = combine(of_f, d.h, sum - of_f, d.g, sum) +
                           plus_identity(d.h) * (T(-2 * c01) * t * metric_change(d.h)) +
                           distortion_stress(d, s, T(2 * c10), T(0));
    return {T(c10) * distortion(d, s) + T(c01) * second_distortion(d, s, t, t_slope), stress,
            principal_bound(tangent(principal_stretches(d.h).stretches, s, t, t_slope)), volume_change(d)};
  }

 private:
  /// t I2 - 3, as a sum of terms of second order in the strain.
  template <class T>
  static TETFEM_INLINE T second_distortion(const Deformation<T>& d, const Softening<T>& s, const T& t,
                                           const T& t_slope) {
    const T beyond_volume = add_squares(T(-2) * second_invariant(d.h) - T(4) * determinant(d.h), d.g);  // I2 + 1 - 4 J
    // t (4 J - 1) - 3 is -(r - 1)^2 (r^2 + 2 r + 3) until J is clamped.
    const T change = root_change(d, s);
    return t * beyond_volume - change * change * (s.root * (s.root + T(2)) + T(3)) +
           s.excess * (T(4) * s.root * s.inverse_j + t_slope * (T(4) * d.dilatation + T(3)));
  }

  template <class T>
  TETFEM_INLINE PrincipalTangent<T> tangent(const Vec3<T>& l, const Softening<T>& s, const T& t,
                                            const T& t_slope) const {
    const Vec3<T> squares{l.x * l.x, l.y * l.y, l.z * l.z};
    const Vec3<T> areas{l.y * l.z, l.x * l.z, l.x * l.y};  // the derivatives of J
    const T i1 = dot(l, l);
    const T first_by_j = T(c10) * s.slope * i1;
    const T second_by_j = T(c01) * t_slope * dot(areas, areas);
    const T by_j = first_by_j + second_by_j;
    const T by_j_twice = larger(-(T(5.0 / 3) * first_by_j + T(7.0 / 3) * second_by_j) * s.inverse_j, T(0));

    // The terms of W_ij that hold a derivative of J add up to mixed_i areas_j + mixed_j areas_i.
    const T of_others = T(2 * c01) * t_slope;
    const Vec3<T> others{squares.y + squares.z, squares.x + squares.z, squares.x + squares.y};
    const Vec3<T> mixed = (T(2 * c10) * s.slope) * l + (T(0.5) * by_j_twice) * areas +
                          of_others * Vec3<T>{l.x * others.x, l.y * others.y, l.z * others.z};
    const T first = T(2 * c10) * s.value;
    const T second = T(2 * c01) * t;
    const Vec3<T> across = (T(2) * second) * areas + by_j * l;
    Symmetric3<T> normal{
        first + second * others.x + T(2) * mixed.x * areas.x, first + second * others.y + T(2) * mixed.y * areas.y,
        first + second * others.z + T(2) * mixed.z * areas.z, across.z + mixed.x * areas.y + mixed.y * areas.x,
        across.y + mixed.x * areas.z + mixed.z * areas.x,     across.x + mixed.y * areas.z + mixed.z * areas.y};
    // The least multiple of I that makes it positive semi-definite.
    const T size = norm_of_entries(normal);
    const T shift = size * larger(largest_eigenvalue_bound(-reciprocal(size) * normal), T(0));
    normal = {normal.xx + shift, normal.yy + shift, normal.zz + shift, normal.xy, normal.xz, normal.yz};

    const Vec3<T> mean = Vec3<T>{first, first, first} + second * squares;
    const Vec3<T> half_difference = second * areas + by_j * l;
    return {normal, mean - half_difference, mean + half_difference};
  }

  /// A scale that keeps the squares of the entries from overflowing.
  template <class T>
  static TETFEM_INLINE T norm_of_entries(const Symmetric3<T>& m) {
    return magnitude(m.xx) + magnitude(m.yy) + magnitude(m.zz) + magnitude(m.xy) + magnitude(m.xz) + magnitude(m.yz) +
           T(tiny_square);
  }
};

}  // namespace tetfem::detail
