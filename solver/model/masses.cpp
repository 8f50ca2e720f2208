#include "solver/model/masses.hpp"

#include <numeric>

#include "kernels/elements/passes.hpp"
#include "mesh/geometry.hpp"
#include "solver/common/setting.hpp"
#include "solver/model/constraints.hpp"
#include "solver/model/nodal_bound.hpp"

namespace tetfem::detail {
namespace {

// A node of inertia m and stiffness k is stable up to a step of 2 sqrt(m / k). "Reach" is that m / k.
double step_of(double reach) { return step_safety * 2 * std::sqrt(reach); }

// Where the mass needed, the sum of max(k reach - m, 0), meets the budget. That sum is convex and piecewise linear, so
// Newton's method comes down on the answer from above, and stops there.
double affordable_reach(std::span<const double> masses, std::span<const double> stiffnesses, double budget) {
  for (double reach = std::numeric_limits<double>::infinity();;) {
    double mass = budget;
    double stiffness = 0;
    for (std::size_t node = 0; node < masses.size(); ++node) {
      if (stiffnesses[node] > 0 && masses[node] / stiffnesses[node] <= reach) {
        mass += masses[node];
        stiffness += stiffnesses[node];
      }
    }
    if (!(mass / stiffness < reach)) return reach;
    reach = mass / stiffness;
  }
}

double stiffness_of(const ModelData& model, std::span<const RestModuli> moduli, int tet) {
  return moduli[tet].bound * stiffness_weight(rest_shape(tetrahedron_of(model.mesh, tet)));
}

// Per node, as a stability check for the time step finds them at rest. Fills in the factors that it needs.
std::vector<double> bound_stiffnesses(ModelData& model, std::span<const RestModuli> moduli) {
  const bool by_nodes = model.setup.element == Element::anp;
  std::vector<double> stiffnesses(model.masses.size());
  std::vector<double> bulk_volumes(model.masses.size());
  for (int tet = 0; tet < count_of(model.mesh.tets); ++tet) {
    const RestShape<double> shape = rest_shape(tetrahedron_of(model.mesh, tet));
    const double stiffness = (moduli[tet].bound - (by_nodes ? moduli[tet].bulk : 0)) * stiffness_weight(shape);
    for (const int node : model.mesh.tets[tet]) {
      stiffnesses[node] += stiffness;
      bulk_volumes[node] += moduli[tet].bulk * shape.six_volumes / 24;
    }
  }
  const std::vector<double>& of_terms = model.conditions.stiffnesses;
  for (int node = 0; node < count_of(of_terms); ++node) stiffnesses[node] += of_terms[node];
  if (!by_nodes) return stiffnesses;

  std::vector<double> of_pressures = nodal_pressure_stiffnesses(model);
  for (int node = 0; node < count_of(stiffnesses); ++node) {
    stiffnesses[node] += of_pressures[node];
    if (bulk_volumes[node] > 0) of_pressures[node] /= bulk_volumes[node];
  }
  if (model.is_dynamic()) model.volume_factors = std::move(of_pressures);
  return stiffnesses;
}

int stiffest_element_at(const ModelData& model, std::span<const RestModuli> moduli, int node) {
  std::pair stiffest{0.0, 0};
  for (int tet = 0; tet < count_of(model.mesh.tets); ++tet) {
    if (std::ranges::count(model.mesh.tets[tet], node) == 0) continue;
    stiffest = std::max(stiffest, {stiffness_of(model, moduli, tet), tet});
  }
  return model.original_tet[stiffest.second];
}

// Rounded down to three digits, so that a user can copy it from a message.
double quotable(double value) {
  const double unit = std::pow(10.0, std::floor(std::log10(value)) - 2);
  return std::floor(value / unit) * unit;
}

}  // namespace

void lump_masses(ModelData& model, std::span<const RestModuli> moduli) {
  const TetMesh& mesh = model.mesh;
  const MixedLaw<double> law = model.materials.law();
  model.masses.resize(mesh.nodes.size());
  model.compliances.resize(model.materials.channels * mesh.nodes.size());
  for (int tet = 0; tet < count_of(mesh.tets); ++tet) {
    const double volume = signed_volume(mesh.nodes, mesh.tets[tet]);
    const double mass = model.setup.materials[law.table.entry_number(tet)].density * volume / 4;
    const double compliance = volume / moduli[tet].bulk;
    for (const int node : mesh.tets[tet]) {
      model.masses[node] += mass;
      model.compliances[law.entry_at(place_of(tet)).channel * mesh.nodes.size() + node] += compliance;
    }
  }
}

void scale_masses(ModelData& model, std::span<const RestModuli> moduli) {
  const std::vector<double>& masses = model.masses;
  std::vector<double> stiffnesses = bound_stiffnesses(model, moduli);  // and then 0 where a node cannot move
  std::pair least{std::numeric_limits<double>::infinity(), -1};        // reach, and its node
  for_each_node(model.table(constraint_table), [&](std::span<const Constraint> of_node) {
    const ActiveConstraints for_good(model, of_node, std::numeric_limits<double>::infinity());
    if (for_good.count() == 3) stiffnesses[of_node.front().nodes[0]] = 0;
  });
  for (int node = 0; node < count_of(masses); ++node) {
    if (stiffnesses[node] > 0) least = std::min(least, {masses[node] / stiffnesses[node], node});
  }
  model.inertias = masses;
  model.time_step = {step_safety * limit_when_all_held, step_safety * limit_when_all_held, 0, 0};
  if (least.second < 0) return;

  const Analysis& analysis = model.setup.analysis;
  const double total = std::reduce(masses.begin(), masses.end());
  double reach = least.first;
  if (analysis.max_added_mass > 0) reach = affordable_reach(masses, stiffnesses, analysis.max_added_mass * total);
  const int limiting = stiffest_element_at(model, moduli, least.second);
  if (model.is_dynamic() && step_safety * analysis.time_step > step_of(reach)) {
    Setting("analysis.time_step")
        .refuse(
            "a time step of {:g} s may be unstable, because of tetrahedron {}; {:.3g} s is stable. Leave the step "
            "out to have it chosen, or raise max_added_mass",
            analysis.time_step, limiting, quotable(step_of(reach)));
  }
  if (model.longest_step > 0)
    reach = std::clamp(std::pow(model.longest_step / step_of(1), 2), least.first, std::max(reach, least.first));

  double added = 0;
  for (int node = 0; node < count_of(masses); ++node) {
    if (stiffnesses[node] == 0 || masses[node] / stiffnesses[node] >= reach) continue;
    added += stiffnesses[node] * reach - masses[node];
    if (model.is_dynamic()) model.inertias[node] = stiffnesses[node] * reach;
  }
  model.time_step = {step_of(reach), step_of(least.first), added / total, limiting};
}

}  // namespace tetfem::detail
