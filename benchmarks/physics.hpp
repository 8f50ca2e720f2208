#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tetfem/setup.hpp"

namespace tetfem::bench {

/// A row of the table of materials: what it changes in the set-up.
struct Physics {
  std::string name;
  std::function<void(const TetMesh&, Setup&)> apply;
};

/// Every material, then the other features that cost time in a step.
[[nodiscard]] std::vector<Physics> all_physics();

}  // namespace tetfem::bench
