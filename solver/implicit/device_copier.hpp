#pragma once

#include <numeric>

#include "kernels/executor.hpp"
#include "mesh/parallel.hpp"
#include "solver/algebra/block_matrix.hpp"

namespace tetfem::detail {

/// Brings multigrid's matrices to the device, in float. Their patterns never change, so each array is allocated once.
class DeviceCopier {
 public:
  explicit DeviceCopier(Executor<double>& executor) : executor_(executor) {}

  template <class T, class Allocator>
  void copy(const std::vector<T, Allocator>& values, const T*& to) const {
    if (to == nullptr) to = reinterpret_cast<const T*>(executor_.allocate(std::span(values).size_bytes()));
    executor_.copy(const_cast<T*>(to), values.data(), std::span(values).size_bytes());
  }
  void copy(std::span<const Block3> blocks, const Mat3<float>*& to) const {
    UnsetVector<Mat3<float>> narrow(blocks.size());
    parallel_for(count_of(blocks), light_work, [&](int i) { narrow[i] = in_float(blocks[i]); });
    copy(narrow, to);
  }
  /// It keeps the blocks on and above the diagonal.
  void copy_symmetric(const BlockMatrix& matrix, BlockRows& to) const {
    const Csr& pattern = matrix.pattern;
    std::vector<std::int32_t> ends(matrix.rows());  // of the rows among the blocks that are kept
    for (int row = 0, end = 0; row < matrix.rows(); ++row)
      ends[row] = end += pattern.offsets[row + 1] - static_cast<int>(matrix.place_of(row, row));
    const auto kept_place = [&](int row, std::size_t i) {
      return ends[row] + static_cast<int>(i) - pattern.offsets[row + 1];
    };
    UnsetVector<Mat3<float>> blocks(ends.back());
    UnsetVector<std::int32_t> places(pattern.items.size());
    parallel_for(matrix.rows(), light_work / 64, [&](int row) {
      for (int i = pattern.offsets[row]; i < pattern.offsets[row + 1]; ++i) {
        const int column = pattern.items[i];
        places[i] = column < row ? ~kept_place(column, matrix.place_of(column, row)) : kept_place(row, i);
        if (column >= row) blocks[places[i]] = in_float(matrix.blocks[i]);
      }
    });
    copy(blocks, to.blocks);
    copy_pattern(pattern, places, to);
  }
  /// The transposed matrix shares its blocks.
  void copy_both_ways(const BlockMatrix& matrix, BlockRows& to, BlockRows& transposed_to) const {
    copy(matrix.blocks, to.blocks);
    transposed_to.blocks = to.blocks;
    UnsetVector<std::int32_t> places(matrix.blocks.size());
    std::iota(places.begin(), places.end(), 0);
    copy_pattern(matrix.pattern, places, to);
    std::ranges::transform(group_by_key(matrix.pattern.items, matrix.columns).items, places.begin(), std::bit_not());
    copy_pattern(transpose(matrix.pattern, matrix.columns), places, transposed_to);
  }

 private:
  static Mat3<float> in_float(const Block3& block) {
    return {narrowed<float>(block.x), narrowed<float>(block.y), narrowed<float>(block.z)};
  }
  void copy_pattern(const Csr& pattern, const UnsetVector<std::int32_t>& places, BlockRows& to) const {
    if (to.starts != nullptr) return;
    to.count = pattern.rows();
    to.mean_length = count_of(places) / pattern.rows();
    copy(pattern.offsets, to.starts);
    copy(pattern.items, to.columns);
    copy(places, to.places);
  }

  Executor<double>& executor_;
};

}  // namespace tetfem::detail
