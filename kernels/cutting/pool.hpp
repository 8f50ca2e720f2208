#pragma once

// Elements that a cut has changed leave the layout for a *pool*, where each of their pieces is a whole tetrahedron with
// a weight. The pool is a flat layout of its own, whose nodes gather in a fixed order.

#include "kernels/partial_sums.hpp"

namespace tetfem::detail {

struct alignas(8) PooledPiece {
  float dashpot_mass;    // a corner's mass times `dashpot_share`, kg
  std::int32_t corners;  // a bit for each that lies in its material; 0 once it is gone
};

/// The nodes of a tiny piece are so light that the least energy would fling them about. So in dynamics each of its
/// edges has a dashpot, which in one step takes this share of the speed along it from a corner of that piece alone.
TETFEM_INLINE double dashpot_share(double weight) { return 0.2 * most(1 - 10 * weight, 0.0); }

struct alignas(16) PooledNode {
  std::int32_t node;
  std::int32_t first, end;  // among the uses
};

template <class Real>
struct CutPool {
  int piece_count, node_count;
  bool has_dashpots;
  Topology topology;  // its units are the places for pieces
  const PooledPiece* pieces;
  const PooledNode* nodes;
  const std::int32_t* uses;  // see `flat_source`
  Vec4<Real>* partials;
  MaterialTable<Real> materials;
};

}  // namespace tetfem::detail
