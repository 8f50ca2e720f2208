#pragma once

#include <vector>

#include "mesh/csr.hpp"

namespace tetfem::detail {

struct WeightedGraph {
  Csr neighbours;                            // symmetric, with no loops
  std::vector<std::int32_t> edge_weights;    // beside `neighbours.items`
  std::vector<std::int32_t> vertex_weights;  // [vertices]
};

/// The part of each vertex, from METIS: balanced weights and a light cut. A part may come back empty.
[[nodiscard]] std::vector<std::int32_t> partition(WeightedGraph graph, int parts);

/// Each vertex's place in an order of nested dissection, from METIS. The graph is symmetric, with no loops.
[[nodiscard]] std::vector<std::int32_t> dissection_places(Csr graph);

}  // namespace tetfem::detail
