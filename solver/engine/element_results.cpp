#include "solver/engine/element_results.hpp"

#include "kernels/elements/passes.hpp"
#include "mesh/parallel.hpp"
#include "solver/common/vectors.hpp"

namespace tetfem::detail {
namespace {

// A copy of the engine's state.
class DeformedMesh {
 public:
  DeformedMesh(const ModelData& model, Engine& engine)
      : model_(model),
        displacements_(model.mesh.nodes.size()),
        history_(engine.read_state(history_field)),
        law_(model.materials.law(history_.data())) {
    engine.read(Field::displacement, displacements_);
    if (model.setup.element == Element::anp) find_pressures();
  }

  /// Calls `visit(tet, deformation, pressure)` for every simulated element, on many threads.
  template <class Visit>
  void for_each(Visit visit) const {
    parallel_for(count_of(model_.mesh.tets), light_work / 8, [&](int tet) {
      const Tetrahedron<double> corners = tetrahedron_of(model_.mesh, tet, displacements_, pressures_[channel_at(tet)]);
      visit(tet, deformation_of(corners, rest_shape(corners)), given_pressure(model_.pressure_channels() > 0, corners));
    });
  }

  [[nodiscard]] const MixedLaw<double>& law() const { return law_; }

 private:
  [[nodiscard]] int channel_at(int tet) const { return law_.entry_at(place_of(tet)).channel; }

  void find_pressures() {
    const TetMesh& mesh = model_.mesh;
    std::vector<double> changes(mesh.tets.size());
    parallel_for(count_of(changes), light_work / 8, [&](int tet) {
      changes[tet] = law_.volume_change(tetrahedron_of(mesh, tet, displacements_), place_of(tet));
    });
    for (int channel = 0; channel < model_.pressure_channels(); ++channel)
      pressures_[channel].resize(mesh.nodes.size());
    for (int tet = 0; tet < count_of(changes); ++tet) {
      const int channel = channel_at(tet);
      for (const int node : mesh.tets[tet])
        pressures_[channel][node] += model_.pressure_factor(node, channel) * changes[tet];
    }
    for (int channel = 0; channel < model_.pressure_channels(); ++channel)
      model_.part.sum_across_interface(pressures_[channel]);
  }

  const ModelData& model_;
  std::vector<Vector> displacements_;
  std::array<std::vector<double>, most_pressure_channels> pressures_;
  std::vector<double> history_;
  MixedLaw<double> law_;
};

// The symmetric part of a b^T, times `scale`.
SymmetricTensor symmetric_product(double scale, const Mat3<double>& a, const Mat3<double>& b) {
  const auto mean = [&](const Vec& ai, const Vec& bj, const Vec& aj, const Vec& bi) {
    return scale * (dot(ai, bj) + dot(aj, bi)) / 2;
  };
  return {scale * dot(a.x, b.x),    scale * dot(a.y, b.y),    scale * dot(a.z, b.z),
          mean(a.x, b.y, a.y, b.x), mean(a.y, b.z, a.z, b.y), mean(a.x, b.z, a.z, b.x)};
}

ElementResult result_of(const Deformation<double>& d, const Mat3<double>& piola) {
  ElementResult result;
  result.volume_ratio = 1 + d.dilatation;
  const double divisor = std::copysign(std::max(std::abs(result.volume_ratio), 1e-6), result.volume_ratio);
  result.stress = symmetric_product(1 / divisor, piola, plus_identity(d.h));
  const Mat3<double> columns = transposed(d.h);
  result.strain = symmetric_product(1, columns, plus_identity(0.5 * columns));  // H^T (I + H / 2)
  const auto [xx, yy, zz, xy, yz, xz] = result.stress;
  const Vec differences{xx - yy, yy - zz, zz - xx};
  result.von_mises = std::sqrt(dot(differences, differences) / 2 + 3 * (xy * xy + yz * yz + xz * xz));
  result.pressure = -(xx + yy + zz) / 3;
  return result;
}

}  // namespace

void find_element_results(const ModelData& model, Engine& engine, double lag, std::span<ElementResult> out) {
  std::ranges::fill(out, ElementResult{});
  const DeformedMesh deformed(model, engine);
  deformed.for_each([&](int tet, const Deformation<double>& d, const GivenPressure<double>& pressure) {
    out[model.original_tet[tet]] = result_of(d, deformed.law().stress(d, place_of(tet), pressure, {lag, 0}));
  });
}

int most_distorted_element(const ModelData& model, Engine& engine) {
  const std::vector<RestModuli> at_rest = rest_moduli(model.materials);
  std::vector<double> growth(at_rest.size());
  const DeformedMesh deformed(model, engine);
  deformed.for_each([&](int tet, const Deformation<double>& d, const GivenPressure<double>& pressure) {
    const double ratio = deformed.law().stiffness_bound(d, place_of(tet), pressure).modulus / at_rest[tet].bound;
    growth[tet] = std::isnan(ratio) ? std::numeric_limits<double>::infinity() : ratio;
  });
  const auto worst = std::ranges::max_element(growth) - growth.begin();
  const auto [most, number] = model.part.most(
      std::array<double, 2>{growth[worst], static_cast<double>(model.input_number(static_cast<int>(worst)))});
  // With nothing to go by, the element that limits the step is the likeliest cause.
  return static_cast<int>(most > 1.001 ? number : static_cast<double>(model.time_step.limiting_element));
}

}  // namespace tetfem::detail
