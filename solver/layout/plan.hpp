#pragma once

#include "kernels/problem.hpp"
#include "mesh/csr.hpp"
#include "mesh/tiles.hpp"
#include "solver/layout/target.hpp"
#include "solver/model/model_data.hpp"

namespace tetfem::detail {

/// The mesh as one strategy and layout want it, in host memory. See `Topology`.
struct Plan {
  std::vector<std::int32_t> original_node;  // [simulated nodes]
  std::vector<Tet> tets;                    // flat; see `Topology::tets`
  Tiling tiling;                            // tiled
  bool resident = false;                    // the tiles fit in the GPU's shared memory all at once
  int helpers = 0;                          // further blocks of resident tiles, for stages and contact
  std::vector<Turn> turns;
  Csr sources;  // gather
  std::vector<std::int32_t> color_starts;
  int outer_colors = 0;
};

[[nodiscard]] Plan make_plan(const ModelData& model, const Target& target);

}  // namespace tetfem::detail
