#pragma once

#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "kernels/exponential.hpp"
#include "kernels/materials/parameters.hpp"
#include "kernels/materials/principal_bound.hpp"
#include "kernels/materials/response.hpp"
#include "kernels/principal_stretches.hpp"

namespace tetfem::detail {

/// W = sum over the terms of 2 mu / alpha^2 (b1^alpha + b2^alpha + b3^alpha - 3) + K/2 (J - 1)^2, where the b are the
/// stretches times J^(-1/3).
///
/// The strains e = ln b add up to 0, so the first part is w(e1) + w(e2) + w(e3), with w(e) the sum of
/// 2 mu / alpha^2 (exp(alpha e) - 1 - alpha e). Below `crushed_stretch` the logarithm follows its tangent, which lets
/// the least stretch pass through 0. So does w outside the limits of the strain.
template <class Real>
struct Ogden {
  static constexpr const char* name = "ogden";
  static constexpr std::array parameter_names{"mu", "alpha", "bulk"};
  static constexpr bool isochoric = true;
  static constexpr bool takes_fibres = false;
  static constexpr int most_terms = 3;
  static constexpr double crushed_stretch = 0.1;
  static constexpr double largest_exponent = 20;
  static constexpr double largest_strain = 3.5;
  static constexpr double least_slope = 0.05;

  struct Term {
    Real alpha;
    Real of_energy, of_slope, of_curvature;  // 2 mu / alpha^2, 2 mu / alpha and 2 mu, Pa
  };

  Term terms[most_terms];
  int term_count;
  Real lower_limit, upper_limit;
  Real bulk;  // K, Pa

  static Ogden from(const MaterialParameters& parameters) {
    const std::vector<double>& mu = parameters.list("mu", most_terms);
    const std::vector<double>& alpha = parameters.list("alpha", most_terms);
    MaterialParameters::require(alpha.size() == mu.size(), "alpha",
                                "alpha must list as many numbers as mu, " + std::to_string(mu.size()),
                                static_cast<double>(alpha.size()));
    Ogden material{};
    material.term_count = static_cast<int>(mu.size());
    double shear = 0;
    for (int i = 0; i < material.term_count; ++i) {
      MaterialParameters::require(std::abs(alpha[i]) >= 1e-6 && std::abs(alpha[i]) <= 1000, "alpha",
                                  "each alpha must be positive or negative, from 1e-6 to 1000 in size", alpha[i]);
      material.terms[i] = {static_cast<Real>(alpha[i]), static_cast<Real>(2 * mu[i] / (alpha[i] * alpha[i])),
                           static_cast<Real>(2 * mu[i] / alpha[i]), static_cast<Real>(2 * mu[i])};
      shear += mu[i];
    }
    MaterialParameters::require(shear > 0, "mu", "the initial shear modulus, the sum of mu, must be above 0", shear);
    material.lower_limit = static_cast<Real>(strain_limit(mu, alpha, -1));
    material.upper_limit = static_cast<Real>(strain_limit(mu, alpha, 1));
    material.bulk = static_cast<Real>(parameters.positive("bulk"));
    return material;
  }

  template <class T>
  TETFEM_INLINE Response<T> respond(const Deformation<T>& d, const Fibres<T>& /*fibres*/) const {
    const PrincipalStretches<T> f = principal_stretches(d.h);
    const Vec3<T> logs{continued_log(f.extensions.x), continued_log(f.extensions.y), continued_log(f.extensions.z)};
    const T mean_log = T(1.0 / 3) * (logs.x + logs.y + logs.z);
    Axis<T> x = axis(f.stretches.x, logs.x - mean_log);
    Axis<T> y = axis(f.stretches.y, logs.y - mean_log);
    Axis<T> z = axis(f.stretches.z, logs.z - mean_log);
    const T mean_slope = T(1.0 / 3) * (x.slope + y.slope + z.slope);
    x.stress = (x.slope - mean_slope) * x.rate;
    y.stress = (y.slope - mean_slope) * y.rate;
    z.stress = (z.slope - mean_slope) * z.rate;
    return {x.energy + y.energy + z.energy, with_principal_values(f, {x.stress, y.stress, z.stress}),
            principal_bound(tangent(x, y, z)), volume_change(d)};
  }

 private:
  template <class T>
  struct Axis {
    T stretch;
    T rate;                      // of the continued logarithm, by the stretch
    T energy, slope, curvature;  // w, w' and w'', which is raised to 0 if negative
    T stress;                    // dW by the stretch
  };

  /// How far the strain can go from 0 before an exponent gets large or, where a mu is negative, before w' has fallen
  /// back to `least_slope` of its peak.
  static double strain_limit(const std::vector<double>& mu, const std::vector<double>& alpha, int direction) {
    constexpr int steps = 3500;
    const double step = direction * largest_strain / steps;
    double peak = 0;
    for (int taken = 1; taken <= steps; ++taken) {
      double slope = 0;
      bool too_large = false;
      for (std::size_t i = 0; i < mu.size(); ++i) {
        slope += direction * mu[i] / alpha[i] * std::expm1(alpha[i] * taken * step);
        too_large = too_large || alpha[i] * taken * step > largest_exponent;
      }
      if (too_large || slope < least_slope * peak) return (taken - 1) * step;
      peak = larger(peak, slope);
    }
    return steps * step;
  }

  template <class T>
  static TETFEM_INLINE T continued_log(const T& extension) {
    const T floored = larger(extension, T(crushed_stretch - 1));
    return log_one_plus(floored) + T(1 / crushed_stretch) * (extension - floored);
  }

  template <class T>
  TETFEM_INLINE Axis<T> axis(const T& stretch, const T& strain) const {
    const T clamped = smaller(larger(strain, T(lower_limit)), T(upper_limit));
    T energy = T(0);
    T slope = T(0);
    T curvature = T(0);
    TETFEM_UNROLL
    for (int i = 0; i < most_terms; ++i) {
      if (i == 0 || i < term_count) {
        const T exponent = T(terms[i].alpha) * clamped;
        const T growth = exp_minus_one(exponent);
        energy = energy + T(terms[i].of_energy) * exp_remainder(exponent, growth);
        slope = slope + T(terms[i].of_slope) * growth;
        curvature = curvature + T(terms[i].of_curvature) * (growth + T(1));
      }
    }
    return {stretch,
            reciprocal(larger(stretch, T(crushed_stretch))),
            energy + slope * (strain - clamped),
            slope,
            larger(curvature, T(0)),
            T(0)};
  }

  /// `a` is the longer axis. Where the quotient would lose its digits, a bound of its limit stands in.
  template <class T>
  static TETFEM_INLINE T flip(const Axis<T>& a, const Axis<T>& b) {
    const T gap = a.stretch - b.stretch;
    const T least_gap = T(1e-3) * larger(a.stretch, T(crushed_stretch));
    const T turning = -smaller(a.stress * a.rate, b.stress * b.rate);
    const T limit = larger(a.curvature, b.curvature) * b.rate * b.rate +
                    choose(b.stretch < T(crushed_stretch), larger(turning, T(0)), turning);
    return choose(gap < least_gap, limit, (a.stress - b.stress) * reciprocal(larger(gap, least_gap)));
  }

  /// Stretches that add up to nearly 0 have stresses whose sum is negative, so the divisor can be kept from 0.
  template <class T>
  static TETFEM_INLINE T twist(const Axis<T>& a, const Axis<T>& b) {
    return (a.stress + b.stress) * reciprocal(larger(a.stretch + b.stretch, T(1e-3)));
  }

  template <class T>
  static TETFEM_INLINE PrincipalTangent<T> tangent(const Axis<T>& x, const Axis<T>& y, const Axis<T>& z) {
    // By the logarithms, the second derivatives are those of w, less their means along rows and along columns.
    const T mean = T(1.0 / 9) * (x.curvature + y.curvature + z.curvature);
    const Vec3<T> third = T(1.0 / 3) * Vec3<T>{x.curvature, y.curvature, z.curvature};
    return {
        {((mean + third.x) * x.rate + larger(-x.stress, T(0))) * x.rate,
         ((mean + third.y) * y.rate + larger(-y.stress, T(0))) * y.rate,
         ((mean + third.z) * z.rate + larger(-z.stress, T(0))) * z.rate, (mean - third.x - third.y) * x.rate * y.rate,
         (mean - third.x - third.z) * x.rate * z.rate, (mean - third.y - third.z) * y.rate * z.rate},
        {flip(y, z), flip(x, z), flip(x, y)},
        {twist(y, z), twist(x, z), twist(x, y)}};
  }
};

}  // namespace tetfem::detail
