#pragma once

#include "solver/contact/tables.hpp"

namespace tetfem::detail {

/// A stiffness matrix as the sum of d d^T, over rows d of a few nodes each. The nodes are the model's, and after those
/// the point masses.
struct Couplings {
  Csr nodes;
  std::vector<Vec> directions;  // per item of that, in the square root of N/m

  void add(int node, const Vec& direction) {
    nodes.items.push_back(node);
    directions.push_back(direction);
  }
};

/// Of the implicit solver's rows, and of the point masses' rigidity.
[[nodiscard]] Couplings couplings_of(const ModelData& model, std::span<const ContactRow> rows,
                                     std::span<const ContactNodeRow> nodes, std::span<const ContactNode> contact_nodes,
                                     std::span<const TieWeights> ties, std::span<const ToolInContact> tools);

}  // namespace tetfem::detail
