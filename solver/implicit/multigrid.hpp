#pragma once

#include "kernels/cpu/kernels.hpp"
#include "solver/implicit/preconditioner.hpp"

namespace tetfem::detail {

/// One V-cycle of smoothed aggregation. The host sets it up and solves its coarsest level, and the device does the
/// rest. The model and the algebra must outlive it.
[[nodiscard]] std::unique_ptr<Preconditioner> make_multigrid(const ModelData& model, const DeviceAlgebra& algebra,
                                                             InstructionSet instruction_set, bool on_gpu);

}  // namespace tetfem::detail
