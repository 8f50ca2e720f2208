#pragma once

// What the CPU's two layouts share. Included once per instruction set.

#include "kernels/cpu/lanes.hpp"
#include "kernels/cpu/transpose.hpp"
#include "kernels/elements/schedule.hpp"
#include "kernels/partial_sums.hpp"
#include "mesh/team.hpp"

namespace tetfem::detail {
namespace {

struct CpuAtomics {
  template <class Real>
  static TETFEM_INLINE void add(Real* sum, Real contribution) {
    Real old;
    __atomic_load(sum, &old, __ATOMIC_RELAXED);
    Real next = old + contribution;
    while (!__atomic_compare_exchange(sum, &old, &next, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      next = old + contribution;
  }
  template <class Real>
  static TETFEM_INLINE void add(Vec4<Real>* sum, const Vec3<Real>& contribution) {
    add(&sum->x, contribution.x);
    add(&sum->y, contribution.y);
    add(&sum->z, contribution.z);
  }
};

template <class Pass>
using CpuSums = PartialSums<ContributionOf<Pass>, CpuAtomics>;

TETFEM_INLINE int smaller(int a, int b) { return a < b ? a : b; }

/// How many of the `count` units from `first` on have the first one's material.
template <class Pass>
TETFEM_INLINE int of_one_material(const Pass& pass, int first, int count) {
  if constexpr (Pass::mixed) {
    const auto& table = pass.law.table;
    for (int i = 1; i < count; ++i) {
      if (table.entry_number(first + i) != table.entry_number(first)) return i;
    }
  }
  return count;
}

template <class Pass, class Real>
TETFEM_INLINE void count_inversions(const Pass& pass, Real count) {
  if (count > 0 && is_step(pass)) {
    __atomic_fetch_add(pass.nodes.inversions, static_cast<unsigned long long>(count), __ATOMIC_RELAXED);
  }
}

template <class Pass>
void finish_shared_nodes(const Pass& pass, const CpuSums<Pass>& sums) {
  const auto [first, end] = own_share(sums.topology.first_shared_node, end_of_shared_nodes(pass, sums.topology));
  for (int node = first; node < end; ++node) {
    pass.finish(node, pass.fetch(node), sums.collect(node, sums.template first_sources<1>(node)));
  }
  team_barrier();
}

}  // namespace
}  // namespace tetfem::detail
