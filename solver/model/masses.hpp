#pragma once

#include <span>

#include "kernels/stepping/step_choice.hpp"
#include "solver/model/model_data.hpp"

namespace tetfem::detail {

/// In statics, inertia over the least that the stiffness bound allows. In most meshes the bound is over three times too
/// high, and less inertia means fewer iterations, so a solve starts with this little.
inline constexpr double initial_margin = 0.4;

/// A factor on the stiffness bounds of force terms, which have no such slack to count on.
[[nodiscard]] inline double caution_for_terms(const ModelData& model) {
  return model.is_dynamic() ? 1 : 1 / initial_margin;
}

void lump_masses(ModelData& model);
void lump_compliances(ModelData& model, std::span<const RestModuli> moduli);

/// Per node, as a stability check for the time step finds them at rest, N/m. Fills in the factors that it needs.
std::vector<double> bound_stiffnesses(ModelData& model, std::span<const RestModuli> moduli);

[[nodiscard]] StepRules step_rules_of(const ModelData& model);

/// Selective mass scaling: adds inertia to the nodes that limit the time step, so that they all reach the longest step
/// that the budget pays for. Fills in the inertias, the report and the actuators' penalties. Throws `SettingError` if a
/// given step is too long. One that the stiffness bound cannot vouch for is held against `measure_limit`, which gives
/// the stability limit at rest, s.
/// Returns each node's stiffness bound, N/m.
std::vector<double> scale_masses(ModelData& model, std::span<const RestModuli> moduli,
                                 std::span<const std::int32_t> body_of_node, double (*measure_limit)(const ModelData&));

}  // namespace tetfem::detail
