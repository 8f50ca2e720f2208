#pragma once

#include <vector>

#include "kernels/problem.hpp"
#include "tetfem/model.hpp"

namespace tetfem::detail {

/// What a `Model` holds. Nodes keep the caller's numbers.
struct ModelData {
  TetMesh mesh;  // repaired
  Setup setup;
  MeshReport report;
  NeoHookean<double> material;
  std::vector<double> node_volumes;  // a quarter of each element at the node; 0 if unused
  std::vector<Holders> holders;      // per node

  [[nodiscard]] double mass(int node) const { return setup.material.density * node_volumes[node]; }

  /// What the support that holds this component prescribes in full, if one does.
  [[nodiscard]] std::optional<double> prescribed(int node, int axis) const {
    const int holder = holders[node].of_axis[axis];
    return holder == 0 ? std::nullopt : setup.supports[holder - 1].displacement[axis];
  }
};

}  // namespace tetfem::detail
