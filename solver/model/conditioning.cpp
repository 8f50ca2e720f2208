#include "solver/model/conditioning.hpp"

#include "mesh/geometry.hpp"
#include "mesh/surface.hpp"

namespace tetfem::detail {
namespace {

std::vector<ElasticModuli> moduli_of_entries(const ModelData& model) {
  std::vector<ElasticModuli> moduli(model.materials.arrays.entries.size());
  std::ranges::transform(model.materials.arrays.entries, moduli.begin(), initial_moduli);
  return moduli;
}

}  // namespace

double slenderness(const ModelData& model) {
  double area = 0;
  for (const Triangle& face : boundary_triangles(model.mesh, std::vector<bool>(model.mesh.nodes.size(), true)))
    area += length_of(area_of(model.mesh, face));
  return std::max(diagonal_of(model.report.bounds) * area / (6 * std::sqrt(3.0) * model.report.volume), 1.0);
}

double shear_times_volume(const ModelData& model) {
  const MixedLaw<double> law = model.materials.law();
  const std::vector<ElasticModuli> moduli = moduli_of_entries(model);
  double sum = 0;
  for (int tet = 0; tet < count_of(model.mesh.tets); ++tet) {
    sum += law.scale_at<double>(place_of(tet)) * moduli[law.table.entry_number(tet)].shear *
           signed_volume(model.mesh.nodes, model.mesh.tets[tet]);
  }
  return sum;
}

double contrast(const ModelData& model) {
  const MixedLaw<double> law = model.materials.law();
  const std::vector<ElasticModuli> moduli = moduli_of_entries(model);
  double least = std::numeric_limits<double>::infinity();
  double most = 0;
  for (int tet = 0; tet < count_of(model.mesh.tets); ++tet) {
    const auto [shear, bulk] = moduli[law.table.entry_number(tet)];
    least = std::min(least, law.scale_at<double>(place_of(tet)) * shear);
    most = std::max(most, law.scale_at<double>(place_of(tet)) * (bulk + 4 * shear / 3));
  }
  return most / least;
}

}  // namespace tetfem::detail
