#pragma once

// Measures of a model's shape and stiffness, which the solvers' rules go by.

#include "solver/model/model_data.hpp"

namespace tetfem::detail {

/// 1 for a cube. A rod's is about a third of its length over its thickness.
[[nodiscard]] double slenderness(const ModelData& model);

/// The length that the slowest motion spans, m: about twice the furthest that any node is from a fixed one, and at most
/// the diagonal of the bounds.
[[nodiscard]] double free_span(const ModelData& model);

/// The shear modulus, summed over the volume, J.
[[nodiscard]] double shear_times_volume(const ModelData& model);

/// The stiffest modulus of any kind, over the least shear modulus.
[[nodiscard]] double contrast(const ModelData& model);

/// How many times as stiff as its spring beds a body is. 1 if it is not, or if it has no bed or a fixed node.
[[nodiscard]] double contrast_with_beds(const ModelData& model);

}  // namespace tetfem::detail
