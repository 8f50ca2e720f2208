#pragma once

#include "solver/common/curve.hpp"
#include "solver/model/model_data.hpp"

namespace tetfem::detail {

/// As the set-up has it.
[[nodiscard]] bool moves(const Support& support);

/// Checks the supports, and fills in the model's holders, their curves and their pivots. It needs the masses.
void assign_supports(ModelData& model);

/// How far a support has gone.
struct Travel {
  Vec shift;
  double degrees;
};

/// As the set-up has it, with the support's curve at `factor`.
[[nodiscard]] Travel travel_of(const Support& support, double factor);

/// The displacement `shift + turn (rest - origin)`.
struct RigidMotion {
  Vec shift;
  Mat3<double> turn;  // R - I
  Vec origin;

  [[nodiscard]] Vec displacement_at(const Vec& rest) const { return add_product(shift, turn, rest - origin); }
};

[[nodiscard]] RigidMotion motion_of(const Support& support, const Travel& travel);

struct NodeRates {
  Vec velocity, acceleration;
};

/// Of the point that rests at `rest`. The support has gone `travel`, and goes `rate` for each unit of its factor.
[[nodiscard]] NodeRates rates_of(const Support& support, const Travel& travel, const Travel& rate, const Ramp& factor,
                                 const Vec& rest);

}  // namespace tetfem::detail
