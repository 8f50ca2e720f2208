#pragma once

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace tetfem::detail {

// Ahead of a wave front displacements pass through the subnormal range, where many CPUs are a hundred times slower.
class FlushSubnormals {
 public:
#ifdef __x86_64__
  FlushSubnormals() { _mm_setcsr(saved_ | flush_results_and_inputs); }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;
  ~FlushSubnormals() { _mm_setcsr(saved_); }

 private:
  static constexpr unsigned flush_results_and_inputs = 0x8040;
  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace tetfem::detail
