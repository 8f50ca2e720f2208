#pragma once

// The arrays of a device that depend on the materials' constants. `order` has the model's number for each of its nodes,
// and those that cuts may add get zeros.

#include "kernels/materials/catalogue.hpp"
#include "mesh/geometry.hpp"
#include "mesh/parallel.hpp"
#include "solver/model/model_data.hpp"

namespace tetfem::detail {

template <class T>
[[nodiscard]] std::vector<T> over_device_nodes(const ModelData& model, std::span<const std::int32_t> order,
                                               auto value_at) {
  std::vector<T> values(order.size());
  parallel_for(count_of(order), light_work, [&](int node) {
    if (order[node] < count_of(model.mesh.nodes)) values[node] = value_at(order[node]);
  });
  return values;
}

// See `NodeFields` for these three.

template <class Real>
[[nodiscard]] std::vector<Vec4<Real>> rest_field(const ModelData& model, std::span<const std::int32_t> order) {
  const Vec centre = vec_of(centre_of(model.report.bounds));
  return over_device_nodes<Vec4<Real>>(model, order, [&](int node) {
    return with_w(narrowed<Real>(vec_of(model.mesh.nodes[node]) - centre),
                  static_cast<Real>(model.pressure_factor(node, 0)));
  });
}

template <class Real>
[[nodiscard]] std::vector<Real> pressure_factor_fields(const ModelData& model, std::span<const std::int32_t> order) {
  std::vector<Real> factors;
  for (int channel = 1; channel < model.pressure_channels(); ++channel) {
    const auto factor_at = [&](int node) { return static_cast<Real>(model.pressure_factor(node, channel)); };
    std::ranges::copy(over_device_nodes<Real>(model, order, factor_at), std::back_inserter(factors));
  }
  return factors;
}

template <class Real>
[[nodiscard]] std::vector<Real> volume_factor_field(const ModelData& model, std::span<const std::int32_t> order) {
  if (model.volume_factors.empty()) return {};
  return over_device_nodes<Real>(model, order, [&](int node) { return static_cast<Real>(model.volume_factors[node]); });
}

template <class Real>
[[nodiscard]] std::vector<MaterialEntry<Real>> material_entries(const MaterialSet& materials) {
  std::vector<MaterialEntry<Real>> entries;
  entries.reserve(materials.arrays.entries.size());
  for (const MaterialEntry<double>& wide : materials.arrays.entries) {
    entries.push_back({make_material<Real>(wide.constants.model, materials.parameters[entries.size()]),
                       static_cast<Real>(wide.instant),
                       static_cast<Real>(wide.relaxed),
                       static_cast<Real>(wide.kept),
                       wide.first_term,
                       wide.term_count,
                       wide.channel,
                       wide.own_scales,
                       wide.own_fibres,
                       {narrowed<Real>(wide.fibres.first), narrowed<Real>(wide.fibres.second)},
                       wide.active_value});
  }
  return entries;
}

}  // namespace tetfem::detail
