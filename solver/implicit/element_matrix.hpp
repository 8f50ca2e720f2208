#pragma once

#include "solver/implicit/preconditioner.hpp"
#include "solver/stresses/deformed_mesh.hpp"

namespace tetfem::detail {

/// An element's stiffness at fixed nodal pressures, and how those couple to it.
struct ElementMatrix {
  std::array<std::array<Block3, quadratic_nodes>, quadratic_nodes> stiffness;  // [i][j] for j <= i, N/m
  std::array<std::array<Vec, 4>, quadratic_nodes> coupling;  // [node][corner]: the force for a unit pressure, m^2
};

enum class Tangent {
  exact,
  definite,  // that of an unstressed isotropic solid in the element's present shape
};

void find_element_matrix(const ModelData& model, const DeformedMesh& deformed, int tet, Tangent tangent,
                         const Linearisation& state, ElementMatrix& out);

/// The shear and bulk moduli of an element, with the first grown as its stiffness has. Pa.
[[nodiscard]] ElasticModuli present_moduli(const DeformedMesh& deformed, const ElementPlace& place,
                                           const Deformation<double>& d);

/// Between two nodes of an isotropic solid, from their shape functions' gradients.
[[nodiscard]] inline Block3 isotropic_block(const ElasticModuli& moduli, const Vec& row, const Vec& column) {
  return add_outer(add_outer(identity_times(moduli.shear * dot(row, column)), moduli.shear * column, row),
                   (moduli.bulk - 2.0 / 3 * moduli.shear) * row, column);
}

using Gradients = std::array<Vec, quadratic_nodes>;

/// Of the shape functions at a quadrature point, by the rest position.
[[nodiscard]] Gradients gradients_at(const RestShape<double>& shape, int point, int points);

}  // namespace tetfem::detail
