#include "solver/gradients/gradient.hpp"

#include "solver/gradients/material_gradient.hpp"
#include "solver/model/supports.hpp"

namespace tetfem::detail {
namespace {

void require_differentiable(const ModelData& model) {
  for (const auto& [is_there, name] : {std::pair{model.is_dynamic(), "dynamics"},
                                       {model.setup.prestress, "prestress"},
                                       {model.cutting != nullptr, "cutting and tearing"},
                                       {model.has_free_tools(), "a tool that has a mass"},
                                       {!model.part.is_whole(), "ranks"}}) {
    if (is_there) throw InputError(fmt::format("gradients do not go with {}", name));
  }
}

// `fewest` may leave out the last ones.
std::vector<Vec> checked_weights(const std::vector<Vector>& given, std::size_t count, const char* of,
                                 std::size_t fewest = 0) {
  if (!given.empty() && given.size() != count && given.size() != fewest)
    throw InputError(fmt::format("there are {} weights for {} {}", given.size(), count, of));
  if (!std::ranges::all_of(given, is_finite))
    throw InputError(fmt::format("the weights for the {} are not finite", of));
  std::vector<Vec> weights(count);
  std::ranges::transform(given, weights.begin(), vec_of);
  return weights;
}

void add_load_gradients(const ModelData& model, const Adjoint& adjoint, Gradient& gradient) {
  const std::vector<double>& masses = model.gravity_masses.empty() ? model.masses : model.gravity_masses;
  Vec of_gravity{};
  for (int node = 0; node < count_of(masses); ++node)
    of_gravity = of_gravity - masses[node] * vec_of(adjoint.motions[node]);
  for (const Control& control : model.conditions.controls) {
    if (control.kind != ControlKind::load && control.kind != ControlKind::parameter) continue;
    const auto [x, y, z] = control.first_value >= 0 ? adjoint.by_values[control.first_value] : of_gravity;
    gradient[control.key] = control.width == 1 ? std::vector{x + y + z} : std::vector{x, y, z};
  }
}

void add_support_gradients(const ModelData& model, const Controls& controls, std::span<const double> factors,
                           const Seeds& seeds, const Adjoint& adjoint, Gradient& gradient) {
  std::vector<Vec> displacements(model.setup.supports.size());
  std::vector<double> degrees(displacements.size());
  // `slope` is by the displacement that the row asks for.
  const auto add = [&](const auto& row, double slope) {
    displacements[row.support] = displacements[row.support] + slope * row.direction;
    degrees[row.support] +=
        slope * prescribed_motion(model.setup.supports[row.support], controls.travel(row.support, factors[row.support]),
                                  {{}, 1, 0}, {0, 1, 0}, vec_of(model.mesh.nodes[row.nodes[0]]), row.direction, 0)
                    .slope;
  };
  for_each_node(model.table(constraint_table), [&](std::span<const Constraint> of_node) {
    for (const auto& [row, dual] : ActiveConstraints(model, of_node, controls.released_by()))
      add(*row, dot(dual, adjoint.imbalances[row->nodes[0]]));
  });
  for (const BedSpring& row : model.table(bed_table)) {
    if (holds_at(model.setup.supports[row.support], controls.released_by()))
      add(row, row.stiffness * dot(row.direction, seeds.supports[row.support] - vec_of(adjoint.motions[row.nodes[0]])));
  }
  for (int i = 0; i < count_of(degrees); ++i) {
    if (!model.setup.supports[i].tool.empty()) continue;
    gradient[fmt::format("support[{}].displacement", i)] = {displacements[i].x, displacements[i].y, displacements[i].z};
    if (model.setup.supports[i].rotation) gradient[fmt::format("support[{}].degrees", i)] = {degrees[i]};
  }
}

}  // namespace

Seeds checked_seeds(const ModelData& model, const ResultWeights& weights) {
  require_differentiable(model);
  const Setup& setup = model.setup;
  Seeds seeds{checked_weights(weights.displacements, model.mesh.nodes.size(), "nodes", model.given_nodes()),
              checked_weights(weights.reactions, setup.supports.size(), "supports"),
              checked_weights(weights.tool_forces, setup.tools.size(), "tools")};
  for (const auto& [node, kept] : model.merged_nodes)
    seeds.loads[kept] = seeds.loads[kept] + std::exchange(seeds.loads[node], {});
  const std::vector<Vec> of_probes = checked_weights(weights.probes, setup.probes.size(), "probes");
  for (int probe = 0; probe < count_of(of_probes); ++probe) {
    const PlaceInTet& place = model.probes[probe].place;
    for (int i = 0; i < place.nodes.count; ++i)
      seeds.loads[place.nodes[i]] = seeds.loads[place.nodes[i]] + place.weights[i] * of_probes[probe];
  }
  for (Vec& motion : seeds.tools) motion = -motion;
  for (int index = 0; index < count_of(setup.supports); ++index) {
    if (!setup.supports[index].tool.empty() && length_of(seeds.supports[index]) > 0)
      throw InputError(fmt::format(
          R"(gradients do not go with the reaction of support "{}", which is on a tool; weight the tool's force)",
          setup.supports[index].name));
  }
  return seeds;
}

Gradient find_gradient(const ModelData& model, const Controls& controls, Engine& engine, Procedure& procedure,
                       const Seeds& seeds) {
  std::vector<double> factors(controls.size());
  for (int index = 0; index < controls.size(); ++index) factors[index] = procedure.factor(index).value;
  Adjoint adjoint = solve_adjoint(model, controls, factors, engine, *procedure.newton(), seeds);
  // That is an equilibrium too, but not the one that was meant.
  if (procedure.time() == 0 &&
      std::ranges::all_of(adjoint.displacements, [](const Vector& u) { return u == Vector{}; }))
    throw InputError("a gradient needs an equilibrium, and nothing has been solved yet; run the simulation first");
  Gradient gradient;
  std::vector<MaterialGradient> materials = material_gradients(model, adjoint);
  for (int i = 0; i < count_of(materials); ++i) {
    if (!materials[i].young_per_tet.empty()) materials[i].parameters["young_per_tet"].swap(materials[i].young_per_tet);
    for (auto& [name, slopes] : materials[i].parameters) gradient[fmt::format("material[{}].{}", i, name)].swap(slopes);
  }
  add_load_gradients(model, adjoint, gradient);
  add_support_gradients(model, controls, factors, seeds, adjoint, gradient);
  for (int i = 0; i < count_of(adjoint.tool_forces); ++i) {
    const auto [x, y, z] = -adjoint.tool_forces[i];
    gradient[fmt::format("tool[{}].position", i)] = {x, y, z};
  }
  return gradient;
}

}  // namespace tetfem::detail
