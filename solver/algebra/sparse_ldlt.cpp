#include "solver/algebra/sparse_ldlt.hpp"

#include <cmath>
#include <utility>

#include "mesh/parallel.hpp"

namespace tetfem::detail {
namespace {

// A supernode's rows are shared out to threads in runs this long.
constexpr int rows_per_task = 288;
constexpr int widest = Supernodes::most_width;

int padded(int columns) {
  return (columns + DenseKernels::multiple - 1) / DenseKernels::multiple * DenseKernels::multiple;
}

struct RowTask {
  int supernode, first, end;
};

}  // namespace

struct SparseLdlt::Workspace {
  std::vector<double> right = std::vector<double>(std::size_t{widest} * widest);
  std::vector<double> product = std::vector<double>(std::size_t{widest} * rows_per_task);
};

SparseLdlt::SparseLdlt(Supernodes shape, InstructionSet instruction_set)
    : shape_(std::move(shape)), dense_(kernels_for<double>(instruction_set).dense), pivots_(unknowns()) {}

void SparseLdlt::clear() { entries_.assign(shape_.entries, 0); }

const double* SparseLdlt::row_of(int supernode, int row) const {
  const Supernode& own = shape_.list[supernode];
  return entries_.data() + own.first_entry + std::ptrdiff_t{row} * own.width;
}

double* SparseLdlt::row_of(int supernode, int row) {
  const Supernode& own = shape_.list[supernode];
  return entries_.data() + own.first_entry + std::ptrdiff_t{row} * own.width;
}

SparseLdlt::Block SparseLdlt::block_at(int row, int column) {
  const int supernode = shape_.of_unknown[column];
  const std::span rows = shape_.rows[supernode];
  const auto place = static_cast<int>(std::ranges::lower_bound(rows, row) - rows.begin());
  return {row_of(supernode, place) + (column - shape_.list[supernode].first_column), shape_.list[supernode].width};
}

// Left-looking: a supernode takes what the earlier ones leave for it, so no two threads write to one place.
void SparseLdlt::update_rows(int target, int first, int end, Workspace& room) {
  const std::span own_rows = shape_.rows[target];
  const int first_column = shape_.list[target].first_column;
  for (const auto [source, first_row, end_row] : shape_.updates[target]) {
    const std::span rows = shape_.rows[source];
    const auto begin = std::lower_bound(rows.begin() + first_row, rows.end(), own_rows[first]);
    const auto count = static_cast<int>(std::upper_bound(begin, rows.end(), own_rows[end - 1]) - begin);
    if (count == 0) continue;
    const int depth = shape_.list[source].width;
    const int columns = end_row - first_row;
    const int stride = padded(columns);
    const double* const pivots = &pivots_[shape_.list[source].first_column];
    for (int j = 0; j < stride; ++j) {
      const double* const row = row_of(source, first_row + std::min(j, columns - 1));
      for (int k = 0; k < depth; ++k) room.right[k * stride + j] = pivots[k] * row[k];
    }
    dense_.multiply(row_of(source, static_cast<int>(begin - rows.begin())), count, depth, room.right.data(), stride,
                    room.product.data());
    const std::int32_t* const places = &rows[first_row];
    for (int i = 0, place = first; i < count; ++i) {
      while (own_rows[place] != begin[i]) ++place;
      double* const row = row_of(target, place);
      const double* const product = room.product.data() + std::ptrdiff_t{i} * stride;
      for (int j = 0; j < columns; ++j) row[places[j] - first_column] -= product[j];
    }
  }
}

// Eliminates column by column, and does the same to the identity, whose place the lower triangle then takes.
void SparseLdlt::factorise_diagonal(int supernode) {
  const int width = shape_.list[supernode].width;
  std::array<double, widest> column{};
  for (int k = 0; k < width; ++k) {
    double* const pivot_row = row_of(supernode, k);
    const double pivot = pivots_[shape_.list[supernode].first_column + k] = pivot_row[k];
    pivot_row[k] = 1;
    std::fill(pivot_row + k + 1, pivot_row + width, 0);
    std::copy_n(pivot_row, k + 1, column.begin());
    for (int i = k + 1; i < width; ++i) column[i] = std::exchange(row_of(supernode, i)[k], 0);
    for (std::int32_t i = k + 1; i < width; ++i) {
      const double factor = column[i] / pivot;
      const std::int32_t only = 0;
      dense_.subtract_rows(column.data(), 1, i + 1, &factor, &only, row_of(supernode, i));
    }
  }
}

void SparseLdlt::scale_rows(int supernode, int first, int end, Workspace& room) {
  const auto [first_column, width, first_entry] = shape_.list[supernode];
  first = std::max(first, width);
  if (first >= end) return;
  const int stride = padded(width);
  for (int j = 0; j < stride; ++j) {
    const int column = std::min(j, width - 1);
    const double factor = 1 / pivots_[first_column + column];
    for (int k = 0; k < width; ++k) room.right[k * stride + j] = factor * row_of(supernode, column)[k];
  }
  dense_.multiply(row_of(supernode, first), end - first, width, room.right.data(), stride, room.product.data());
  for (int row = first; row < end; ++row)
    std::copy_n(room.product.data() + std::ptrdiff_t{row - first} * stride, width, row_of(supernode, row));
}

int SparseLdlt::factorise() {
  std::vector<Workspace> rooms(TeamSize::current());
  std::vector<RowTask> tasks;
  for (int level = 0; level < shape_.levels.rows(); ++level) {
    tasks.clear();
    for (const int supernode : shape_.levels[level]) {
      const int height = count_of(shape_.rows[supernode]);
      for (int row = 0; row < height; row += rows_per_task)
        tasks.push_back({supernode, row, std::min(row + rows_per_task, height)});
    }
    parallel_for(count_of(tasks), 1, [&](int task) {
      const auto [supernode, first, end] = tasks[task];
      update_rows(supernode, first, end, rooms[place_in_team()]);
      if (first == 0) factorise_diagonal(supernode);
    });
    parallel_for(count_of(tasks), 1, [&](int task) {
      scale_rows(tasks[task].supernode, tasks[task].first, tasks[task].end, rooms[place_in_team()]);
    });
  }
  if (!std::ranges::all_of(pivots_, [](double pivot) { return std::isnormal(pivot); })) return -1;
  return static_cast<int>(std::ranges::count_if(pivots_, [](double pivot) { return pivot < 0; }));
}

void SparseLdlt::solve(std::span<double> values) const {
  const int count = count_of(shape_.list);
  std::array<double, widest> own{};
  for (int supernode = 0; supernode < count; ++supernode) {
    const std::span rows = shape_.rows[supernode];
    const int width = shape_.list[supernode].width;
    double* const mine = &values[rows[0]];
    for (int k = 0; k < width; ++k) own[k] = -std::exchange(mine[k], 0);
    dense_.subtract_products(row_of(supernode, 0), width, width, own.data(), rows.data(), values.data());
    dense_.subtract_products(row_of(supernode, width), count_of(rows) - width, width, mine, rows.data() + width,
                             values.data());
  }
  for (int supernode = count - 1; supernode >= 0; --supernode) {
    const std::span rows = shape_.rows[supernode];
    const int width = shape_.list[supernode].width;
    double* const mine = &values[rows[0]];
    for (int k = 0; k < width; ++k) mine[k] /= pivots_[rows[k]];
    dense_.subtract_rows(row_of(supernode, width), count_of(rows) - width, width, values.data(), rows.data() + width,
                         mine);
    own.fill(0);
    dense_.subtract_rows(row_of(supernode, 0), width, width, values.data(), rows.data(), own.data());
    for (int k = 0; k < width; ++k) mine[k] = -own[k];
  }
}

}  // namespace tetfem::detail
