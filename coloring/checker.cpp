#include "coloring/coloring.hpp"

namespace tetfem::detail {

std::optional<std::pair<int, int>> find_conflict(const ConflictGraph& graph, const Coloring& coloring) {
  const std::vector<std::int32_t>& color_of = coloring.color_of;
  for (int vertex = 0; vertex < graph.links.rows; ++vertex) {
    if (vertex >= count_of(color_of) || color_of[vertex] < 0 || color_of[vertex] >= coloring.color_count) {
      return std::pair{vertex, vertex};
    }
  }
  std::optional<std::pair<int, int>> conflict;
  for (int vertex = 0; vertex < graph.links.rows && !conflict; ++vertex) {
    graph.for_each_neighbour(vertex, [&](int other) {
      if (color_of[other] == color_of[vertex]) conflict = {vertex, other};
    });
  }
  return conflict;
}

}  // namespace tetfem::detail
