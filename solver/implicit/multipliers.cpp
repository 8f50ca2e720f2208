#include "solver/implicit/multipliers.hpp"

namespace tetfem::detail {

Multipliers::Multipliers(const ModelData& model, const DeviceAlgebra& algebra)
    : algebra_(algebra), count_(algebra.engine().nodes.count * model.pressure_channels()) {
  if (!exist()) return;
  const MixedLaw<double> law = model.materials.law();
  const std::vector<ElasticModuli> moduli = model.materials.initial_moduli_of_entries();
  const std::size_t nodes = model.mesh.nodes.size();
  std::vector<float> of_node(nodes * model.pressure_channels());
  for (int tet = 0; tet < count_of(model.mesh.tets); ++tet) {
    const auto [shear, bulk] = moduli[law.table.entry_number(tet)];
    const auto ratio = static_cast<float>(shear / bulk);
    least_ratio_ = std::min<double>(least_ratio_, ratio);
    for (const int node : model.mesh.tets[tet]) {
      float& own = of_node[law.entry_at(place_of(tet)).channel * nodes + node];
      own = std::max(own, ratio);
    }
  }
  std::vector<float> ratios;
  ratios.reserve(count_);
  for (int channel = 0; channel < model.pressure_channels(); ++channel) {
    for (const int node : algebra.engine().order) ratios.push_back(of_node[channel * nodes + node]);
  }
  Arena arena;
  arena.add_unset(values_, count_);
  arena.add_unset(noted_, count_);
  arena.add(ratios_, ratios);
  arena.place(algebra.engine().executor);
}

const double* Multipliers::find_true_pressures() {
  algebra_.engine().executor.find_forces({nullptr, nullptr, 0, 0, ImplicitUse::pressures_only});
  return algebra_.engine().nodes.pressure;
}

void Multipliers::add(double* out, const double* to, double factor, const double* plus, const double* minus) {
  algebra_.run(PressureKernel{count_, out, to, factor, penalty_, ratios_, plus, minus});
}

void Multipliers::reset() {
  note_displacements();
  add(values_, noted_, 0, noted_, noted_);
}

void Multipliers::note_displacements() {
  const double* const pressures = find_true_pressures();
  add(noted_, pressures, 0, pressures, pressures);
}

void Multipliers::follow_step(double share, double length) {
  add(values_, values_, length, noted_, values_);
  add(values_, values_, 1 / share, find_true_pressures(), noted_);
}

void Multipliers::apply_from(const double* pressures) {
  add(algebra_.engine().nodes.pressure, values_, 1, find_true_pressures(), pressures);
}

std::vector<Vector> Multipliers::offsets(std::size_t model_nodes) const {
  const auto [executor, nodes, order] = algebra_.engine();
  std::vector<double> values(count_);
  std::vector<double> noted(count_);
  executor.copy(values.data(), values_, std::span(values).size_bytes());
  executor.copy(noted.data(), noted_, std::span(noted).size_bytes());
  std::vector<Vector> offsets(model_nodes);
  for (int i = 0; i < count_; ++i) offsets[order[i % nodes.count]][i / nodes.count] = values[i] - noted[i];
  return offsets;
}

}  // namespace tetfem::detail
