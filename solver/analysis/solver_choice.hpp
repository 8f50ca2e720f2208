#pragma once

#include "solver/layout/target.hpp"
#include "solver/model/model_data.hpp"

namespace tetfem::detail {

/// What `Solver::automatic` does in statics. It depends on the model and the kind of device, and never on a clock.
struct SolverChoice {
  bool starts_implicit;
  /// The iterations of one increment after which relaxation hands over to Newton's method; 0 for never.
  std::int64_t patience;
};

[[nodiscard]] SolverChoice choose_solver(const ModelData& model, const Target& target);

}  // namespace tetfem::detail
