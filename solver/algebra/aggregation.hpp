#pragma once

// Smoothed aggregation for a solid. A coarse level has two triples for each aggregate: its shift and its turn.

#include "solver/algebra/block_matrix.hpp"

namespace tetfem::detail {

/// The vertices of one level, and the stiffest material that joins each pair of neighbours.
struct LinkedVertices {
  Csr neighbours;
  std::vector<float> moduli;  // beside `neighbours.items`
};

struct Aggregates {
  std::vector<std::int32_t> of_vertex;
  LinkedVertices links;  // between the aggregates
};

/// Each is a vertex with its neighbours, or a little more. None joins a stiff part to a far softer one.
[[nodiscard]] Aggregates aggregate(const LinkedVertices& vertices);

/// From the aggregates' rigid motions to their vertices'. Those have one triple each, and their `projections`, or else
/// two. `positions` become the aggregates' centres.
[[nodiscard]] BlockMatrix rigid_prolongation(std::span<const std::int32_t> aggregate_of, int aggregates,
                                             std::span<const Block3> projections, std::vector<Vec>& positions);

/// After one sweep of Jacobi, with this `weight`.
[[nodiscard]] BlockMatrix smoothed(const BlockMatrix& prolongation, const BlockMatrix& matrix,
                                   std::span<const Block3> inverse_diagonal, double weight);

}  // namespace tetfem::detail
