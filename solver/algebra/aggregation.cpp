#include "solver/algebra/aggregation.hpp"

#include <map>

#include "mesh/parallel.hpp"

namespace tetfem::detail {
namespace {

constexpr float greatest_contrast = 20;

// A link is strong if it is about as stiff as the stiffest at either end.
Csr strong_links(const LinkedVertices& vertices) {
  const Csr& graph = vertices.neighbours;
  std::vector<float> stiffest(graph.rows());
  for (int vertex = 0; vertex < graph.rows(); ++vertex) {
    for (int i = graph.offsets[vertex]; i < graph.offsets[vertex + 1]; ++i)
      stiffest[vertex] = std::max(stiffest[vertex], vertices.moduli[i]);
  }
  Csr strong;
  for (int vertex = 0; vertex < graph.rows(); ++vertex) {
    for (int i = graph.offsets[vertex]; i < graph.offsets[vertex + 1]; ++i) {
      const int other = graph.items[i];
      if (other != vertex && greatest_contrast * vertices.moduli[i] >= std::max(stiffest[vertex], stiffest[other]))
        strong.items.push_back(other);
    }
    strong.close_row();
  }
  return strong;
}

LinkedVertices links_between(const LinkedVertices& vertices, std::span<const std::int32_t> aggregate_of,
                             int aggregates) {
  const Csr members = group_by_key(aggregate_of, aggregates);
  LinkedVertices links;
  for (int own = 0; own < aggregates; ++own) {
    std::map<int, float> moduli;
    for (const int vertex : members[own]) {
      for (int i = vertices.neighbours.offsets[vertex]; i < vertices.neighbours.offsets[vertex + 1]; ++i) {
        float& modulus = moduli[aggregate_of[vertices.neighbours.items[i]]];
        modulus = std::max(modulus, vertices.moduli[i]);
      }
    }
    for (const auto& [other, modulus] : moduli) {
      links.neighbours.items.push_back(other);
      links.moduli.push_back(modulus);
    }
    links.neighbours.close_row();
  }
  return links;
}

}  // namespace

Aggregates aggregate(const LinkedVertices& vertices) {
  const Csr strong = strong_links(vertices);
  std::vector<std::int32_t> roots(strong.rows(), -1);
  int count = 0;
  for (int vertex = 0; vertex < strong.rows(); ++vertex) {
    if (roots[vertex] >= 0 || std::ranges::any_of(strong[vertex], [&](int other) { return roots[other] >= 0; }))
      continue;
    for (const int other : strong[vertex]) roots[other] = count;
    roots[vertex] = count++;
  }
  // Each of the others joins the aggregate that has most of its neighbours.
  std::vector<std::int32_t> aggregate_of = roots;
  for (int vertex = 0; vertex < strong.rows(); ++vertex) {
    if (roots[vertex] >= 0) continue;
    const auto neighbours_in = [&](int other) {
      return roots[other] < 0 ? 0 : std::ranges::count(strong[vertex], roots[other], [&](int it) { return roots[it]; });
    };
    aggregate_of[vertex] = roots[std::ranges::max(strong[vertex], {}, neighbours_in)];
  }
  LinkedVertices links = links_between(vertices, aggregate_of, count);
  return {std::move(aggregate_of), std::move(links)};
}

BlockMatrix rigid_prolongation(std::span<const std::int32_t> aggregate_of, int aggregates,
                               std::span<const Block3> projections, std::vector<Vec>& positions) {
  std::vector<Vec> centres(aggregates);
  std::vector<int> sizes(aggregates);
  for (int vertex = 0; vertex < count_of(aggregate_of); ++vertex) {
    Vec& centre = centres[aggregate_of[vertex]];
    centre = centre + (1.0 / ++sizes[aggregate_of[vertex]]) * (positions[vertex] - centre);
  }
  BlockMatrix prolongation{{}, {}, 2 * aggregates};
  const auto add = [&](int column, const Block3& block) {
    prolongation.pattern.items.push_back(column);
    prolongation.blocks.push_back(block);
  };
  for (int vertex = 0; vertex < count_of(aggregate_of); ++vertex) {
    const int own = aggregate_of[vertex];
    const Vec arm = positions[vertex] - centres[own];
    const Block3 free = projections.empty() ? identity_times(1) : projections[vertex];
    add(2 * own, free);
    add(2 * own + 1, product_of(free, Block3{{0, arm.z, -arm.y}, {-arm.z, 0, arm.x}, {arm.y, -arm.x, 0}}));
    prolongation.pattern.close_row();
    if (!projections.empty()) continue;
    add(2 * own + 1, identity_times(1));
    prolongation.pattern.close_row();
  }
  positions = std::move(centres);
  return prolongation;
}

BlockMatrix smoothed(const BlockMatrix& prolongation, const BlockMatrix& matrix,
                     std::span<const Block3> inverse_diagonal, double weight) {
  BlockMatrix result = product_of(matrix, prolongation);
  parallel_for(result.rows(), light_work / 32, [&](int row) {
    const Block3 sweep = -weight * inverse_diagonal[row];
    for (int i = result.pattern.offsets[row]; i < result.pattern.offsets[row + 1]; ++i)
      result.blocks[i] = product_of(sweep, result.blocks[i]);
    for (int i = prolongation.pattern.offsets[row]; i < prolongation.pattern.offsets[row + 1]; ++i) {
      Block3& block = result.blocks[result.place_of(row, prolongation.pattern.items[i])];
      block = block + prolongation.blocks[i];
    }
  });
  return result;
}

}  // namespace tetfem::detail
