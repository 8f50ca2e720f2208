#pragma once

#include <string>

#include "tetfem/simulation.hpp"

namespace tetfem::cli {

/// What a run came to.
struct Outcome {
  Options options;
  std::string device_name;
  double setup_seconds = 0;
  double solve_seconds = 0;
  StepReport report{};
  std::int64_t first_step = 0;    // above 0 in a resumed run
  double shortest_time_step = 0;  // s
  double max_displacement = 0;    // m
  Measurements measurements{};
};

}  // namespace tetfem::cli
