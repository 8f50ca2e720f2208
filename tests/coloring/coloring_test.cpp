#include "coloring/coloring.hpp"

#include <random>
#include <set>

#include "tests/support/fixtures.hpp"

namespace tetfem::testing {
namespace {

using detail::Coloring;
using detail::ConflictGraph;
using detail::Csr;

template <class IsEdge>
Csr graph_of(int vertices, IsEdge is_edge) {
  std::vector<std::vector<int>> lists(vertices);
  for (int a = 0; a < vertices; ++a) {
    for (int b = 0; b < a; ++b) {
      if (!is_edge(a, b)) continue;
      lists[a].push_back(b);
      lists[b].push_back(a);
    }
  }
  Csr graph;
  for (const auto& list : lists) {
    graph.items.insert(graph.items.end(), list.begin(), list.end());
    graph.close_row();
  }
  return graph;
}

Csr random_graph(int vertices, double density) {
  std::mt19937 random(vertices);
  return graph_of(vertices, [&](int, int) { return std::bernoulli_distribution(density)(random); });
}

class Colorings : public OnEachDevice {
 protected:
  static Coloring color(const ConflictGraph& graph) {
    if (GetParam() == Device::cuda) return detail::color_on_gpu(graph, 0);
    return detail::color_on_host(graph);
  }

  // Checked here directly, and by the library's checker.
  static Coloring proper_coloring(const Csr& graph) {
    Coloring coloring = color(ConflictGraph::of_neighbours(graph));
    EXPECT_FALSE(find_conflict(ConflictGraph::of_neighbours(graph), coloring));
    for (int vertex = 0; vertex < graph.rows(); ++vertex) {
      for (const int other : graph[vertex]) EXPECT_NE(coloring.color_of.at(vertex), coloring.color_of.at(other));
    }
    EXPECT_EQ(std::set(coloring.color_of.begin(), coloring.color_of.end()).size(), coloring.color_count);
    return coloring;
  }
};

TEST_P(Colorings, OfRandomGraphsAreProperAndRepeat) {
  for (const int vertices : {1, 2, 33, 257, 2000}) {
    for (const double density : {0.0, 0.01, 0.2}) {
      const Csr graph = random_graph(vertices, density);
      const Coloring coloring = proper_coloring(graph);
      EXPECT_LE(coloring.color_count, 5 + density * vertices / 2);
      EXPECT_EQ(color(ConflictGraph::of_neighbours(graph)).color_of, coloring.color_of);
    }
  }
  EXPECT_EQ(proper_coloring({}).color_count, 0);
}

TEST_P(Colorings, HaveNoCapOnColoursOrValence) {
  EXPECT_EQ(proper_coloring(graph_of(700, [](int, int) { return true; })).color_count, 700);
  EXPECT_LE(proper_coloring(graph_of(5000, [](int, int b) { return b == 0; })).color_count, 3);
}

TEST_P(Colorings, KeepElementsOfOneNodeApart) {
  const TetMesh mesh = shuffled_mesh(3000);
  const Csr tet_nodes = detail::rows_of(mesh.tets);
  const Csr node_tets = transpose(tet_nodes, detail::count_of(mesh.nodes));
  const Coloring coloring = color(ConflictGraph::of_sharing(tet_nodes, node_tets));
  std::set<std::pair<int, int>> seen;
  for (int tet = 0; tet < tet_nodes.rows(); ++tet) {
    for (const int node : tet_nodes[tet]) EXPECT_TRUE(seen.insert({node, coloring.color_of[tet]}).second);
  }
  EXPECT_LE(coloring.color_count, 40);  // 24 meet at a node
}

RUN_ON_EACH_DEVICE(Colorings);

TEST(HostColoring, IsBalanced) {
  const Csr graph = random_graph(3000, 0.01);
  const Coloring coloring = color_on_host(ConflictGraph::of_neighbours(graph));
  const Csr classes = detail::group_by_key(coloring.color_of, coloring.color_count);
  const double even = 3000.0 / coloring.color_count;
  for (int color = 0; color < classes.rows(); ++color) EXPECT_NEAR(detail::count_of(classes[color]), even, 0.1 * even);
}

TEST(ColoringChecker, FindsEachKindOfFault) {
  const Csr path = graph_of(3, [](int a, int b) { return a == b + 1; });
  const ConflictGraph graph = ConflictGraph::of_neighbours(path);
  EXPECT_EQ(find_conflict(graph, {{0, 1, 0}, 2}), std::nullopt);
  EXPECT_EQ(find_conflict(graph, {{0, 1, 1}, 2}), std::pair(1, 2));
  EXPECT_EQ(find_conflict(graph, {{0, -1, 0}, 2}), std::pair(1, 1));
  EXPECT_EQ(find_conflict(graph, {{0, 1, 2}, 2}), std::pair(2, 2));
  EXPECT_EQ(find_conflict(graph, {{0, 1}, 2}), std::pair(2, 2));
}

}  // namespace
}  // namespace tetfem::testing
