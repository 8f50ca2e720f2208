#pragma once

// SIMD packs on the compiler's vector types. Included once per instruction set, so nothing here has linkage.

#include <cstdint>
#include <type_traits>
#include <utility>

#include "kernels/tensor.hpp"

namespace tetfem::detail {
namespace {  // NOLINT(*-namespaces,cert-dcl59-cpp)

#if defined(__AVX512F__)
inline constexpr int register_bytes = 64;
#elif defined(__AVX2__)
inline constexpr int register_bytes = 32;
#else
inline constexpr int register_bytes = 16;
#endif

template <class Lane, int count>
struct NativeOf {
  using Type [[gnu::vector_size(count * sizeof(Lane))]] = Lane;
};
template <class Lane, int count>
using Native = typename NativeOf<Lane, count>::Type;

/// One node's `Vec4`, in a register.
template <class Real>
using Quad = Native<Real, 4>;

template <class Real>
struct Pack {
  static constexpr int width = register_bytes / static_cast<int>(sizeof(Real));
  using Lanes = Native<Real, width>;
  using Mask = Native<std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>, width>;

  Lanes lanes;

  Pack() = default;
  TETFEM_INLINE Pack(Lanes values) : lanes(values) {}  // NOLINT(*-explicit-*)
  template <class Number>
  requires std::is_arithmetic_v<Number> TETFEM_INLINE explicit Pack(Number value)
      : lanes(static_cast<Real>(value) - Lanes{}) {}

  friend TETFEM_INLINE Pack operator+(Pack a, Pack b) { return a.lanes + b.lanes; }
  friend TETFEM_INLINE Pack operator-(Pack a, Pack b) { return a.lanes - b.lanes; }
  friend TETFEM_INLINE Pack operator*(Pack a, Pack b) { return a.lanes * b.lanes; }
  friend TETFEM_INLINE Pack operator/(Pack a, Pack b) { return a.lanes / b.lanes; }
  friend TETFEM_INLINE Pack operator-(Pack a) { return -a.lanes; }
  friend TETFEM_INLINE Mask operator<(Pack a, Pack b) { return a.lanes < b.lanes; }
  friend TETFEM_INLINE Mask operator<=(Pack a, Pack b) { return a.lanes <= b.lanes; }
  friend TETFEM_INLINE Pack choose(Mask condition, Pack yes, Pack no) { return condition ? yes.lanes : no.lanes; }
  friend TETFEM_INLINE Pack larger(Pack a, Pack b) { return a.lanes > b.lanes ? a.lanes : b.lanes; }
  friend TETFEM_INLINE Pack magnitude(Pack a) { return larger(a, -a); }
  friend TETFEM_INLINE Pack reciprocal(Pack a) { return Pack(1) / a; }

  friend TETFEM_INLINE Pack square_root(Pack a) {
    for (int lane = 0; lane < width; ++lane) a.lanes[lane] = square_root(a.lanes[lane]);
    return a;
  }

  /// For a > 0. A third of the exponent, taken from the bits, is right to 4%; each round then cubes the error.
  friend TETFEM_INLINE Pack inverse_cube_root(Pack a) {
    using Floats = Native<float, width>;
    using Bits = Native<std::int32_t, width>;
    const Floats bits =
        __builtin_convertvector(__builtin_bit_cast(Bits, __builtin_convertvector(a.lanes, Floats)), Floats);
    const Bits guess = __builtin_convertvector(1419916032.0F - bits * (1.0F / 3), Bits);
    Pack root = __builtin_convertvector(__builtin_bit_cast(Floats, guess), Lanes);
    TETFEM_UNROLL
    for (int round = 0; round < (sizeof(Real) == 4 ? 2 : 3); ++round) {
      const Pack miss = Pack(1) - (a * root) * (root * root);
      root = root + (root * miss) * (Pack(1.0 / 3) + Pack(2.0 / 9) * miss);
    }
    return root;
  }
};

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

template <class Vector>
struct FourRows {
  Vector rows[4];
};

/// Transposes each 4 x 4 block.
template <int width, class Vector>
TETFEM_INLINE FourRows<Vector> transposed(Vector a, Vector b, Vector c, Vector d) {
  constexpr std::make_integer_sequence<int, width> lanes;
  const Vector ab_low = shuffle_groups<0, 4, 1, 5>(a, b, lanes);
  const Vector ab_high = shuffle_groups<2, 6, 3, 7>(a, b, lanes);
  const Vector cd_low = shuffle_groups<0, 4, 1, 5>(c, d, lanes);
  const Vector cd_high = shuffle_groups<2, 6, 3, 7>(c, d, lanes);
  return {{shuffle_groups<0, 1, 4, 5>(ab_low, cd_low, lanes), shuffle_groups<2, 3, 6, 7>(ab_low, cd_low, lanes),
           shuffle_groups<0, 1, 4, 5>(ab_high, cd_high, lanes), shuffle_groups<2, 3, 6, 7>(ab_high, cd_high, lanes)}};
}

template <class Real>
TETFEM_INLINE Quad<Real> load_quad(const Vec4<Real>& from) {
  Quad<Real> quad;
  __builtin_memcpy(&quad, &from, sizeof quad);
  return quad;
}

/// Loads one `Vec4` a lane, as whole quads, and transposes them into components. `item_of(lane)` returns a reference.
template <class Real, class ItemOf>
TETFEM_INLINE FourRows<typename Pack<Real>::Lanes> load_transposed(const ItemOf& item_of) {
  constexpr int width = Pack<Real>::width;
  if constexpr (width == 2) {
    const Vec4<Real>& a = item_of(0);
    const Vec4<Real>& b = item_of(1);
    using Pair = typename Pack<Real>::Lanes;
    return {{Pair{a.x, b.x}, Pair{a.y, b.y}, Pair{a.z, b.z}, Pair{a.w, b.w}}};
  } else {
    const auto quad_of = [&](int lane) { return load_quad(item_of(lane)); };
    return transposed<width>(joined<width>(quad_of, 0), joined<width>(quad_of, 1), joined<width>(quad_of, 2),
                             joined<width>(quad_of, 3));
  }
}

template <class Vector, class Visit, int... lane>
TETFEM_INLINE void visit_quads(const FourRows<Vector>& t, Visit& visit, std::integer_sequence<int, lane...> /*lanes*/) {
  (visit(lane, __builtin_shufflevector(t.rows[lane % 4], t.rows[lane % 4], lane / 4 * 4, lane / 4 * 4 + 1,
                                       lane / 4 * 4 + 2, lane / 4 * 4 + 3)),
   ...);
}

/// Calls `visit(lane, value)` for every lane in turn. A vector's value is a quad, whose fourth number means nothing.
template <class Real, class Visit>
TETFEM_INLINE void for_each_lane(const Vec3<Pack<Real>>& v, Visit visit) {
  constexpr int width = Pack<Real>::width;
  if constexpr (width == 2) {
    for (int lane = 0; lane < width; ++lane) visit(lane, Quad<Real>{v.x.lanes[lane], v.y.lanes[lane], v.z.lanes[lane]});
  } else {
    visit_quads(transposed<width>(v.x.lanes, v.y.lanes, v.z.lanes, v.z.lanes), visit,
                std::make_integer_sequence<int, width>{});
  }
}

template <class Real, class Visit>
TETFEM_INLINE void for_each_lane(const Pack<Real>& v, Visit visit) {
  TETFEM_UNROLL
  for (int lane = 0; lane < Pack<Real>::width; ++lane) visit(lane, v.lanes[lane]);
}

template <class Real>
TETFEM_INLINE Real sum_of_first(const Pack<Real>& v, int count) {
  Real sum = 0;
  for (int lane = 0; lane < count; ++lane) sum += v.lanes[lane];
  return sum;
}

}  // namespace
}  // namespace tetfem::detail
