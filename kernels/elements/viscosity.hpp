#pragma once

// Prony viscoelasticity at finite strain, after Simo. Each term has a history H that trails the isochoric second
// Piola-Kirchhoff stress S, by dH/dt = (S - H) / tau. The term takes its share of H off the stress.

#include "kernels/elements/material_table.hpp"

namespace tetfem::detail {

/// A term's fields: H as xx, yy, zz, xy, yz, xz; then, in float, what rounding has dropped from each.
template <class Real>
inline constexpr int history_fields = sizeof(Real) == 4 ? 12 : 6;

/// Like velocities, histories are kept half a step behind.
template <class Real>
struct HistoryStep {
  Real behind;  // s
  Real ahead;   // s. If above 0, the histories move on to that far ahead
};

/// 1 - exp(-x) to second order. It rises from 0 to 1, so no relaxation time is too short for a step.
template <class Real>
TETFEM_INLINE Real relaxed_share(Real x) {
  const Real rise = x + Real(0.5) * x * x;
  return rise * reciprocal(1 + rise);
}

template <class T>
class Viscosity {
 public:
  TETFEM_INLINE explicit Viscosity(const Deformation<T>& d)
      : f_(plus_identity(d.h)),
        cofactor_(plus_identity(d.g)),
        j_(d.dilatation + T(1)),
        root_(inverse_cube_root(larger(j_, T(crushed)))) {}

  /// Brings the element's histories to the present, under the instantaneous first Piola-Kirchhoff `stress`.
  template <class Real>
  TETFEM_INLINE void follow(const MaterialTable<Real>& table, const MaterialEntry<Real>& entry,
                            const ElementPlace& place, const Mat3<T>& stress, const HistoryStep<Real>& step) {
    // J^(2/3) F^-1 P. A crushed element has no inverse to speak of, and stiffens again instead.
    const T scale = choose(j_ < T(crushed), T(0), root_);
    const Mat3<T> c = transposed(cofactor_);
    const Mat3<T> p = transposed(stress);
    const T target[6]{scale * dot(c.x, p.x), scale * dot(c.y, p.y), scale * dot(c.z, p.z),
                      scale * dot(c.x, p.y), scale * dot(c.y, p.z), scale * dot(c.x, p.z)};
    TETFEM_ROLL
    for (int index = 0; index < entry.term_count; ++index) {
      follow_term(table, table.terms[entry.first_term + index], place, index * history_fields<Real>, target, step);
    }
  }

  /// What the histories take off the first Piola-Kirchhoff stress: the gradient of J^(-2/3) H : C / 2.
  [[nodiscard]] TETFEM_INLINE Mat3<T> relief() const {
    const Mat3<T> pushed = pushed_sum();
    const T power = root_ * root_;
    return combine(power, pushed, T(-1.0 / 3) * power * power * root_ * work_of(pushed), cofactor_, T(0));
  }

  /// Its bound; see response.hpp.
  [[nodiscard]] TETFEM_INLINE T modulus() const {
    const Mat3<T> pushed = pushed_sum();
    const T inverse_norm = root_ * root_ * root_ * norm_bound(cofactor_);
    return root_ * root_ *
           (norm_bound(sum()) +
            inverse_norm * (T(4.0 / 3) * norm_bound(pushed) + T(7.0 / 9) * magnitude(work_of(pushed)) * inverse_norm));
  }

 private:
  static constexpr double crushed = 0.1;  // J

  template <class Real>
  TETFEM_INLINE void follow_term(const MaterialTable<Real>& table, const Relaxation<Real> term,
                                 const ElementPlace& place, int first, const T (&target)[6],
                                 const HistoryStep<Real>& step) {
    const T to_present(relaxed_share(term.rate * step.behind));
    const Real to_next = relaxed_share(term.rate * (step.behind + step.ahead));
    // A slow term's change in one step can be smaller than float's last digit, so what is dropped is carried forward.
    const bool carries = history_fields<Real> > 6 && to_next < Real(1e-3) && step.ahead > 0;
    T history[6];
    T carried[6];
    TETFEM_UNROLL
    for (int i = 0; i < 6; ++i) {
      history[i] = load_field<T>(table, table.history, place, first + i);
      carried[i] = carries ? load_field<T>(table, table.history, place, first + 6 + i) : T(0);
    }
    TETFEM_UNROLL
    for (int i = 0; i < 6; ++i) {
      const T gap = target[i] - history[i];
      sum_[i] = sum_[i] + T(term.share) * (history[i] + to_present * gap);
      const T change = T(to_next) * gap + carried[i];
      const T next = history[i] + change;
      if (step.ahead > 0) store_lanes(next, table.history + table.offset(place, first + i), place.lanes);
      if (carries)
        store_lanes(change - (next - history[i]), table.history + table.offset(place, first + 6 + i), place.lanes);
    }
  }

  [[nodiscard]] TETFEM_INLINE Mat3<T> sum() const {
    return {{sum_[0], sum_[3], sum_[5]}, {sum_[3], sum_[1], sum_[4]}, {sum_[5], sum_[4], sum_[2]}};
  }
  // F H.
  [[nodiscard]] TETFEM_INLINE Mat3<T> pushed_sum() const {
    const Vec3<T> zero{T(0), T(0), T(0)};
    return {add_product(zero, sum(), f_.x), add_product(zero, sum(), f_.y), add_product(zero, sum(), f_.z)};
  }
  // H : C.
  [[nodiscard]] TETFEM_INLINE T work_of(const Mat3<T>& pushed) const {
    return add_dot(add_dot(dot(pushed.x, f_.x), pushed.y, f_.y), pushed.z, f_.z);
  }

  Mat3<T> f_, cofactor_;
  T j_;
  T root_;                                        // J^(-1/3), of the clamped J
  T sum_[6]{T(0), T(0), T(0), T(0), T(0), T(0)};  // of the terms' shares of H
};

}  // namespace tetfem::detail
