#pragma once

#include "solver/curve.hpp"
#include "solver/model_data.hpp"

namespace tetfem::detail {

/// Checks the supports, and fills in the model's holders and their curves. It needs the masses.
void assign_supports(ModelData& model);

/// The displacement `shift + turn (rest - origin)`, with a support's curve at `factor`.
struct RigidMotion {
  Vec shift;
  Mat3<double> turn;  // R - I
  Vec origin;

  [[nodiscard]] Vec displacement_at(const Vec& rest) const { return add_product(shift, turn, rest - origin); }
};

[[nodiscard]] RigidMotion motion_of(const Support& support, double factor);

struct NodeRates {
  Vec velocity, acceleration;
};

/// Of the point that rests at `rest`.
[[nodiscard]] NodeRates rates_of(const Support& support, const Ramp& factor, const Vec& rest);

}  // namespace tetfem::detail
