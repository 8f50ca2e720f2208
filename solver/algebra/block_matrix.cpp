#include "solver/algebra/block_matrix.hpp"

#include <random>
#include <utility>

#include "mesh/parallel.hpp"

namespace tetfem::detail {

Block3 regularised_inverse(const Block3& block) {
  if (!(trace(block) > 0)) return {};
  const Block3 m = (1 / trace(block)) * block + identity_times(1e-6);
  return (1 / (trace(block) * determinant(m))) * Block3{cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)};
}

BlockMatrix zeros_in(Csr pattern, int columns) {
  UnsetVector<Block3> blocks(pattern.items.size());
  parallel_for(count_of(blocks), light_work, [&](int i) { blocks[i] = {}; });
  return {std::move(pattern), std::move(blocks), columns};
}

BlockMatrix transpose_of(const BlockMatrix& matrix) {
  BlockMatrix turned{transpose(matrix.pattern, matrix.columns), UnsetVector<Block3>(matrix.blocks.size()),
                     matrix.rows()};
  parallel_for(turned.rows(), light_work / 64, [&](int column) {
    for (int i = turned.pattern.offsets[column]; i < turned.pattern.offsets[column + 1]; ++i)
      turned.blocks[i] = transposed(matrix.blocks[matrix.place_of(turned.pattern.items[i], column)]);
  });
  return turned;
}

BlockMatrix product_of(const BlockMatrix& a, const BlockMatrix& b) {
  std::vector<std::vector<std::int32_t>> places(TeamSize::current(), std::vector<std::int32_t>(b.columns, -1));
  // Calls `visit(column, block of a, block of b, the thread's places)` for each term of a row.
  const auto for_each_term = [&](int row, auto visit) {
    std::vector<std::int32_t>& own = places[place_in_team()];
    for (int i = a.pattern.offsets[row]; i < a.pattern.offsets[row + 1]; ++i) {
      const int middle = a.pattern.items[i];
      for (int j = b.pattern.offsets[middle]; j < b.pattern.offsets[middle + 1]; ++j)
        visit(b.pattern.items[j], i, j, own);
    }
  };
  std::vector<std::vector<std::int32_t>> rows(a.rows());
  parallel_for(a.rows(), 64, [&](int row) {
    for_each_term(row, [&](int column, int /*i*/, int /*j*/, std::vector<std::int32_t>& seen_by) {
      if (std::exchange(seen_by[column], row) != row) rows[row].push_back(column);
    });
    std::ranges::sort(rows[row]);
  });
  Csr pattern;
  for (const std::vector<std::int32_t>& columns : rows) {
    pattern.items.insert(pattern.items.end(), columns.begin(), columns.end());
    pattern.close_row();
  }
  BlockMatrix product = zeros_in(std::move(pattern), b.columns);
  parallel_for(a.rows(), 64, [&](int row) {
    for (int i = 0; i < count_of(rows[row]); ++i)
      places[place_in_team()][rows[row][i]] = product.pattern.offsets[row] + i;
    for_each_term(row, [&](int column, int i, int j, const std::vector<std::int32_t>& place) {
      Block3& sum = product.blocks[place[column]];
      sum = sum + product_of(a.blocks[i], b.blocks[j]);
    });
  });
  return product;
}

double jacobi_radius(const BlockMatrix& matrix, std::span<const Block3> inverse_diagonal) {
  std::minstd_rand random;  // NOLINT(*-msc32-c,*-msc51-cpp,*-random-generator-seed): every run must be the same
  const auto number = [&] { return static_cast<double>(random()) / std::minstd_rand::max() - 0.5; };
  std::vector<Vec> x(matrix.rows());
  for (Vec& value : x) value = {number(), number(), number()};
  std::vector<Vec> ax(x.size());
  double radius = 1;
  for (int round = 0; round < 10; ++round) {
    parallel_for(matrix.rows(), light_work / 32, [&](int row) {
      Vec sum{};
      for (int i = matrix.pattern.offsets[row]; i < matrix.pattern.offsets[row + 1]; ++i)
        sum = add_product(sum, matrix.blocks[i], x[matrix.pattern.items[i]]);
      ax[row] = sum;
    });
    double energy = 0;
    double next = 0;
    for (std::size_t row = 0; row < x.size(); ++row) {
      energy += dot(x[row], ax[row]);
      x[row] = inverse_diagonal[row] * ax[row];
      next += dot(x[row], ax[row]);
    }
    if (energy > 0) radius = next / energy;
  }
  return 1.2 * radius;
}

}  // namespace tetfem::detail
