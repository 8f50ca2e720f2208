#pragma once

// Packs to and from the fields of a `MaterialTable`. Memory past `lanes` may be another thread's, so it is not touched.
// Included once per instruction set.

#include "kernels/cpu/pack.hpp"

namespace tetfem::detail {
namespace {

template <class Real>
TETFEM_INLINE void load_lanes(Pack<Real>& value, const Real* from, int lanes) {
  if (lanes == Pack<Real>::width) {
    __builtin_memcpy(&value.lanes, from, sizeof value.lanes);
    // Prony histories are read in hundreds of streams, more than the hardware follows. This is the next pack's end.
    __builtin_prefetch(from + 2 * Pack<Real>::width - 1, 0, 2);
    return;
  }
  value = Pack<Real>(*from);
  TETFEM_ROLL
  for (int lane = 1; lane < lanes; ++lane) value.lanes[lane] = from[lane];
}

template <class Real>
TETFEM_INLINE void store_lanes(const Pack<Real>& value, Real* to, int lanes) {
  if (lanes == Pack<Real>::width) {
    __builtin_memcpy(to, &value.lanes, sizeof value.lanes);
    return;
  }
  TETFEM_ROLL
  for (int lane = 0; lane < lanes; ++lane) to[lane] = value.lanes[lane];
}

}  // namespace
}  // namespace tetfem::detail
