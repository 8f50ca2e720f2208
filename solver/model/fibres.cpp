#include "solver/model/fibres.hpp"

#include "mesh/csr.hpp"
#include "solver/common/shape_functions.hpp"

namespace tetfem::detail {

FibreField::FibreField(const Material& material, const TetMesh& mesh, int given_nodes, int input_tets, Setting setting)
    : mesh_(mesh), setting_(std::move(setting)), families_(fibre_families(material)) {
  if (families_.empty() || families_.size() > 2)
    setting_.refuse("{} needs one or two families of fibres, not {}", material.model, families_.size());
  for (std::size_t i = 0; i < families_.size(); ++i) {
    auto& [of_tets, of_nodes] = families_[i];
    if (i < material.fibres.size()) of_tets = material.fibres[i];
    if (i < material.nodal_fibres.size()) of_nodes = material.nodal_fibres[i];
    if (of_nodes.empty() && of_tets.size() != 1 && count_of(of_tets) != input_tets)
      setting_.refuse("there are {} fibre directions for {} tetrahedra", of_tets.size(), input_tets);
    if (of_nodes.empty()) continue;
    if (!of_tets.empty()) setting_.refuse("fibre family {} is given both at the nodes and otherwise; keep one", i + 1);
    if (count_of(of_nodes) != given_nodes)
      setting_.refuse("there are {} nodal fibre directions for {} nodes", of_nodes.size(), given_nodes);
  }
}

bool FibreField::is_even() const {
  return std::ranges::all_of(families_, [](const Family& family) { return family.of_tets.size() == 1; });
}

Fibres<double> FibreField::at(int tet, int input, int point) const {
  const Vec first = direction(families_.front(), tet, input, point);
  return {first, families_.size() == 1 ? first : direction(families_.back(), tet, input, point)};
}

Vec FibreField::direction(const Family& family, int tet, int input, int point) const {
  const bool is_common = family.of_tets.size() == 1;
  const Vec unit = unit_along(family.of_nodes.empty() ? vec_of(family.of_tets[is_common ? 0 : input])
                                                      : interpolate(family.of_nodes, tet, point));
  if (is_finite(array_of(unit))) return unit;
  setting_.refuse("a fibre direction is zero or not finite{}",
                  is_common ? "" : fmt::format(" in tetrahedron {}", input));
}

// A fibre has no sign, so each node's is first turned towards their principal direction. A node with none, as at a
// ventricle's apex, counts for nothing. Unless all nodes have one, the corners alone decide.
Vec FibreField::interpolate(std::span<const Vector> of_nodes, int tet, int point) const {
  constexpr int squarings = 5;
  const ElementNodes nodes = nodes_of(mesh_, tet);
  std::array<Vec, quadratic_nodes> units{};
  bool is_quadratic = nodes.count > 4;
  for (int i = 0; i < nodes.count; ++i) {
    const bool is_given = nodes[i] < count_of(of_nodes) && of_nodes[nodes[i]] != Vector{};
    if (is_given) units[i] = unit_along(vec_of(of_nodes[nodes[i]]));
    is_quadratic &= is_given;
  }
  const Barycentric at = quadrature_point(point, points_per_tet(mesh_));
  const PerNode weights = is_quadratic ? quadratic_shapes(at) : PerNode{at[0], at[1], at[2], at[3]};
  Mat3<double> spread{};
  for (int i = 0; i < nodes.count; ++i) spread = add_outer(spread, std::max(weights[i], 0.0) * units[i], units[i]);
  for (int i = 0; i < squarings; ++i) spread = product_of(spread, spread);
  const Vec principal = longest_row(spread);
  Vec sum{};
  for (int i = 0; i < nodes.count; ++i)
    sum = sum + (dot(units[i], principal) < 0 ? -weights[i] : weights[i]) * units[i];
  return sum;
}

}  // namespace tetfem::detail
