#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "coloring/conflict_graph.hpp"

namespace tetfem::detail {

struct Coloring {
  std::vector<std::int32_t> color_of;  // [vertices], in [0, color_count)
  int color_count = 0;
};

/// Greedy colouring in vertex order, then evened out: vertices move from large classes to small ones, with no new
/// colour.
[[nodiscard]] Coloring color_on_host(const ConflictGraph& graph);

/// Parallel greedy colouring on a GPU, of a graph in host memory. The same graph always gets the same colours.
/// Throws `SystemError` in a build without CUDA.
[[nodiscard]] Coloring color_on_gpu(const ConflictGraph& graph, int gpu);

/// Two neighbours of one colour, or twice a vertex that has no valid colour. Empty if the colouring is proper.
[[nodiscard]] std::optional<std::pair<int, int>> find_conflict(const ConflictGraph& graph, const Coloring& coloring);

}  // namespace tetfem::detail
