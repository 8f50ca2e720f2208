#include "coloring/coloring.hpp"

namespace tetfem::detail {
namespace {

class Greedy {
 public:
  explicit Greedy(const ConflictGraph& graph) : graph_(graph), color_of_(graph.links.rows, uncolored) {}

  void color_first_fit() {
    for (int vertex = 0; vertex < graph_.links.rows; ++vertex) {
      mark_neighbours(vertex);
      int color = 0;
      while (color < count_of(sizes_) && is_taken(color)) ++color;
      if (color == count_of(sizes_)) {
        sizes_.push_back(0);
        marks_.push_back(0);
      }
      color_of_[vertex] = color;
      ++sizes_[color];
    }
  }

  void balance() {
    for (int vertex = 0; vertex < graph_.links.rows; ++vertex) {
      std::int32_t& own = color_of_[vertex];
      if (std::int64_t{sizes_[own]} * count_of(sizes_) <= graph_.links.rows) continue;
      mark_neighbours(vertex);
      --sizes_[own];
      for (int color = 0; color < count_of(sizes_); ++color) {
        if (!is_taken(color) && sizes_[color] < sizes_[own]) own = color;
      }
      ++sizes_[own];
    }
  }

  Coloring result() && { return {std::move(color_of_), count_of(sizes_)}; }

 private:
  static constexpr int uncolored = -1;

  void mark_neighbours(int vertex) {
    ++visit_;
    graph_.for_each_neighbour(vertex, [&](int other) { marks_[color_of_[other] + 1] = visit_; });
  }
  [[nodiscard]] bool is_taken(int color) const { return marks_[color + 1] == visit_; }

  ConflictGraph graph_;
  std::vector<std::int32_t> color_of_;
  std::vector<int> sizes_;
  std::vector<std::int64_t> marks_{0};  // per colour, after one for `uncolored`: the last visit that met it
  std::int64_t visit_ = 0;
};

}  // namespace

Coloring color_on_host(const ConflictGraph& graph) {
  Greedy greedy(graph);
  greedy.color_first_fit();
  greedy.balance();
  return std::move(greedy).result();
}

}  // namespace tetfem::detail
