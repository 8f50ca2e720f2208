#pragma once

#include <memory>

#include "kernels/cpu/kernels.hpp"
#include "kernels/executor.hpp"

namespace tetfem::detail {

/// `instruction_set` must not be above the best.
template <class Real>
[[nodiscard]] std::unique_ptr<Executor<Real>> make_cpu_executor(int threads, InstructionSet instruction_set);

}  // namespace tetfem::detail
