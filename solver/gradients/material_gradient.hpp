#pragma once

#include "solver/gradients/adjoint.hpp"

namespace tetfem::detail {

struct MaterialGradient {
  std::map<std::string, std::vector<double>> parameters{};  ///< Without `young`, if that was given for each element.
  std::vector<double> young_per_tet{};                      ///< Empty for a material with no such modulus.
};

/// The derivatives of the virtual work by all materials' constants, and by each element's modulus. Those by active
/// stresses go into `by_values`.
[[nodiscard]] std::vector<MaterialGradient> material_gradients(const ModelData& model, Adjoint& adjoint);

}  // namespace tetfem::detail
