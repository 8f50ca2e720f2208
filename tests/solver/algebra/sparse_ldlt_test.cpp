#include "solver/algebra/sparse_ldlt.hpp"

#include <random>

#include "kernels/cpu/cpu_executor.hpp"
#include "mesh/parallel.hpp"
#include "mesh/partition.hpp"
#include "solver/implicit/preconditioner.hpp"
#include "tests/support/fixtures.hpp"

namespace tetfem::testing {
namespace {

// A random matrix on a mesh's graph, whose diagonal dominates. Every fourth unknown of a vertex has a negative one.
// Returns the solution for the product of the matrix with `wanted`.
std::vector<double> solve_random_system(int threads, detail::InstructionSet instruction_set,
                                        std::vector<double>& wanted) {
  const detail::TeamSize team(threads);
  const detail::Csr graph = detail::node_graph(box_of(9, 8, 7), /*corners_only=*/true);
  std::vector<std::int32_t> sizes;
  for (int vertex = 0; vertex < graph.rows(); ++vertex) sizes.push_back(3 + vertex % 3);  // NOLINT(*-vector-operation)
  const detail::Csr order = detail::group_by_key(detail::dissection_places(graph), graph.rows());
  detail::SparseLdlt matrix(detail::find_supernodes(graph, sizes, order.items), instruction_set);
  const std::vector<std::int32_t>& first = matrix.shape().first_unknown;
  std::mt19937 random(1);
  std::uniform_real_distribution number(-1.0, 1.0);
  wanted.resize(matrix.unknowns());
  std::ranges::generate(wanted, [&] { return number(random); });
  std::vector<double> right(wanted.size());
  matrix.clear();
  const auto set = [&](int a, int i, int b, int j, double value) {
    matrix.block_at(first[a], first[b]).at(i, j) = value;
    right[first[a] + i] += value * wanted[first[b] + j];
    if (a != b) right[first[b] + j] += value * wanted[first[a] + i];
  };
  int negative = 0;
  for (int a = 0; a < graph.rows(); ++a) {
    for (int i = 0; i < sizes[a]; ++i) {
      set(a, i, a, i, i == 3 ? -80 : 80);
      negative += i == 3 ? 1 : 0;
      for (const int b : graph[a]) {
        for (int j = 0; j < sizes[b] && first[b] < first[a]; ++j) set(a, i, b, j, number(random));
      }
    }
  }
  EXPECT_EQ(matrix.factorise(), negative);
  matrix.solve(right);
  return right;
}

TEST(SparseLdlt, SolvesAnIndefiniteSystemWithTheSameBitsOnAnyThreads) {
  std::vector<double> wanted;
  const std::vector<double> found = solve_random_system(1, detail::best_instruction_set(), wanted);
  double error = 0;
  for (std::size_t i = 0; i < wanted.size(); ++i) error = std::max(error, std::abs(found[i] - wanted[i]));
  EXPECT_LT(error, 1e-13);
  EXPECT_TRUE(solve_random_system(3, detail::best_instruction_set(), wanted) == found);
}

}  // namespace
}  // namespace tetfem::testing
