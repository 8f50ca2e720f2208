#pragma once

#include "solver/analysis/procedure.hpp"
#include "solver/gradients/adjoint.hpp"
#include "tetfem/gradient.hpp"

namespace tetfem::detail {

/// Throws `InputError` for weights that do not fit, and for a model that is not differentiated.
[[nodiscard]] Seeds checked_seeds(const ModelData& model, const ResultWeights& weights);

/// It leaves the engine and the procedure anywhere.
[[nodiscard]] Gradient find_gradient(const ModelData& model, const Controls& controls, Engine& engine,
                                     Procedure& procedure, const Seeds& seeds);

}  // namespace tetfem::detail
