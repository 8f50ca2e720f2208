// Colouring of a random graph and of each mesh's elements, on the host and on the GPU.

#include <algorithm>
#include <random>

#include "benchmarks/fields.hpp"
#include "benchmarks/harness.hpp"
#include "coloring/coloring.hpp"

#if TETFEM_WITH_CUDA
#include "coloring/gpu_colorer.hpp"
#endif

namespace tetfem::bench {
namespace {

using detail::Coloring;
using detail::ConflictGraph;
using detail::count_of;
using detail::Csr;

// Each vertex draws `edges_each` neighbours, and is drawn about as often, so its valence is about twice that.
Csr random_graph(int vertices, int edges_each) {
  std::mt19937 random(1);
  Csr drawn;
  for (int vertex = 0; vertex < vertices; ++vertex) {
    for (int i = 0; i < edges_each; ++i) drawn.items.push_back(static_cast<int>(random() % vertices));
    drawn.close_row();
  }
  const Csr drawn_by = transpose(drawn, vertices);
  Csr graph;
  for (int vertex = 0; vertex < vertices; ++vertex) {
    std::ranges::copy(drawn[vertex], std::back_inserter(graph.items));
    std::ranges::copy(drawn_by[vertex], std::back_inserter(graph.items));
    graph.close_row();
  }
  return graph;
}

void compare(const Arguments& arguments, Results& results, const std::string& name, const ConflictGraph& graph) {
  const auto measure = [&](const std::string& variant, const std::function<void()>& color, const auto& result) {
    color();
    const Coloring coloring = result();
    require(!find_conflict(graph, coloring), variant + " left a conflict in " + name);
    std::vector<double> samples(arguments.repeats);
    for (double& sample : samples) sample = seconds_of(color);
    const Timing timing = summarize(samples);
    const Csr classes = detail::group_by_key(coloring.color_of, coloring.color_count);
    int fullest = 0;
    for (int row = 0; row < classes.rows(); ++row) fullest = std::max(fullest, count_of(classes[row]));
    results.add({{"graph", name},
                 {"vertices", graph.links.rows},
                 {"variant", variant},
                 {"ms", 1e3 * timing.median},
                 {"spread_pct", 100 * timing.spread},
                 {"colors", coloring.color_count},
                 {"fullest_over_mean", 1.0 * fullest * coloring.color_count / graph.links.rows}});
  };
  Coloring latest;
  measure(
      "host", [&] { latest = color_on_host(graph); }, [&] { return latest; });
#if TETFEM_WITH_CUDA
  if (arguments.options.device == Device::cuda) {
    detail::GpuColorer colorer(graph);
    measure(
        "gpu", [&] { colorer.color(); }, [&] { return colorer.result(); });
    measure(
        "gpu with transfers", [&] { latest = color_on_gpu(graph, 0); }, [&] { return latest; });
  }
#endif
}

void measure(const Arguments& arguments, Results& results) {
  compare(arguments, results, "random100", ConflictGraph::of_neighbours(random_graph(50'000, 50)));
  compare(arguments, results, "random200", ConflictGraph::of_neighbours(random_graph(50'000, 100)));
  for_each_mesh(arguments, [&](const std::string& name, const TetMesh& mesh) {
    const Csr tet_nodes = detail::rows_of(mesh.tets);
    const Csr node_tets = transpose(tet_nodes, count_of(mesh.nodes));
    compare(arguments, results, name, ConflictGraph::of_sharing(tet_nodes, node_tets));
  });
}

}  // namespace
}  // namespace tetfem::bench

int main(int argc, char** argv) {
  return tetfem::bench::run(argc, argv, "Times graph colouring.", {26, 56}, tetfem::bench::measure);
}
