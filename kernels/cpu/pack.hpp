#pragma once

// SIMD packs on the compiler's vector types. Included once per instruction set, so nothing here has linkage.

#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

#include "kernels/exponential.hpp"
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

  /// For x < 80. With x = n ln 2 + r, it is 2^n (e^r - 1) + (2^n - 1).
  friend TETFEM_INLINE Pack exp_minus_one(const Pack& x) {
    const Pack limited = larger(x, Pack(-80));
    // Adding `rounder` leaves n, with the bias of an exponent, in the lowest bits.
    const Pack rounder(1.5 * whole_numbers_from + exponent_bias);
    const Pack rounded = limited * Pack(std::numbers::log2e) + rounder;
    const Pack power = __builtin_bit_cast(Lanes, __builtin_bit_cast(Words, rounded.lanes) << fraction_bits);
    const Pack r = limited - (rounded - rounder) * Pack(std::numbers::ln2);
    return (power * r) * exp_series<1, last_exp_power>(r) + (power - Pack(1));
  }

  /// For x > -1. With 1 + x = 2^n m and m within a factor sqrt 2 of 1, it is n ln 2 + ln m.
  friend TETFEM_INLINE Pack log_one_plus(const Pack& x) {
    const Pack shifted = (Pack(1) + x) * Pack(std::numbers::sqrt2);
    const Words exponent = __builtin_bit_cast(Words, shifted.lanes) >> fraction_bits;
    const Pack biased = __builtin_bit_cast(Lanes, exponent | __builtin_bit_cast(Words, Pack(whole_numbers_from).lanes));
    const Pack inverse_power = __builtin_bit_cast(Lanes, (2 * exponent_bias - exponent) << fraction_bits);
    return (biased - Pack(whole_numbers_from + exponent_bias)) * Pack(std::numbers::ln2) +
           log_series<last_log_power>(x * inverse_power + (inverse_power - Pack(1)));
  }

 private:
  static constexpr bool is_float = std::is_same_v<Real, float>;
  static constexpr int last_exp_power = is_float ? 7 : 13;
  static constexpr int last_log_power = is_float ? 9 : 19;
  using Words = Native<std::conditional_t<is_float, std::uint32_t, std::uint64_t>, width>;
  static constexpr int fraction_bits = std::numeric_limits<Real>::digits - 1;
  static constexpr int exponent_bias = std::numeric_limits<Real>::max_exponent - 1;
  static constexpr double whole_numbers_from = std::uint64_t{1} << fraction_bits;
};

template <class Real>
TETFEM_INLINE Real sum_of_first(const Pack<Real>& v, int count) {
  Real sum = 0;
  for (int i = 0; i < count; ++i) sum += v.lanes[i];
  return sum;
}

}  // namespace

template <class Real>
struct LaneTraits<Pack<Real>> {
  using Type = Real;
};

}  // namespace tetfem::detail
