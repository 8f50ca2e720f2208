#pragma once

// Prony viscoelasticity at finite strain, after Simo. Each term has a history H that trails the isochoric second
// Piola-Kirchhoff stress S, by dH/dt = (S - H) / tau. The term takes its share of H off the stress.

#include "kernels/elements/material_table.hpp"

namespace tetfem::detail {

/// A term's fields: H as xx, yy, zz, xy, yz, xz; then, in float, what rounding has dropped from each.
template <class Real>
inline constexpr int history_fields = sizeof(Real) == 4 ? 12 : 6;

/// Histories are not kept at the present. They go there under the present stress, also backwards.
template <class Real>
struct HistoryStep {
  Real behind;            // s
  Real ahead;             // s. If above 0, the histories move on to that far ahead
  bool backs_up = false;  // and are saved first, which is cheaper than a copy of their own
};

/// 1 - exp(-x) to second order. It rises from 0 to 1, so no relaxation time is too short for a step.
template <class Real>
TETFEM_INLINE Real relaxed_share(Real x) {
  const Real rise = x + Real(0.5) * x * x;
  return rise * reciprocal(1 + rise);
}

/// The GPU's compiler would move a plain load down to where it is used.
template <class T, class Real>
TETFEM_INLINE void load_early(T& value, const Real* from, int lanes) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == sizeof(float)) {
    asm volatile("ld.global.f32 %0, [%1];" : "=f"(value) : "l"(from));
    return;
  }
#endif
  load_lanes(value, from, lanes);
}

/// The histories of two terms, or twice those of the last one. A GPU loads the first two well ahead of their use.
template <class T>
struct HistoryPair {
  T values[2][6];

  template <class Real, class Entry>
  TETFEM_INLINE void load(const MaterialTable<Real>& table, const Entry& entry, const ElementPlace& place, int first) {
    TETFEM_UNROLL
    for (int side = 0; side < 2; ++side) {
      const int index = first + side < entry.term_count ? first + side : first;
      const Real* from = table.history + table.offset(place, index * history_fields<Real>);
      TETFEM_UNROLL
      for (int i = 0; i < 6; ++i, from += table.field_size) load_early(values[side][i], from, place.lanes);
    }
  }
};

/// The terms' shares of their histories at the present, added up, are `held + of_stress S`.
template <class T>
struct HistorySum {
  T held[6]{T(0), T(0), T(0), T(0), T(0), T(0)};
  LaneOf<T> of_stress = 0;

  /// `pair` holds the first terms.
  template <class Real, class Entry>
  TETFEM_INLINE HistorySum(const MaterialTable<Real>& table, const Entry& entry, const ElementPlace& place, Real behind,
                           HistoryPair<T>& pair) {
    TETFEM_ROLL
    for (int first = 0; first < entry.term_count; first += 2) {
      if (first > 0) pair.load(table, entry, place, first);
      add(table.terms[entry.first_term + first], pair.values[0], behind);
      if (first + 1 < entry.term_count) add(table.terms[entry.first_term + first + 1], pair.values[1], behind);
    }
  }

 private:
  template <class Real>
  TETFEM_INLINE void add(const Relaxation<Real> term, const T (&history)[6], Real behind) {
    const Real relaxed = term.share * relaxed_share(term.rate * behind);
    of_stress += relaxed;
    TETFEM_UNROLL
    for (int i = 0; i < 6; ++i) held[i] = held[i] + T(term.share - relaxed) * history[i];
  }
};

template <class T>
class Viscosity {
 public:
  /// Under the instantaneous first Piola-Kirchhoff `stress`.
  TETFEM_INLINE Viscosity(const Deformation<T>& d, const HistorySum<T>& histories, const Mat3<T>& stress)
      : f_(plus_identity(d.h)),
        cofactor_(plus_identity(d.g)),
        j_(d.dilatation + T(1)),
        root_(inverse_cube_root(larger(j_, T(crushed)))) {
    // J^(2/3) F^-1 P. A crushed element has no inverse to speak of, and stiffens again instead.
    const T scale = choose(j_ < T(crushed), T(0), root_);
    const Mat3<T> c = transposed(cofactor_);
    const Mat3<T> p = transposed(stress);
    const T products[6]{dot(c.x, p.x), dot(c.y, p.y), dot(c.z, p.z), dot(c.x, p.y), dot(c.y, p.z), dot(c.x, p.z)};
    TETFEM_UNROLL
    for (int i = 0; i < 6; ++i) {
      target_[i] = scale * products[i];
      sum_[i] = histories.held[i] + T(histories.of_stress) * target_[i];
    }
  }

  /// Moves the element's histories on, if the step says so.
  template <class Real, class Entry>
  TETFEM_INLINE void advance(const MaterialTable<Real>& table, const Entry& entry, const ElementPlace& place,
                             const HistoryStep<Real>& step) const {
    if (!(step.ahead > 0)) return;
    TETFEM_ROLL
    for (int index = 0; index < entry.term_count; ++index)
      advance_term(table, table.terms[entry.first_term + index].rate, place, index * history_fields<Real>, step);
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
  TETFEM_INLINE void advance_term(const MaterialTable<Real>& table, Real rate, const ElementPlace& place, int first,
                                  const HistoryStep<Real>& step) const {
    const Real to_next = relaxed_share(rate * (step.behind + step.ahead));
    // A slow term's change can be smaller than float's last digit, so what is dropped is carried forward.
    const bool carries = history_fields<Real> > 6 && (to_next < Real(1e-3) || step.backs_up);
    const auto store = [&](const T& value, Real* fields, int field) {
      store_lanes(value, fields + table.offset(place, first + field), place.lanes);
    };
    T history[6];
    T carried[6];
    TETFEM_UNROLL
    for (int i = 0; i < 6; ++i) {
      history[i] = load_field<T>(table, table.history, place, first + i);
      carried[i] = carries ? load_field<T>(table, table.history, place, first + 6 + i) : T(0);
    }
    TETFEM_UNROLL
    for (int i = 0; i < 6; ++i) {
      if (step.backs_up) store(history[i], table.saved_history, i);
      if (step.backs_up && carries) store(carried[i], table.saved_history, 6 + i);
      const T change = T(to_next) * (target_[i] - history[i]) + carried[i];
      const T next = history[i] + change;
      store(next, table.history, i);
      if (carries) store(change - (next - history[i]), table.history, 6 + i);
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
  T root_;       // J^(-1/3), of the clamped J
  T target_[6];  // S
  T sum_[6];     // of the terms' shares of H
};

}  // namespace tetfem::detail
