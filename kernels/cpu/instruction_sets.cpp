// The only file that knows which instruction sets the build has, so that adding one compiles little else.

#include <initializer_list>

#include "kernels/cpu/kernels.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

constexpr bool is_built(InstructionSet instruction_set) {
  using enum InstructionSet;
  bool found = false;
  for (const InstructionSet built : {TETFEM_INSTRUCTION_SETS}) found = found || built == instruction_set;
  return found;
}

InstructionSet widest_of_this_cpu() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return InstructionSet::baseline;
  const bool avx512 =
      __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return avx512 ? InstructionSet::avx512 : InstructionSet::avx2;
#else
  return InstructionSet::baseline;
#endif
}

[[noreturn]] void refuse_missing_kernels() {
  throw SystemError(
      "this build of tetfem lacks the CPU kernels that are needed here; "
      "`cmake -B build && cmake --build build` adds those of every instruction set");
}

}  // namespace

InstructionSet best_instruction_set() {
  using enum InstructionSet;
  for (const InstructionSet candidate : {avx512, avx2, baseline}) {
    if (is_built(candidate) && candidate <= widest_of_this_cpu()) return candidate;
  }
  refuse_missing_kernels();
}

template <class Real>
CpuKernels<Real> kernels_for(InstructionSet instruction_set) {
  using enum InstructionSet;
  if (instruction_set > widest_of_this_cpu()) throw SystemError("this CPU lacks the instruction set that was chosen");
  if constexpr (is_built(avx512)) {
    if (instruction_set == avx512) return cpu_kernels<Real, avx512>();
  }
  if constexpr (is_built(avx2)) {
    if (instruction_set == avx2) return cpu_kernels<Real, avx2>();
  }
  if constexpr (is_built(baseline)) {
    if (instruction_set == baseline) return cpu_kernels<Real, baseline>();
  }
  refuse_missing_kernels();
}

template CpuKernels<float> kernels_for(InstructionSet);
template CpuKernels<double> kernels_for(InstructionSet);

}  // namespace tetfem::detail
