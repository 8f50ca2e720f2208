#pragma once

#include "kernels/problem.hpp"

namespace tetfem::detail {

/// `Problem::partials`, seen as an array of the type that a pass sums.
template <class Share>
struct PartialArray {
  Share* items;

  TETFEM_INLINE explicit PartialArray(Vec4<Share>* memory) : items(&memory->x) {}
  [[nodiscard]] TETFEM_INLINE Share get(int i) const { return items[i]; }
  TETFEM_INLINE void set(int i, Share value) const { items[i] = value; }
};

template <class Real>
struct PartialArray<Vec3<Real>> {
  Vec4<Real>* items;

  TETFEM_INLINE explicit PartialArray(Vec4<Real>* memory) : items(memory) {}
  [[nodiscard]] TETFEM_INLINE Vec3<Real> get(int i) const {
    const Vec4<Real> whole = items[i];
    return xyz(whole);
  }
  TETFEM_INLINE void set(int i, const Vec3<Real>& value) const { items[i] = with_w(value, Real(0)); }
};

/// The three assembly strategies: how partial sums travel from units of work to the nodes that they share.
/// `Atomics::add(item, share)` is the back end's atomic addition.
template <class Share, class Atomics>
struct PartialSums {
  PartialArray<Share> partials;
  const Topology& topology;

  /// `source` numbers this pair of unit and node.
  TETFEM_INLINE void deposit(int source, int node, const Share& share) const {
    const int shared = node - topology.first_shared_node;
    if (topology.assembly == Assembly::gather) {
      partials.set(source, share);
    } else if (topology.assembly == Assembly::colored) {
      partials.set(shared, partials.get(shared) + share);
    } else {
      Atomics::add(partials.items + shared, share);
    }
  }

  /// The node's total, once every unit has deposited.
  [[nodiscard]] TETFEM_INLINE Share collect(int node) const {
    const int shared = node - topology.first_shared_node;
    Share total{};
    if (topology.assembly == Assembly::gather) {
      const int end = topology.source_starts[shared + 1];
      for (int i = topology.source_starts[shared]; i < end; ++i) total = total + partials.get(topology.sources[i]);
    } else {
      total = partials.get(shared);
      partials.set(shared, Share{});
    }
    return total;
  }
};

/// The flat layout's number for a corner of an element. Consecutive elements write consecutive partial sums.
TETFEM_INLINE int flat_source(int element_count, int element, int corner) { return corner * element_count + element; }

}  // namespace tetfem::detail
