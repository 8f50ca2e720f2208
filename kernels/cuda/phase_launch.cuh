#pragma once

// Launches stages: anything with a `size()`, that is called for each index below it.

#include <algorithm>

#include "gpu/launch.cuh"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/stage_item.cuh"

namespace tetfem::detail {

inline constexpr int stage_block_size = 128;

/// Each stage has whole blocks, one stage after the other.
template <class Stages>
__global__ void __launch_bounds__(stage_block_size) run_phase(const __grid_constant__ Stages phase) {
  wait_for_previous_kernel();
  int index = blockIdx.x * stage_block_size + threadIdx.x;
  phase.for_each([&](const auto& stage) {
    if (index >= 0 && index < stage.size()) run_item(stage, index);
    index -= (stage.size() + stage_block_size - 1) / stage_block_size * stage_block_size;
  });
}

/// An empty one is left out, unless there are `least_blocks`.
template <class... Stages>
void launch_phase(const Phase<Stages...>& phase, const LaunchContext& context, unsigned least_blocks = 0) {
  const unsigned blocks =
      std::max((blocks_for(static_cast<const Stages&>(phase).size(), stage_block_size) + ...), least_blocks);
  if (blocks == 0) return;
  launch("launching a stage's kernel", {context.stream, blocks, stage_block_size, 0, context.overlap_launches},
         run_phase<Phase<Stages...>>, phase);
}

}  // namespace tetfem::detail
