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

}  // namespace tetfem::detail
