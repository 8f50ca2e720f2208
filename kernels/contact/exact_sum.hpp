#pragma once

// Sums in fixed point. They are the same in any order, so threads can add to them as they come.

#include <cstdint>

#include "kernels/tensor.hpp"

namespace tetfem::detail {

/// In quanta: `low + high 2^46`. Most terms touch only `low`, which has room for 2^17 of them.
struct alignas(16) ExactSum {
  static constexpr double carry = 0x1p46;

  std::int64_t low, high;

  /// A term that is not finite adds nothing. The state that it came from is not finite either.
  template <class Team>
  TETFEM_INLINE void add(const Team& team, double quanta) {
    if (!(magnitude(quanta) < carry)) [[unlikely]] {
      if (!(magnitude(quanta) < 0x1p100)) return;
      const auto carries = static_cast<std::int64_t>(quanta * (1 / carry));
      team.add(high, carries);
      quanta -= static_cast<double>(carries) * carry;
    }
    team.add(low, static_cast<std::int64_t>(quanta));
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
  sum.x.add(team, quanta.x);
  sum.y.add(team, quanta.y);
  sum.z.add(team, quanta.z);
}

TETFEM_INLINE Triple value_of(const ExactVector& sum) { return {sum.x.value(), sum.y.value(), sum.z.value()}; }

/// A quantum is 2^-48 of the force that would crush the weakest element of the surface.
struct ForceUnits {
  double quantum;  // N
  double per_newton;
  double length;  // m: turns torques and stiffnesses into forces
};

}  // namespace tetfem::detail
