#include "solver/implicit/element_matrix.hpp"

namespace tetfem::detail {
namespace {

// [b][L]: the change of the first Piola-Kirchhoff stress with F_bL.
using StressSlopes = std::array<std::array<Block3, 3>, 3>;

StressSlopes slopes_of_stress(const MixedLaw<double>& law, const PointState& at, double lag) {
  constexpr double step = 1e-7;
  const Block3 stress = law.stress(at.d, at.place, at.pressure, {lag, 0});
  const std::array<Vec, 3> axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  StressSlopes slopes;
  for (int i = 0; i < 9; ++i) {
    const Deformation<double> moved = deformation_from(add_outer(at.d.h, step * axes[i / 3], axes[i % 3]));
    slopes[i / 3][i % 3] =
        combine(1 / step, law.stress(moved, at.place, at.pressure, {lag, 0}), -1 / step, stress, 0.0);
  }
  // Symmetric, as the second derivative of an energy is.
  auto entries = std::bit_cast<std::array<std::array<double, 9>, 9>>(slopes);
  for (int i = 0; i < 9; ++i) {
    for (int j = 0; j < i; ++j) entries[i][j] = entries[j][i] = (entries[i][j] + entries[j][i]) / 2;
  }
  return std::bit_cast<StressSlopes>(entries);
}

// A step that turns an element also stretches it, by its square. This is the deformation with the same turn, but with
// the strain that the step gives to first order. It is `d` itself if there is none.
Deformation<double> without_square_of(const Block3& step, const Deformation<double>& d) {
  const Block3 wanted = combine(1.0, full(metric_change(d.h)), -1.0, product_of(transposed(step), step), 0.0);
  Deformation<double> found = d;
  for (int round = 0; round < 6 && found.dilatation > -0.9; ++round) {
    const Block3 excess = combine(1.0, full(metric_change(found.h)), -1.0, wanted, 0.0);
    if (add_squares(0.0, excess) < 1e-20) return found;
    found = deformation_from(found.h + (-0.5 / (1 + found.dilatation)) * product_of(plus_identity(found.g), excess));
  }
  return d;
}

}  // namespace

Gradients gradients_at(const RestShape<double>& shape, int point, int points) {
  const double scale = 1 / shape.six_volumes;
  const std::array<Vec, 4> of_corners{-scale * (shape.first + shape.second + shape.third), scale * shape.first,
                                      scale * shape.second, scale * shape.third};
  Gradients gradients{};
  const Barycentric at = quadrature_point(point, points);
  for (int corner = 0; corner < 4; ++corner)
    gradients[corner] = (points == 1 ? 1 : 4 * at[corner] - 1) * of_corners[corner];
  for (int edge = 0; edge < 6 && points > 1; ++edge) {
    const int a = edge_end(edge, 0);
    const int b = edge_end(edge, 1);
    gradients[4 + edge] = 4 * at[a] * of_corners[b] + 4 * at[b] * of_corners[a];
  }
  return gradients;
}

ElasticModuli present_moduli(const DeformedMesh& deformed, const ElementPlace& place, const Deformation<double>& d) {
  const MixedLaw<double>& law = deformed.law();
  const auto scale = law.scale_at<double>(place);
  const MaterialEntry<double>& entry = law.entry_at(place);
  const ElasticModuli& initial = deformed.initial_moduli_at(place);
  // Only a material that stiffens by itself shows in its stress along its own strain.
  double secant = initial.shear;
  law.respond(d, place, [&](const Response<double>& response, double /*bulk*/) {
    const double distortion = add_squares(0.0, plus_identity(d.h)) - 3 * std::cbrt(std::pow(1 + d.dilatation, 2));
    if (distortion > 1e-6) secant = std::clamp(2 * response.energy / distortion, initial.shear, 1e3 * initial.shear);
  });
  return {scale * entry.instant * secant, scale * initial.bulk};
}

void find_element_matrix(const ModelData& model, const DeformedMesh& deformed, int tet, Tangent tangent,
                         const Linearisation& state, ElementMatrix& out) {
  const int count = nodes_per_tet(model.mesh);
  for (int i = 0; i < count; ++i) {
    std::fill_n(out.stiffness[i].begin(), i + 1, Block3{});
    out.coupling[i] = {};
  }
  std::optional<ElementPoints> motion;
  if (!state.last_motion.empty()) motion.emplace(model.mesh, tet, state.last_motion);
  deformed.for_each_point(tet, [&](PointState at) {
    const Gradients gradients = gradients_at(at.shape, at.place.k, model.points());
    Block3 of_volume{};
    deformed.law().respond(at.d, at.place,
                           [&](const Response<double>& it, double /*bulk*/) { of_volume = it.volume.gradient; });
    const Barycentric weights = quadrature_point(at.place.k, model.points());
    for (int i = 0; i < count; ++i) {
      const Vec force = at.volume * (of_volume * gradients[i]);
      for (int corner = 0; corner < 4; ++corner)
        out.coupling[i][corner] = out.coupling[i][corner] + weights[corner] * force;
    }
    if (tangent == Tangent::exact) {
      if (motion) at.d = without_square_of(deformation_of(motion->at(at.place.k), at.shape).h, at.d);
      const StressSlopes slopes = slopes_of_stress(deformed.law(), at, state.lag);
      for (int j = 0; j < count; ++j) {
        const Vec g = at.volume * gradients[j];
        const auto along = [&](int b) { return g.x * slopes[b][0] + g.y * slopes[b][1] + g.z * slopes[b][2]; };
        const std::array changes{along(0), along(1), along(2)};
        for (int i = j; i < count; ++i) {
          out.stiffness[i][j] =
              out.stiffness[i][j] +
              transposed(Block3{changes[0] * gradients[i], changes[1] * gradients[i], changes[2] * gradients[i]});
        }
      }
      return;
    }
    ElasticModuli moduli = present_moduli(deformed, at.place, at.d);
    // A little of the bulk modulus keeps every leading block definite, whatever the order of the pressures.
    if (at.pressure.nodal) moduli.bulk = std::max(at.pressure.kept * moduli.bulk, 0.01 * moduli.shear);
    Gradients present{};
    for (int i = 0; i < count; ++i) present[i] = plus_identity(at.d.g) * gradients[i];
    for (int i = 0; i < count; ++i) {
      for (int j = 0; j <= i; ++j)
        out.stiffness[i][j] = out.stiffness[i][j] + isotropic_block(moduli, at.volume * present[i], present[j]);
    }
  });
}

}  // namespace tetfem::detail
