#pragma once

#include <string>
#include <vector>

#include "tetfem/simulation.hpp"

namespace tetfem::cli {

/// What a run came to.
struct Outcome {
  Options options;
  std::string device_name;
  StepReport report;
  double setup_seconds = 0;
  double solve_seconds = 0;
  // The rest is empty after a divergence.
  std::vector<Vector> displacements{};
  double max_displacement = 0;
  std::vector<Vector> reactions{};
};

}  // namespace tetfem::cli
