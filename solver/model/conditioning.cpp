#include "solver/model/conditioning.hpp"

#include "mesh/geometry.hpp"
#include "mesh/surface.hpp"
#include "solver/model/constraints.hpp"

namespace tetfem::detail {
namespace {

std::vector<Vec> fixed_points(const ModelData& model) {
  std::vector<Vec> fixed;
  for_each_node(model.table(constraint_table), [&](std::span<const Constraint> of_node) {
    if (ActiveConstraints(model, of_node, std::numeric_limits<double>::infinity()).count() == 3)
      fixed.push_back(vec_of(model.mesh.nodes[of_node.front().nodes[0]]));
  });
  return fixed;
}

}  // namespace

double slenderness(const ModelData& model) {
  double area = 0;
  for (const Triangle& face : boundary_triangles(model.mesh, boundary_nodes(model.mesh)))
    area += length_of(area_of(model.mesh, face));
  return std::max(diagonal_of(model.report.bounds) * area / (6 * std::sqrt(3.0) * model.report.volume), 1.0);
}

double free_span(const ModelData& model) {
  constexpr std::size_t samples = 512;
  const std::vector<Vec> fixed = fixed_points(model);
  const double whole = diagonal_of(model.report.bounds);
  double span = 0;
  for (std::size_t tet = 0; tet < model.mesh.tets.size(); tet += 1 + model.mesh.tets.size() / samples) {
    for (const int node : model.mesh.tets[tet]) {
      double nearest = whole;
      for (std::size_t i = 0; i < fixed.size(); i += 1 + fixed.size() / samples)
        nearest = std::min(nearest, norm_of(fixed[i] - vec_of(model.mesh.nodes[node])));
      span = std::max(span, 2 * nearest);
    }
  }
  return std::min(span, whole);
}

double shear_times_volume(const ModelData& model) {
  const MixedLaw<double> law = model.materials.law();
  const std::vector<ElasticModuli> moduli = model.materials.initial_moduli_of_entries();
  double sum = 0;
  for (int tet = 0; tet < count_of(model.mesh.tets); ++tet) {
    sum += law.scale_at<double>(place_of(tet)) * moduli[law.table.entry_number(tet)].shear *
           signed_volume(model.mesh.nodes, model.mesh.tets[tet]);
  }
  return sum;
}

double contrast(const ModelData& model) {
  const MixedLaw<double> law = model.materials.law();
  const std::vector<ElasticModuli> moduli = model.materials.initial_moduli_of_entries();
  double least = std::numeric_limits<double>::infinity();
  double most = 0;
  for (int tet = 0; tet < count_of(model.mesh.tets); ++tet) {
    const auto [shear, bulk] = moduli[law.table.entry_number(tet)];
    least = std::min(least, law.scale_at<double>(place_of(tet)) * shear);
    most = std::max(most, law.scale_at<double>(place_of(tet)) * (bulk + 4 * shear / 3));
  }
  return most / least;
}

double contrast_with_beds(const ModelData& model) {
  double beds = 0;  // N/m, the mean over the axes
  for (const BedSpring& spring : model.table(bed_table)) beds += spring.stiffness / 3;
  if (beds == 0 || !fixed_points(model).empty()) return 1;
  return std::max(shear_times_volume(model) / std::pow(model.report.volume, 2.0 / 3) / beds, 1.0);
}

}  // namespace tetfem::detail
