#pragma once

// The host's side of a `StepTable`'s drives.

#include <span>

#include "kernels/node_tasks.hpp"
#include "mesh/ordering.hpp"
#include "solver/supports.hpp"

namespace tetfem::detail {

[[nodiscard]] inline int drive_count(const ModelData& model) {
  const auto& supports = model.setup.supports;
  const auto turning =
      std::ranges::count_if(supports, [](const Support& support) { return support.rotation.has_value(); });
  return count_of(supports) + count_of(model.loads) + 3 * static_cast<int>(turning);
}

// `factors` are the values of the model's curves.

[[nodiscard]] inline Vec gravity_of(const ModelData& model, std::span<const double> factors) {
  return factors.back() * vec_of(model.setup.gravity);
}

template <class Real>
void fill_drives(const ModelData& model, std::span<const double> factors, Vec4<Real>* drives) {
  const auto put = [&](int index, const Vec& value, int w = 0) {
    drives[index] = with_w(narrowed<Real>(value), static_cast<Real>(w));
  };
  const int supports = count_of(model.setup.supports);
  int next_matrix = supports + count_of(model.loads);
  for (int index = 0; index < supports; ++index) {
    const Support& support = model.setup.supports[index];
    const RigidMotion motion = motion_of(support, factors[index]);
    if (!support.rotation) {
      put(index, motion.shift);
      continue;
    }
    put(index, motion.displacement_at(vec_of(centre_of(model.report.bounds))), next_matrix);  // the kernels' origin
    for (const Vec& row : {motion.turn.x, motion.turn.y, motion.turn.z}) put(next_matrix++, row);
  }
  for (int index = 0; index < count_of(model.loads); ++index) {
    put(supports + index, factors[supports + index] * vec_of(model.loads[index].value));
  }
}

}  // namespace tetfem::detail
