#pragma once

// Partial sums that tiles send each other through global memory.
//
// A letter is one or more 16-byte words, each written and read in one indivisible access, and each stamped with the
// number of its exchange. So it needs no flag and no fence: a reader polls until the stamp is right. Even and odd
// exchanges use separate boxes. That is enough, because a tile cannot post exchange n + 2 before each of its readers
// has posted n + 1, and so has finished with n.

#include <cstdint>

#include "kernels/tensor.hpp"

namespace tetfem::detail {

__device__ __forceinline__ void store_word(uint4* to, const uint4& word) {
  asm volatile(
      "{ .reg .b64 l, h; .reg .b128 w; mov.b64 l, {%1, %2}; mov.b64 h, {%3, %4}; mov.b128 w, {l, h};"
      "  st.relaxed.gpu.global.b128 [%0], w; }" ::"l"(to),
      "r"(word.x), "r"(word.y), "r"(word.z), "r"(word.w)
      : "memory");
}

__device__ __forceinline__ uint4 load_word(const uint4* from) {
  uint4 word;
  asm volatile(
      "{ .reg .b64 l, h; .reg .b128 w; ld.relaxed.gpu.global.b128 w, [%4];"
      "  mov.b128 {l, h}, w; mov.b64 {%0, %1}, l; mov.b64 {%2, %3}, h; }"
      : "=r"(word.x), "=r"(word.y), "=r"(word.z), "=r"(word.w)
      : "l"(from)
      : "memory");
  return word;
}

/// A `Contribution`, three 32-bit pieces to a word. Every other piece holds the stamp, and all of those are checked:
/// ptxas splits a load of which some pieces go unused, and the parts could then come from different exchanges.
template <class Contribution>
struct Letter {
  static constexpr int contribution_pieces = sizeof(Contribution) / 4;
  static constexpr int word_count = (contribution_pieces + 2) / 3;
  uint4 words[word_count];

  static __device__ __forceinline__ Letter stamped(const Contribution& contribution, std::uint32_t stamp) {
    std::uint32_t bits[3 * word_count];
#pragma unroll
    for (std::uint32_t& piece : bits) piece = stamp;
    memcpy(bits, &contribution, sizeof contribution);
    Letter letter;
#pragma unroll
    for (int i = 0; i < word_count; ++i) letter.words[i] = {bits[3 * i], bits[3 * i + 1], bits[3 * i + 2], stamp};
    return letter;
  }
  static __device__ __forceinline__ Letter read(const uint4* box) {
    Letter letter;
#pragma unroll
    for (int i = 0; i < word_count; ++i) letter.words[i] = load_word(box + i);
    return letter;
  }
  __device__ __forceinline__ void write(uint4* box) const {
#pragma unroll
    for (int i = 0; i < word_count; ++i) store_word(box + i, words[i]);
  }
  __device__ __forceinline__ bool has_stamp(std::uint32_t stamp) const {
    bool all = true;
#pragma unroll
    for (int i = 0; i < word_count; ++i) {
      all &= words[i].w == stamp;
      if (3 * i + 2 >= contribution_pieces) all &= words[i].z == stamp;
      if (3 * i + 1 >= contribution_pieces) all &= words[i].y == stamp;
    }
    return all;
  }
  __device__ __forceinline__ Contribution contents() const {
    std::uint32_t bits[3 * word_count];
#pragma unroll
    for (int i = 0; i < word_count; ++i) memcpy(bits + 3 * i, &words[i], 12);
    Contribution contribution;
    memcpy(&contribution, bits, sizeof contribution);
    return contribution;
  }
};

/// The boxes of one exchange: one for each source of each shared node.
template <class Real>
class Exchange {
 public:
  __device__ __forceinline__ Exchange(void* memory, int box_count, std::uint32_t number)
      : boxes_(static_cast<uint4*>(memory) + number % 2 * box_count * words_per_box), stamp_(number) {}

  template <class Contribution>
  __device__ __forceinline__ void post(int box, const Contribution& contribution) const {
    Letter<Contribution>::stamped(contribution, stamp_).write(boxes_ + box * words_per_box);
  }

  /// Waits for `count` consecutive boxes, and adds them in order. Several are polled at once, to wait just one trip.
  template <class Contribution>
  __device__ __forceinline__ Contribution collect(int first, int count) const {
    constexpr int at_once = 8 / words_per_box;
    Contribution total{};
    for (; count > 0; first += at_once, count -= at_once) {
      Letter<Contribution> letters[at_once];
#pragma unroll
      for (auto& letter : letters) letter = Letter<Contribution>::stamped(Contribution{}, stamp_);
      bool complete = false;
      while (!complete) {
#pragma unroll
        for (int i = 0; i < at_once; ++i) {
          if (i < count) letters[i] = Letter<Contribution>::read(boxes_ + (first + i) * words_per_box);
        }
        complete = true;
#pragma unroll
        for (int i = 0; i < at_once; ++i) complete &= letters[i].has_stamp(stamp_);
      }
#pragma unroll
      for (const auto& letter : letters) total = total + letter.contents();
    }
    return total;
  }

  static constexpr int words_per_box = Letter<Vec3<Real>>::word_count;

 private:
  uint4* boxes_;
  std::uint32_t stamp_;
};

}  // namespace tetfem::detail
