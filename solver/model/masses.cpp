#include "solver/model/masses.hpp"

#include <numeric>

#include "kernels/elements/quadratic_passes.hpp"
#include "mesh/geometry.hpp"
#include "mesh/parallel.hpp"
#include "solver/common/setting.hpp"
#include "solver/common/unset_vector.hpp"
#include "solver/model/actuators.hpp"
#include "solver/model/constraints.hpp"
#include "solver/model/mass_budget.hpp"
#include "solver/model/nodal_bound.hpp"

namespace tetfem::detail {
namespace {

// See `MassBudget` for the reach.
double step_of(double reach) { return step_safety * 2 * std::sqrt(reach); }

// A node's share of its element's mass, and of its bounds.
double share_of(const ModelData& model, int node) { return model.is_quadratic() ? quadratic_mass_share(node) : 0.25; }

// For each unit of its modulus, the stiffness of an element at all its nodes together, m.
double stiffness_weight_of(const ModelData& model, int tet) {
  const ElementPoints points(model.mesh, tet);
  double weight = 0;
  for (int q = 0; q < points.count(); ++q) weight = std::max(weight, stiffness_weight(rest_shape(points.at(q))));
  return (model.is_quadratic() ? quadratic_stiffness_factor : 4) * weight;
}

double lumped_bulk(const ModelData& model, std::span<const RestModuli> moduli, int tet) {
  const std::vector<std::uint16_t>& entry_of_tet = model.materials.arrays.entry_of_unit;
  return (1 - model.materials.arrays.entries[entry_of_tet.empty() ? 0 : entry_of_tet[tet]].kept) * moduli[tet].bulk;
}

int stiffest_element_at(const ModelData& model, std::span<const RestModuli> moduli, int node) {
  std::pair stiffest{0.0, 0};
  for (int tet = 0; tet < count_of(model.mesh.tets); ++tet) {
    if (std::ranges::count(nodes_of(model.mesh, tet), node) == 0) continue;
    stiffest = std::max(stiffest, {moduli[tet].bound * stiffness_weight_of(model, tet), tet});
  }
  return model.original_tet[stiffest.second];
}

// Rounded down to three digits, so that a user can copy it from a message.
double quotable(double value) {
  const double unit = std::pow(10.0, std::floor(std::log10(value)) - 2);
  return std::floor(value / unit) * unit;
}

}  // namespace

std::vector<double> bound_stiffnesses(ModelData& model, std::span<const RestModuli> moduli) {
  const bool by_nodes = model.pressure_channels() > 0;
  std::vector<double> stiffnesses(model.masses.size());
  std::vector<double> bulk_volumes(model.masses.size());
  UnsetVector<std::array<double, 2>> shapes(model.mesh.tets.size());
  parallel_for(count_of(shapes), light_work / 4, [&](int tet) {
    const PerPoint volumes = point_volumes(model.mesh, tet);
    shapes[tet] = {stiffness_weight_of(model, tet), std::reduce(volumes.begin(), volumes.end())};
  });
  for (int tet = 0; tet < count_of(model.mesh.tets); ++tet) {
    const auto [weight, volume] = shapes[tet];
    const double stiffness = (moduli[tet].bound - (by_nodes ? lumped_bulk(model, moduli, tet) : 0)) * weight;
    const double height = 2 * std::sqrt(volume / weight);
    model.least_height = tet == 0 ? height : std::min(model.least_height, height);
    const ElementNodes nodes = nodes_of(model.mesh, tet);
    for (int i = 0; i < nodes.count; ++i) {
      stiffnesses[nodes[i]] += share_of(model, i) * stiffness;
      bulk_volumes[nodes[i]] += share_of(model, i) * moduli[tet].bulk * volume;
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
  if (model.is_dynamic() || model.is_quadratic()) model.volume_factors = std::move(of_pressures);
  return stiffnesses;
}

// A limit that has shrunk a thousandfold means elements stretched out of all proportion. Intervals are shorter on a
// large mesh, where taking one back loses more time.
StepRules step_rules_of(const ModelData& model) {
  return {model.longest_step, 1e-3 * model.time_step.time_step, model.setup.analysis.damping,
          std::clamp<std::int64_t>(24'000'000'000 / model.report.tets, 256, 2048)};
}

void lump_masses(ModelData& model) {
  const TetMesh& mesh = model.mesh;
  const MixedLaw<double> law = model.materials.law();
  model.masses.resize(mesh.nodes.size());
  // The consistent load pulls a quadratic element's corners upwards. With it, a falling body would ring.
  if (model.is_quadratic() && !model.is_dynamic()) model.gravity_masses.resize(mesh.nodes.size());
  for (int tet = 0; tet < count_of(mesh.tets); ++tet) {
    const PerPoint volumes = point_volumes(mesh, tet);
    const ElementNodes nodes = nodes_of(mesh, tet);
    const double density = model.setup.materials[law.table.entry_number(tet)].density;
    for (int point = 0; point < model.points(); ++point) {
      const double mass = density * volumes[point];
      for (int i = 0; i < nodes.count; ++i) model.masses[nodes[i]] += share_of(model, i) * mass;
      if (model.gravity_masses.empty()) continue;
      const PerNode shapes = quadratic_shapes(quadrature_point(point, model.points()));
      for (int i = 0; i < nodes.count; ++i) model.gravity_masses[nodes[i]] += shapes[i] * mass;
    }
  }
}

void lump_compliances(ModelData& model, std::span<const RestModuli> moduli) {
  const TetMesh& mesh = model.mesh;
  const MixedLaw<double> law = model.materials.law();
  model.compliances.assign(model.materials.channels * mesh.nodes.size(), 0);
  for (int tet = 0; tet < count_of(mesh.tets); ++tet) {
    const PerPoint volumes = point_volumes(mesh, tet);
    double* const compliances = &model.compliances[law.entry_at(place_of(tet)).channel * mesh.nodes.size()];
    for (int point = 0; point < model.points(); ++point) {
      const Barycentric at = quadrature_point(point, model.points());
      const double compliance = volumes[point] / lumped_bulk(model, moduli, tet);
      for (int i = 0; i < 4; ++i) compliances[mesh.tets[tet][i]] += 4 * at[i] * compliance;
    }
  }
}

namespace {

// A constraint's penalty may add this share to the stiffness bounds. In dynamics, where it decides how closely the
// constraint is kept, that is of the highest bound that the step allows.
constexpr double penalty_share = 0.125;

void find_inertias(ModelData& model, std::span<const RestModuli> moduli, std::span<const std::int32_t> body_of_node,
                   std::vector<double> stiffnesses, double (*measure_limit)(const ModelData&)) {
  const std::vector<double>& masses = model.masses;
  std::pair least{std::numeric_limits<double>::infinity(), -1};  // reach, and its node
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
  if (analysis.solver == Solver::implicit_solver) {  // no step is too long for it
    model.time_step = {step_of(least.first), step_of(least.first), 0, stiffest_element_at(model, moduli, least.second)};
    return;
  }
  const double total = std::reduce(masses.begin(), masses.end());
  const MassBudget budget(masses, stiffnesses, analysis.max_added_mass);
  const double harmless =
      analysis.max_added_mass > 0 ? budget.reach_of_every_part(model.mesh, body_of_node) : least.first;
  const int limiting = stiffest_element_at(model, moduli, least.second);
  const double needed = std::pow(model.longest_step / step_of(1), 2);
  const auto scale_within = [&](double affordable) {
    const double reach = std::max(model.longest_step > 0 ? std::min(needed, affordable) : affordable, least.first);
    double added = 0;
    for (int node = 0; node < count_of(masses); ++node) {
      if (stiffnesses[node] == 0 || masses[node] / stiffnesses[node] >= reach) continue;
      added += stiffnesses[node] * reach - masses[node];
      if (model.is_dynamic()) model.inertias[node] = stiffnesses[node] * reach;
    }
    model.time_step = {step_of(reach), step_of(least.first), added / total, limiting, reach / least.first};
    return reach;
  };
  const bool is_bounded = scale_within(harmless) >= needed;
  const double given = analysis.time_step;
  if (!model.is_dynamic() || given == 0 || is_bounded) return;
  double limit = measure_limit(model);
  const double harmless_step = step_safety * limit;
  if (given <= harmless_step) return;

  // A user who gives the step has the whole budget for it, wherever it is needed.
  const bool adds_more = analysis.max_added_mass > 0 && scale_within(budget.reach_of_the_whole()) > 1.01 * harmless;
  if (adds_more) limit = measure_limit(model);
  if (given > limit) {
    Setting("analysis.time_step")
        .refuse(
            "a time step of {:g} s is unstable, or too near to that, because of tetrahedron {}; {:.3g} s is stable. "
            "Leave the step out to have it chosen, or raise max_added_mass",
            given, limiting, quotable(step_safety * limit));
  }
  if (adds_more) {
    model.warnings.push_back(
        fmt::format("for a time step of {:g} s, mass scaling makes the part around tetrahedron {} up to {:.3g} times "
                    "as heavy, which slows its motion. Leave the step out, or give {:.3g} s",
                    given, limiting, model.time_step.largest_mass_factor, quotable(harmless_step)));
  }
}

}  // namespace

std::vector<double> scale_masses(ModelData& model, std::span<const RestModuli> moduli,
                                 std::span<const std::int32_t> body_of_node,
                                 double (*measure_limit)(const ModelData&)) {
  std::vector<double> bounds = bound_stiffnesses(model, moduli);
  find_inertias(model, moduli, body_of_node, bounds, measure_limit);
  if (!has_actuator_states(model)) return bounds;
  // The step that is taken is often twice the bound's.
  const double step = std::min(model.time_step.time_step, model.longest_step > 0 ? model.longest_step / 2 : 1);
  std::vector<double> allowances = bounds;
  for (int node = 0; node < count_of(bounds); ++node) {
    if (model.is_explicit_dynamics()) allowances[node] = model.inertias[node] * std::pow(step_of(1) / step, 2);
    allowances[node] *= penalty_share;
  }
  fit_penalties(model, allowances);
  return bounds;
}

}  // namespace tetfem::detail
