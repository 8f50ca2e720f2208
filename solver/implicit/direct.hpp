#pragma once

#include <optional>

#include "kernels/cpu/kernels.hpp"
#include "solver/algebra/supernodes.hpp"
#include "solver/implicit/preconditioner.hpp"

namespace tetfem::detail {

/// How the tangent of a model would be factorised, with its nodal pressures as further unknowns.
struct DirectPlan {
  std::vector<std::int32_t>
      sizes;  // per node of the model, and per point mass: 3 and its pressures, or 0 if it is not simulated
  Supernodes supernodes;
};

/// Nothing, if the factor would be too large. Contact joins the `links`, which have both orders and rise.
[[nodiscard]] std::optional<DirectPlan> plan_direct(const ModelData& model, std::span<const NodePair> links = {});

/// It factorises on the host. The model and the algebra must outlive it.
[[nodiscard]] std::unique_ptr<Preconditioner> make_direct(const ModelData& model, const DeviceAlgebra& algebra,
                                                          DirectPlan plan, InstructionSet instruction_set);

}  // namespace tetfem::detail
