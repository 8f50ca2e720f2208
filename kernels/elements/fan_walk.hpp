#pragma once

#include "kernels/elements/kinematics.hpp"
#include "mesh/tile_format.hpp"

namespace tetfem::detail {

/// Running sums at the corners of a `Tetrahedron`.
template <class Contribution>
struct Contributions {
  Contribution origin, first, second, third;
};

template <class T, class Pass, class FanAccess, class Contribution>
TETFEM_INLINE void walk_element(const Pass& pass, FanAccess& fan, int k, Tetrahedron<T>& tet,
                                Contributions<Contribution>& sums, T& inversions) {
  tet.third = relative_to(tet.origin, fan.load(k + 3));
  pass.add_element(tet, fan.place(k), sums, inversions);
  fan.store_ring(k, sums.second);
  if constexpr (Pass::contributions_cancel) sums.origin = sums.origin - sums.second;
  tet.second = tet.third;
  sums.second = sums.third;
  sums.third = {};
}

/// The one loop over elements, for every device, strategy and layout: a lone element is a fan of length 1.
/// The edge's two nodes stay in registers, and each element loads one more node and finishes one.
///
/// `fan` knows where data lives: `length()`, `place(k)`, `load(entry)`, `store_ring(k, contribution)` for entry k + 2,
/// and `store_ends(entry 0, entry 1, last entry)`. `pass` knows the physics; see passes.hpp.
template <class T, class Pass, class FanAccess>
TETFEM_INLINE void walk_fan(const Pass& pass, FanAccess& fan, T& inversions) {
  Tetrahedron<T> tet;
  tet.origin = fan.load(0);
  tet.first = relative_to(tet.origin, fan.load(1));
  tet.second = relative_to(tet.origin, fan.load(2));
  Contributions<typename Pass::template Contribution<T>> sums{};
  if constexpr (!Pass::unrolled) {
    const int length = fan.length();
    TETFEM_ROLL
    for (int k = 0; k < length; ++k) walk_element(pass, fan, k, tet, sums, inversions);
  } else {
    TETFEM_UNROLL
    for (int k = 0; k < max_fan_length; ++k) {
      if (k > 0 && k >= fan.length()) break;
      walk_element(pass, fan, k, tet, sums, inversions);
    }
  }
  if constexpr (Pass::contributions_cancel) sums.origin = sums.origin - sums.first - sums.second;
  fan.store_ends(sums.origin, sums.first, sums.second);
}

}  // namespace tetfem::detail
