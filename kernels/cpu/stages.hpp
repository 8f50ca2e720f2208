#pragma once

// Stages on the CPU. Every thread of a team makes these calls, apart from `sum_of_row`.

#include <omp.h>

#include <numeric>

#include "kernels/halo.hpp"
#include "kernels/terms/phase.hpp"

namespace tetfem::detail {

// By value, or each store would make the compiler load the stage's pointers again.
[[gnu::flatten]] void start_on_team(const auto stage) {
  const int size = stage.size();
#pragma omp for schedule(static, 64) nowait
  for (int index = 0; index < size; ++index) stage(index);
}

void run_on_team(const auto& stage) {
  start_on_team(stage);
#pragma omp barrier
}

template <class T>
[[nodiscard]] double sum_of_row(const Rows<T>& rows, int row) {
  return std::accumulate(rows.values + rows.starts[row], rows.values + rows.starts[row + 1], 0.0);
}

/// See `run_stages`.
struct StagesOnTeam {
  Communicator* communicator;  // null for a whole mesh

  void phase(const auto& stages) const {
    stages.for_each([](const auto& stage) {
      if (stage.size() > 0) start_on_team(stage);
    });
#pragma omp barrier
  }

  void reduce(const Rows<double>& rows, double* sums) const {
#pragma omp for schedule(static)
    for (int row = 0; row < rows.count; ++row) sums[row] = sum_of_row(rows, row);
    if (communicator == nullptr) return;
    if (omp_get_thread_num() == 0) communicator->sum({sums, static_cast<std::size_t>(rows.count)});
#pragma omp barrier
  }
};

}  // namespace tetfem::detail
