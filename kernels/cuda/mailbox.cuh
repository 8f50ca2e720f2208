#pragma once

// Partial sums that resident tiles send each other through global memory.
//
// A letter is one or more 16-byte words, each written and read in one indivisible access, and each stamped with the
// number of its exchange. So it needs no flag and no fence: a reader polls until the stamp is right. Even and odd
// exchanges use separate boxes. That is enough, because a tile cannot post exchange n + 2 before each of its readers
// has posted n + 1, and so has finished with n.

#include <cstdint>

#include "kernels/tensor.hpp"

namespace tetfem::detail {

struct alignas(16) MailWord {
  unsigned long long low, high;  // the stamp is the top 32 bits
};

__device__ __forceinline__ void store_word(MailWord* to, const MailWord& word) {
  asm volatile("{ .reg .b128 w; mov.b128 w, {%1, %2}; st.relaxed.gpu.global.b128 [%0], w; }" ::"l"(to), "l"(word.low),
               "l"(word.high)
               : "memory");
}

__device__ __forceinline__ MailWord load_word(const MailWord* from) {
  MailWord word;
  asm volatile("{ .reg .b128 w; ld.relaxed.gpu.global.b128 w, [%2]; mov.b128 {%0, %1}, w; }"
               : "=l"(word.low), "=l"(word.high)
               : "l"(from)
               : "memory");
  return word;
}

/// A `Share` cut into pieces of 12 bytes.
template <class Share>
struct Letter {
  static constexpr int word_count = (sizeof(Share) + 11) / 12;
  MailWord words[word_count];

  static __device__ __forceinline__ Letter stamped(const Share& share, std::uint32_t stamp) {
    std::uint32_t pieces[word_count][4]{};
    std::uint32_t bits[3 * word_count]{};
    memcpy(bits, &share, sizeof share);
#pragma unroll
    for (int i = 0; i < 4 * word_count; ++i) pieces[i / 4][i % 4] = i % 4 == 3 ? stamp : bits[i / 4 * 3 + i % 4];
    Letter letter;
    memcpy(&letter, pieces, sizeof letter);
    return letter;
  }
  __device__ __forceinline__ bool has_stamp(std::uint32_t stamp) const {
    bool all = true;
#pragma unroll
    for (const MailWord& word : words) all &= static_cast<std::uint32_t>(word.high >> 32) == stamp;
    return all;
  }
  __device__ __forceinline__ Share contents() const {
    std::uint32_t pieces[word_count][4];
    std::uint32_t bits[3 * word_count];
    memcpy(pieces, this, sizeof pieces);
#pragma unroll
    for (int i = 0; i < 3 * word_count; ++i) bits[i] = pieces[i / 3][i % 3];
    Share share;
    memcpy(&share, bits, sizeof share);
    return share;
  }
};

/// The boxes of one exchange: one for each source of each shared node.
template <class Real>
class Exchange {
 public:
  __device__ __forceinline__ Exchange(void* memory, int box_count, std::uint32_t number)
      : boxes_(static_cast<MailWord*>(memory) + number % 2 * box_count * words_per_box), stamp_(number) {}

  template <class Share>
  __device__ __forceinline__ void post(int box, const Share& share) const {
    const auto letter = Letter<Share>::stamped(share, stamp_);
#pragma unroll
    for (int i = 0; i < letter.word_count; ++i) store_word(boxes_ + box * words_per_box + i, letter.words[i]);
  }

  /// Waits for `count` consecutive boxes, and adds them in order. Several are polled at once, to wait just one trip.
  template <class Share>
  __device__ __forceinline__ Share collect(int first, int count) const {
    constexpr int at_once = 8 / words_per_box;
    Share total{};
    for (; count > 0; first += at_once, count -= at_once) {
      Letter<Share> letters[at_once];
      bool complete = false;
      while (!complete) {
#pragma unroll
        for (int i = 0; i < at_once; ++i) {
          if (i < count) letters[i] = read<Share>(first + i);
        }
        complete = true;
#pragma unroll
        for (int i = 0; i < at_once; ++i) complete &= i >= count || letters[i].has_stamp(stamp_);
      }
#pragma unroll
      for (int i = 0; i < at_once; ++i) {
        if (i < count) total = total + letters[i].contents();
      }
    }
    return total;
  }

  static constexpr int words_per_box = Letter<Vec3<Real>>::word_count;

 private:
  template <class Share>
  __device__ __forceinline__ Letter<Share> read(int box) const {
    Letter<Share> letter;
#pragma unroll
    for (int i = 0; i < letter.word_count; ++i) letter.words[i] = load_word(boxes_ + box * words_per_box + i);
    return letter;
  }

  MailWord* boxes_;
  std::uint32_t stamp_;
};

}  // namespace tetfem::detail
