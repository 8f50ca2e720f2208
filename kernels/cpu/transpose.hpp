#pragma once

// Between nodes in memory, which are groups of four numbers, and packs, which hold one component of many nodes.
// Whole groups and shuffles are several times quicker than gather instructions. Included once per instruction set.

#include <utility>

#include "kernels/cpu/pack.hpp"

namespace tetfem::detail {
namespace {

/// One node's `Vec4`, in a register.
template <class Real>
using Quad = Native<Real, 4>;

template <class Real>
TETFEM_INLINE Quad<Real> load_quad(const Vec4<Real>& from) {
  Quad<Real> quad;
  __builtin_memcpy(&quad, &from, sizeof quad);
  return quad;
}

template <class Vector, int... i>
TETFEM_INLINE auto concatenated(Vector low, Vector high, std::integer_sequence<int, i...> /*lanes*/) {
  return __builtin_shufflevector(low, high, i...);
}

/// Quads `first`, `first + 4`, ... side by side, `count` lanes in all.
template <int count, class Load>
TETFEM_INLINE auto joined(const Load& quad_of, int first) {
  if constexpr (count == 4) {
    return quad_of(first);
  } else {
    return concatenated(joined<count / 2>(quad_of, first), joined<count / 2>(quad_of, first + count / 2),
                        std::make_integer_sequence<int, count>{});
  }
}

/// Applies one shuffle to every group of four lanes. Picks 0 to 3 are from `a`, and 4 to 7 from `b`.
template <int p0, int p1, int p2, int p3, class Vector, int... i>
TETFEM_INLINE Vector shuffle_groups(Vector a, Vector b, std::integer_sequence<int, i...> /*lanes*/) {
  constexpr int picks[4]{p0, p1, p2, p3};
  return __builtin_shufflevector(a, b, (i / 4 * 4 + picks[i % 4] % 4 + picks[i % 4] / 4 * int{sizeof...(i)})...);
}

template <class T>
struct Four {
  T rows[4];
};

/// Transposes each 4 x 4 block.
template <int width, class Vector>
TETFEM_INLINE Four<Vector> transposed(Vector a, Vector b, Vector c, Vector d) {
  constexpr std::make_integer_sequence<int, width> lanes;
  const Vector ab_low = shuffle_groups<0, 4, 1, 5>(a, b, lanes);
  const Vector ab_high = shuffle_groups<2, 6, 3, 7>(a, b, lanes);
  const Vector cd_low = shuffle_groups<0, 4, 1, 5>(c, d, lanes);
  const Vector cd_high = shuffle_groups<2, 6, 3, 7>(c, d, lanes);
  return {{shuffle_groups<0, 1, 4, 5>(ab_low, cd_low, lanes), shuffle_groups<2, 3, 6, 7>(ab_low, cd_low, lanes),
           shuffle_groups<0, 1, 4, 5>(ab_high, cd_high, lanes), shuffle_groups<2, 3, 6, 7>(ab_high, cd_high, lanes)}};
}

template <class Real>
struct PackedVec4 {
  Vec3<Pack<Real>> xyz;
  Pack<Real> w;
};

/// `item_of(lane)` returns a reference to that lane's `Vec4`.
template <class Real, class ItemOf>
TETFEM_INLINE PackedVec4<Real> load_transposed(const ItemOf& item_of) {
  using Lanes = typename Pack<Real>::Lanes;
  constexpr int width = Pack<Real>::width;
  if constexpr (width == 2) {
    const Vec4<Real>& a = item_of(0);
    const Vec4<Real>& b = item_of(1);
    return {{Lanes{a.x, b.x}, Lanes{a.y, b.y}, Lanes{a.z, b.z}}, Lanes{a.w, b.w}};
  } else {
    const auto quad_of = [&](int lane) { return load_quad(item_of(lane)); };
    const Four<Lanes> t = transposed<width>(joined<width>(quad_of, 0), joined<width>(quad_of, 1),
                                            joined<width>(quad_of, 2), joined<width>(quad_of, 3));
    return {{t.rows[0], t.rows[1], t.rows[2]}, t.rows[3]};
  }
}

template <class Vector, class Visit, int... i>
TETFEM_INLINE void visit_quads(const Four<Vector>& t, Visit& visit, std::integer_sequence<int, i...> /*lanes*/) {
  (visit(i,
         __builtin_shufflevector(t.rows[i % 4], t.rows[i % 4], i / 4 * 4, i / 4 * 4 + 1, i / 4 * 4 + 2, i / 4 * 4 + 3)),
   ...);
}

/// Calls `visit(lane, value)` for every lane in turn. A vector's value is a quad, whose fourth number means nothing.
template <class Real, class Visit>
TETFEM_INLINE void for_each_lane(const Vec3<Pack<Real>>& v, Visit visit) {
  constexpr int width = Pack<Real>::width;
  if constexpr (width == 2) {
    for (int i = 0; i < width; ++i) visit(i, Quad<Real>{v.x.lanes[i], v.y.lanes[i], v.z.lanes[i]});
  } else {
    visit_quads(transposed<width>(v.x.lanes, v.y.lanes, v.z.lanes, v.z.lanes), visit,
                std::make_integer_sequence<int, width>{});
  }
}

template <class Real, class Visit>
TETFEM_INLINE void for_each_lane(const Pack<Real>& v, Visit visit) {
  TETFEM_UNROLL
  for (int i = 0; i < Pack<Real>::width; ++i) visit(i, v.lanes[i]);
}

}  // namespace
}  // namespace tetfem::detail
