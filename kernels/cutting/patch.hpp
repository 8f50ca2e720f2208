#pragma once

// A cut changes a few words in each of many arrays. The host lists them, and one launch writes them all.

#include <cstdint>

#include "gpu/portable.hpp"

namespace tetfem::detail {

struct alignas(16) WordPatch {
  std::uint32_t* to;
  std::uint64_t source;  // a word above a set lowest bit, or else the address of one
};

/// No two patches write the same word, and none reads a word that another writes.
struct PatchStage {
  const WordPatch* patches;
  int count;
  bool is_last;  // of those that follow each other

  [[nodiscard]] TETFEM_INLINE int size() const { return count; }
  TETFEM_INLINE void operator()(int index) const {
    const WordPatch patch = patches[index];
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto* const from = reinterpret_cast<const std::uint32_t*>(patch.source);
    const std::uint32_t word = patch.source % 2 != 0 ? static_cast<std::uint32_t>(patch.source >> 32) : *from;
#ifdef __CUDA_ARCH__
    *patch.to = word;
#else
    __builtin_memcpy(patch.to, &word, sizeof word);  // the array has another type
#endif
  }
};

}  // namespace tetfem::detail
