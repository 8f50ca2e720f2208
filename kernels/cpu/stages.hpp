#pragma once

// Stages on the CPU. Every thread of a team makes these calls, apart from `sum_of_row`.

#include <algorithm>
#include <numeric>

#include "kernels/halo.hpp"
#include "kernels/terms/phase.hpp"
#include "mesh/team.hpp"

namespace tetfem::detail {

// By value, or each store would make the compiler load the stage's pointers again.
[[gnu::flatten]] void start_on_team(const auto stage) {
  const int size = stage.size();
  constexpr int turn = 64;
  const int stride = turn * team_size();
  for (int first = turn * place_in_team(); first < size; first += stride) {
    for (int index = first, end = std::min(first + turn, size); index < end; ++index) stage(index);
  }
}

void run_on_team(const auto& stage) {
  start_on_team(stage);
  team_barrier();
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
    team_barrier();
  }

  void reduce(const Rows<double>& rows, double* sums) const {
    const auto [first, end] = own_share(0, rows.count);
    for (int row = first; row < end; ++row) sums[row] = sum_of_row(rows, row);
    team_barrier();
    if (communicator == nullptr) return;
    if (place_in_team() == 0) communicator->sum({sums, static_cast<std::size_t>(rows.count)});
    team_barrier();
  }
};

}  // namespace tetfem::detail
