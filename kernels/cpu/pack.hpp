#pragma once

// SIMD packs on the compiler's vector types. Included once per instruction set, so nothing here has linkage.

#include <cstdint>
#include <type_traits>

#include "kernels/tensor.hpp"

namespace tetfem::detail {
namespace {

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

template <class Real>
struct Pack {
  static constexpr int width = register_bytes / static_cast<int>(sizeof(Real));
  using Lanes = Native<Real, width>;
  using Mask = decltype(Lanes{} < Lanes{});

  Lanes lanes;

  Pack() = default;
  // Spelt out, so that tensors of packs are copied register by register. GCC copies plain structs in 16-byte pieces,
  // and the wide loads that follow then stall.
  TETFEM_INLINE Pack(const Pack& other) : lanes(other.lanes) {}  // NOLINT(*-use-equals-default)
  TETFEM_INLINE Pack& operator=(const Pack& other) {             // NOLINT(*-use-equals-default,*-self-assignment)
    lanes = other.lanes;
    return *this;
  }
  TETFEM_INLINE Pack(Lanes values) : lanes(values) {}  // NOLINT(*-explicit-*)
  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  TETFEM_INLINE explicit Pack(Number value) : lanes(static_cast<Real>(value) - Lanes{}) {}

  friend TETFEM_INLINE Pack operator+(const Pack& a, const Pack& b) { return a.lanes + b.lanes; }
  friend TETFEM_INLINE Pack operator-(const Pack& a, const Pack& b) { return a.lanes - b.lanes; }
  friend TETFEM_INLINE Pack operator*(const Pack& a, const Pack& b) { return a.lanes * b.lanes; }
  friend TETFEM_INLINE Pack operator-(const Pack& a) { return -a.lanes; }
  friend TETFEM_INLINE Mask operator<(const Pack& a, const Pack& b) { return a.lanes < b.lanes; }
  friend TETFEM_INLINE Mask operator<=(const Pack& a, const Pack& b) { return a.lanes <= b.lanes; }
  friend TETFEM_INLINE Pack operator/(const Pack& a, const Pack& b) { return a.lanes / b.lanes; }
  friend TETFEM_INLINE Pack choose(Mask test, const Pack& yes, const Pack& no) { return test ? yes.lanes : no.lanes; }
  friend TETFEM_INLINE Pack larger(const Pack& a, const Pack& b) { return a.lanes > b.lanes ? a.lanes : b.lanes; }
  friend TETFEM_INLINE Pack smaller(const Pack& a, const Pack& b) { return a.lanes < b.lanes ? a.lanes : b.lanes; }
  friend TETFEM_INLINE Pack magnitude(const Pack& a) { return larger(a, -a); }
  friend TETFEM_INLINE Pack reciprocal(const Pack& a) { return Pack(1) / a; }

  friend TETFEM_INLINE Pack square_root(Pack a) {
    for (int lane = 0; lane < width; ++lane) a.lanes[lane] = square_root(a.lanes[lane]);
    return a;
  }
  friend TETFEM_INLINE Pack inverse_square_root(const Pack& a) { return reciprocal(square_root(a)); }

  /// For a > 0. A third of the exponent, taken from the bits, gives a root r with |1 - a r^3| < 0.11. The series of
  /// (1 - miss)^(-1/3) then corrects it to float's precision, in a short chain of dependent operations.
  friend TETFEM_INLINE Pack inverse_cube_root(const Pack& a) {
    using Floats = Native<float, width>;
    using Bits = Native<std::int32_t, width>;
    const Bits bits = __builtin_bit_cast(Bits, __builtin_convertvector(a.lanes, Floats));
    const Bits guess =
        __builtin_convertvector(1419916032.0F - __builtin_convertvector(bits, Floats) * (1.0F / 3), Bits);
    Pack root = __builtin_convertvector(__builtin_bit_cast(Floats, guess), Lanes);
    Pack miss = Pack(1) - (a * root) * (root * root);
    Pack square = miss * miss;
    Pack series = (Pack(1.0 / 3) + Pack(2.0 / 9) * miss) + square * (Pack(14.0 / 81) + Pack(35.0 / 243) * miss) +
                  (square * square) * (Pack(91.0 / 729) + Pack(728.0 / 6561) * miss);
    root = root + (root * miss) * series;
    if constexpr (std::is_same_v<Real, double>) {
      miss = Pack(1) - (a * root) * (root * root);
      root = root + (root * miss) * (Pack(1.0 / 3) + Pack(2.0 / 9) * miss);
    }
    return root;
  }
};

template <class Real>
TETFEM_INLINE Real sum_of_first(const Pack<Real>& v, int count) {
  Real sum = 0;
  for (int i = 0; i < count; ++i) sum += v.lanes[i];
  return sum;
}

}  // namespace
}  // namespace tetfem::detail
