#include "solver/terms/term.hpp"

namespace tetfem::detail {

// NOLINTNEXTLINE(readability-redundant-declaration): each is defined in its own file, which a unity build joins to this
extern const Term force_term, traction_term, pressure_term, gravity_term, bed_term;

std::span<const Term* const> force_terms() {
  static constexpr std::array terms{&force_term, &traction_term, &pressure_term, &gravity_term, &bed_term};
  return terms;
}

const NodeSample<double>& Observation::sample_of(int node) const {
  const auto found = std::ranges::lower_bound(model.watched, node);
  assert_that(found != model.watched.end() && *found == node, "a node that is measured is watched");
  return samples[found - model.watched.begin()];
}

void Observation::add_reaction(int support, int node, const Vec& force, Measurements& measurements) const {
  const Vec pivot = model.pivots[support] + controls.travel(support, factors[support].value).shift;
  const Vec arm = vec_of(model.mesh.nodes[node]) + sample_of(node).displacement - pivot;
  Reaction& total = measurements.reactions[support];
  total = {array_of(vec_of(total.force) + force), array_of(vec_of(total.torque) + cross(arm, force))};
}

std::vector<Reading> readings_of(const Setup& setup, const Measurements& measurements) {
  std::vector<Reading> readings;
  for (std::size_t i = 0; i < setup.probes.size(); ++i) {
    const std::string& name = setup.probes[i].name;
    readings.push_back({{"probes", name}, name + "_u", numbers_of(measured(measurements.probes, i))});
  }
  for (std::size_t i = 0; i < setup.supports.size(); ++i) {
    const std::string& name = setup.supports[i].name;
    const Reaction reaction = measured(measurements.reactions, i);
    readings.push_back({{"reactions", name}, name + "_f", numbers_of(reaction.force)});
    readings.push_back({{"torques", name}, name + "_t", numbers_of(reaction.torque)});
  }
  for (const Term* term : force_terms()) {
    if (term->report != nullptr) term->report(setup, measurements, readings);
  }
  for (std::size_t i = 0; i < setup.tools.size(); ++i) {
    const std::string& name = setup.tools[i].name;
    const Wrench wrench = measured(measurements.tools, i);
    readings.push_back({{"tools", name, "position"}, name + "_p", numbers_of(wrench.position)});
    readings.push_back({{"tools", name, "force"}, name + "_f", numbers_of(wrench.force)});
    readings.push_back({{"tools", name, "torque"}, name + "_t", numbers_of(wrench.torque)});
    readings.push_back({{"tools", name, "penetration"}, "", {measured(measurements.tool_penetrations, i).depth}});
  }
  if (setup.contact)
    readings.push_back({{"contact", "penetration"}, "", {measurements.contact.value_or(Penetration{}).depth}});
  return readings;
}

int add_load_control(ModelData& model, const Setting& item, std::string_view member, const Curve& curve,
                     const Vec& full, int width) {
  Conditions& conditions = model.conditions;
  conditions.controls.push_back({.key = (item / member).path(),
                                 .curve = resolved(curve, CurveShape::step, model.setup.analysis, item / "curve"),
                                 .keys = {{}, {full.x, full.y, full.z}},
                                 .width = width,
                                 .first_value = conditions.add_values(1)});
  return count_of(conditions.controls) - 1;
}

Csr uses_by_load(std::span<const std::int32_t> face_nodes, std::span<const LoadSlot> loads) {
  std::vector<std::int32_t> keys;
  for (const int node : face_nodes) {
    const auto found = std::ranges::lower_bound(loads, node, {}, &LoadSlot::node);
    assert_that(found != loads.end() && found->node == node, "each node of a loaded face has a load");
    keys.push_back(static_cast<int>(found - loads.begin()));
  }
  return group_by_key(keys, count_of(loads));
}

}  // namespace tetfem::detail
