#include "solver/stresses/error_estimate.hpp"

namespace tetfem::detail {
namespace {

// Where a body is 20% too stiff, the estimate is about this. docs/validation.md compares the two.
constexpr double estimate_when_too_stiff = 0.36;
// Strains below this share of the largest displacement over the body's size are what a solve leaves in rigid motion.
constexpr double least_relative_strain = 1e-4;

// Scaled so that its squared length is s : C^-1 : s.
using EnergyVector = std::array<double, 7>;

EnergyVector energy_vector(const StressAndStrain& s, double per_shear, double per_bulk) {
  const double mean = (s[0] + s[1] + s[2]) / 3;
  const double twice = std::numbers::sqrt2 * per_shear;
  return {per_shear * (s[0] - mean),
          per_shear * (s[1] - mean),
          per_shear * (s[2] - mean),
          twice * s[3],
          twice * s[4],
          twice * s[5],
          per_bulk * mean};
}

// The mean square over a straight element of a field with these values at its 4 or 10 nodes. Exact.
double mean_square(const PerNode& values, int nodes) {
  double corners = 0;
  double corner_squares = 0;
  for (int corner = 0; corner < 4; ++corner) {
    corners += values[corner];
    corner_squares += values[corner] * values[corner];
  }
  if (nodes == 4) return (corner_squares + corners * corners) / 20;
  double edges = 0;
  double own = 0;
  for (int edge = 0; edge < 6; ++edge) {
    const double value = values[4 + edge];
    const int a = edge_end(edge, 0);
    const int b = edge_end(edge, 1);
    const int c = a != 0 && b != 0 ? 0 : a != 1 && b != 1 ? 1 : 2;
    const double opposite = values[4 + edge_between(c, 6 - a - b - c)];
    edges += value;
    own += value * (16 * value - 8 * opposite + 4 * (values[a] + values[b]));
  }
  return (5 * corner_squares + corners * corners + 16 * edges * edges - 12 * corners * edges + own) / 420;
}

// Averaging sees too little of the error in a long or flat element, which locks in bending. This makes up for that: the
// longest edge over the least altitude, against the 2 of a mesher's usual element.
double aspect_weight(const TetMesh& mesh, int tet) {
  const Tetrahedron<double> corners = tetrahedron_of(mesh, tet);
  const RestShape<double> shape = rest_shape(corners);
  const auto longest = [](std::initializer_list<Vec> vectors) {
    double most = 0;
    for (const Vec& vector : vectors) most = std::max(most, dot(vector, vector));
    return std::sqrt(most);
  };
  const Vec a = corners.first.rest;
  const Vec b = corners.second.rest;
  const Vec c = corners.third.rest;
  const double twice_area = longest({shape.first, shape.second, shape.third, shape.first + shape.second + shape.third});
  return std::clamp(longest({a, b, c, a - b, b - c, c - a}) * twice_area / shape.six_volumes / 2, 1.0, 10.0);
}

// Integrals over an element, J.
struct SquaredNorms {
  double error;
  double solution;
};

SquaredNorms squared_norms(int tet, const ElasticModuli& moduli, const ZonedMesh& zoned, const ElementFields& elements,
                           std::span<const StressAndStrain> field) {
  const double per_shear = 1 / std::sqrt(2 * moduli.shear);
  const double per_bulk = 1 / std::sqrt(moduli.bulk);
  const std::span copies = zoned.copies_of(tet);
  std::array<PerNode, std::tuple_size_v<EnergyVector>> errors{};
  std::array<PerNode, std::tuple_size_v<EnergyVector>> solution{};
  for (int place = 0; place < count_of(copies); ++place) {
    const EnergyVector own = energy_vector(elements.at(tet, place), per_shear, per_bulk);
    const EnergyVector smooth = energy_vector(field[copies[place]], per_shear, per_bulk);
    for (std::size_t i = 0; i < own.size(); ++i) {
      errors[i][place] = smooth[i] - own[i];
      solution[i][place] = own[i];
    }
  }
  // Locking bends the whole solution away from the pressures that it would cause, so those that are left count for
  // more.
  const double locking_weight = std::sqrt(std::sqrt(std::sqrt(std::max(moduli.bulk / (2 * moduli.shear), 1.0))));
  for (double& pressure : errors.back()) pressure *= locking_weight;
  SquaredNorms norms{};
  for (const PerNode& values : errors) norms.error += elements.volume(tet) * mean_square(values, count_of(copies));
  for (const PerNode& values : solution) norms.solution += elements.volume(tet) * mean_square(values, 4);
  return norms;
}

}  // namespace

void estimate_error(const ModelData& model, const DeformedMesh& deformed, const ZonedMesh& zoned,
                    const ElementFields& elements, std::span<const StressAndStrain> field, Stresses& stresses) {
  double longest = 0;
  for (const Vector& displacement : deformed.displacements())
    longest = std::max(longest, dot(vec_of(displacement), vec_of(displacement)));
  const double least_strain =
      least_relative_strain * std::sqrt(model.part.most(longest)) / diagonal_of(model.report.bounds);

  UnsetVector<SquaredNorms> norms(model.mesh.tets.size());
  parallel_for(count_of(norms), light_work / 16, [&](int tet) {
    const ElasticModuli& moduli = deformed.initial_moduli_at(place_of(tet));
    const auto scale = deformed.law().scale_at<double>(place_of(tet));
    norms[tet] = squared_norms(tet, {scale * moduli.shear, scale * moduli.bulk}, zoned, elements, field);
    norms[tet].error *= aspect_weight(model.mesh, tet);
    norms[tet].solution += elements.volume(tet) * 2 * scale * moduli.shear * least_strain * least_strain;
  });

  SquaredNorms sum{};
  for (const auto& [error, solution] : norms) sum = {sum.error + error, sum.solution + solution};
  const double error = model.part.sum(sum.error);
  const double whole = error + model.part.sum(sum.solution);
  stresses.element_errors.resize(model.input_tets);
  if (!(whole > 0)) return;
  parallel_for(count_of(norms), light_work, [&](int tet) {
    stresses.element_errors[model.original_tet[tet]] = std::sqrt(std::max(norms[tet].error, 0.0) / whole);
  });
  stresses.error_estimate = std::sqrt(std::max(error, 0.0) / whole);
  stresses.too_stiff = stresses.error_estimate > estimate_when_too_stiff;
}

}  // namespace tetfem::detail
