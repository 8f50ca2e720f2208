#pragma once

// Sums in fixed point. They are the same in any order, so threads can add to them as they come.

#include <cstdint>

#include "kernels/tensor.hpp"

namespace tetfem::detail {

/// In quanta: `low + high 2^46`. Most terms touch only `low`, which has room for 2^17 of them.
struct alignas(16) ExactSum {
  static constexpr double carry = 0x1p46;

  std::int64_t low, high;

  template <class Team>
  TETFEM_INLINE void add(const Team& team, double quanta) {
    magnitude(quanta) < carry ? add_small(team, quanta) : add_large(team, quanta);
  }
  /// Below `carry`.
  template <class Team>
  TETFEM_INLINE void add_small(const Team& team, double quanta) {
    team.add(low, static_cast<std::int64_t>(quanta));
  }
  /// Or of any size. A term that is not finite adds nothing. The state that it came from is not finite either.
  template <class Team>
  TETFEM_INLINE void add_large(const Team& team, double quanta) {
    if (!(magnitude(quanta) < 0x1p100)) quanta = 0;
    const auto carries = static_cast<std::int64_t>(quanta * (1 / carry));
    team.add(high, carries);
    add_small(team, quanta - static_cast<double>(carries) * carry);
  }
  [[nodiscard]] TETFEM_INLINE double value() const {
    return static_cast<double>(low) + carry * static_cast<double>(high);
  }
  [[nodiscard]] TETFEM_INLINE bool is_zero() const { return (low | high) == 0; }
};

TETFEM_INLINE ExactSum operator+(const ExactSum& a, const ExactSum& b) { return {a.low + b.low, a.high + b.high}; }

using ExactVector = Vec3<ExactSum>;

template <class Team>
TETFEM_INLINE void add_exactly(const Team& team, ExactVector& sum, const Triple& quanta) {
  // One branch for all three, since on a coarse mesh the threads of a GPU's warp go both ways.
  if (magnitude(quanta.x) + magnitude(quanta.y) + magnitude(quanta.z) < ExactSum::carry) [[likely]] {
    sum.x.add_small(team, quanta.x);
    sum.y.add_small(team, quanta.y);
    sum.z.add_small(team, quanta.z);
  } else {
    sum.x.add_large(team, quanta.x);
    sum.y.add_large(team, quanta.y);
    sum.z.add_large(team, quanta.z);
  }
}

TETFEM_INLINE Triple value_of(const ExactVector& sum) { return {sum.x.value(), sum.y.value(), sum.z.value()}; }

/// A quantum is 2^-48 of the force that would crush the weakest element of the surface.
struct ForceUnits {
  double quantum;  // N
  double per_newton;
  double length;  // m: turns torques and stiffnesses into forces
};

}  // namespace tetfem::detail
