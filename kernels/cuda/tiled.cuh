#pragma once

// The tiled layout on the GPU, for meshes of any size: one block takes one tile through one pass. It finishes the
// tile's interior nodes itself, and deposits one partial sum for each border node.

#include "kernels/cuda/mailbox.cuh"
#include "kernels/cuda/tile_block.cuh"

namespace tetfem::detail {

template <class Pass>
inline constexpr int tile_threads = Pass::quadratic ? quadratic_tile_threads<typename Pass::Real, Pass::unrolled>
                                                    : streamed_tile_threads<typename Pass::Real, Pass::unrolled>;

/// A thread takes this many nodes at once, so that their loads are in flight together.
inline constexpr int nodes_in_flight = 3;

template <class T>
__device__ __forceinline__ void prefetch_to_l2([[maybe_unused]] const T* first, [[maybe_unused]] int count) {
#if __CUDA_ARCH__ >= 900
  const auto begin = reinterpret_cast<std::uintptr_t>(first) / 16 * 16;
  const auto bytes = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(first + count) - begin) / 16 * 16;
  if (bytes > 0) asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(begin), "r"(bytes));
#endif
}

/// For one thread. A block's loads depend on each other, so it starts much sooner if they all hit the cache.
template <class Pass>
__device__ __forceinline__ void prefetch_tile(const Pass& pass, const Topology& topology, const Tile tile) {
  prefetch_to_l2(fans_of<Pass>(topology) + tile.first_fan, tile.fan_count);
  prefetch_to_l2(topology.border_nodes + tile.first_border, tile.node_count - tile.interior_count);
  prefetch_to_l2(topology.slot_ranges + tile.first_range, tile.node_count);
  const auto prefetch_nodes = [&](const auto* field) {
    prefetch_to_l2(field + tile.first_interior, tile.interior_count);
    prefetch_to_l2(field + tile.first_new_border, tile.new_border_count);
  };
  prefetch_nodes(pass.nodes.rest);
  prefetch_nodes(pass.nodes.displacement);
  if constexpr (Pass::reads_pressure) prefetch_nodes(pass.nodes.pressure);
  if (is_step(pass)) prefetch_to_l2(pass.nodes.velocity + tile.first_interior, tile.interior_count);
}

template <class Pass, class Block>
__device__ __forceinline__ void load_nodes(const PassLaunch<Pass>& launch, const Tile& tile, const Block& block,
                                           bool beside) {
  constexpr int threads = tile_threads<Pass>;
#pragma unroll 1
  for (int base = 0; base < tile.node_count; base += nodes_in_flight * threads) {
    const auto local = [&](int i) { return base + i * threads + static_cast<int>(threadIdx.x); };
    int nodes[nodes_in_flight];
    Corner<typename Pass::Real> corners[nodes_in_flight];
#pragma unroll
    for (int i = 0; i < nodes_in_flight; ++i)
      nodes[i] = mesh_node_of(tile, launch.topology.border_nodes, min(local(i), tile.node_count - 1));
    if (base == 0) beside ? let_next_kernel_start() : wait_for_previous_kernel();
#pragma unroll
    for (int i = 0; i < nodes_in_flight; ++i)
      corners[i] = load_corner<Pass::reads_pressure>(launch.pass.nodes, nodes[i]);
#pragma unroll
    for (int i = 0; i < nodes_in_flight; ++i) {
      if (local(i) < tile.node_count) block.put(local(i), corners[i]);
    }
    if constexpr (Pass::mixed && Pass::reads_pressure) {
      for (int channel = 1; channel < launch.pass.nodes.pressure_channels; ++channel) {
#pragma unroll
        for (int i = 0; i < nodes_in_flight; ++i) {
          if (local(i) >= tile.node_count) break;
          block.pressures[channel * tile.node_count + local(i)] = pressure_at(launch.pass.nodes, nodes[i], channel);
        }
      }
    }
  }
}

/// Coloured assembly with all colours in one launch. A node's running sum goes from tile to tile as a letter, stamped
/// with the count of its terms. So a tile waits only for its neighbours of earlier colours, and only to add.
template <class Pass>
__device__ __forceinline__ void add_in_turn(const PassLaunch<Pass>& launch, int shared, const Turn turn,
                                            const ContributionOf<Pass>& total) {
  using Sum = Letter<ContributionOf<Pass>>;
  uint4* const box = static_cast<uint4*>(launch.running_sums) + shared * Sum::word_count;
  // A lane adds from within the loop, and so need not wait for the rest of its warp.
  for (bool has_added = false; !has_added;) {
    const Sum earlier = turn.earlier == 0 ? Sum{} : Sum::read(box);
    has_added = earlier.has_stamp(turn.earlier);
    const ContributionOf<Pass> sum = earlier.contents() + total;
    if (has_added && turn.later == 0) launch.sums().partials.set(shared, sum);
    if (has_added) (turn.later == 0 ? Sum{} : Sum::stamped(sum, turn.earlier + 1)).write(box);
  }
}

/// Blocks take coloured tiles in the order in which they start. So every tile that one waits for is already running,
/// whatever the GPU's scheduler does. The count returns to 0 with the last block.
__device__ __forceinline__ int draw_ticket(unsigned* tickets, void* shared_memory) {
  auto* const ticket = static_cast<volatile unsigned*>(shared_memory);
  if (threadIdx.x == 0) *ticket = atomicInc(tickets, gridDim.x - 1);
  __syncthreads();
  const unsigned own = *ticket;
  __syncthreads();
  return static_cast<int>(own);
}

/// Holds the barrier that ends the fans' work, after the first loads have been issued.
template <bool gather, bool only_translations, class Pass, class Block>
__device__ __forceinline__ void finish_nodes(const PassLaunch<Pass>& launch, const Tile& tile, const Block& block) {
  constexpr int threads = tile_threads<Pass>;
  const Pass& pass = knowing<only_translations>(launch.pass);
  const GpuSums<Pass> sums = launch.sums();
  const Turn* const all_turns = launch.topology.turns;
  __builtin_assume(gather == (launch.topology.assembly == Assembly::gather));
#pragma unroll 1
  for (int base = 0; base < tile.node_count; base += nodes_in_flight * threads) {
    const auto local = [&](int i) { return base + i * threads + static_cast<int>(threadIdx.x); };
    const auto source = [&](int i) { return tile.first_border + local(i) - tile.interior_count; };
    SlotRange ranges[nodes_in_flight];
    decltype(pass.fetch(0)) fetched[nodes_in_flight];
    int nodes[nodes_in_flight]{};
    Turn turns[nodes_in_flight]{};
#pragma unroll
    for (int i = 0; i < nodes_in_flight; ++i) {
      if (!reaches<Pass>(tile, local(i))) continue;
      if (local(i) < tile.node_count) ranges[i] = launch.topology.slot_ranges[tile.first_range + local(i)];
      if (local(i) < tile.interior_count) fetched[i] = pass.fetch(tile.first_interior + local(i));
      if (!gather && local(i) < tile.node_count) nodes[i] = mesh_node_of(tile, launch.topology.border_nodes, local(i));
    }
#pragma unroll
    for (int i = 0; i < nodes_in_flight; ++i) {
      if (!gather && all_turns != nullptr && local(i) >= tile.interior_count && local(i) < tile.node_count)
        turns[i] = all_turns[source(i)];
    }
    if (base == 0) __syncthreads();  // `base` is the same for the whole block
#pragma unroll
    for (int i = 0; i < nodes_in_flight; ++i) {
      if (local(i) >= tile.node_count) break;
      if (!reaches<Pass>(tile, local(i))) continue;
      const auto total = block.template sum<ContributionOf<Pass>>(ranges[i]);
      if (local(i) < tile.interior_count) {
        pass.finish(tile.first_interior + local(i), fetched[i], total);
      } else if (!gather && all_turns != nullptr) {
        add_in_turn(launch, nodes[i] - launch.topology.first_shared_node, turns[i], total);
      } else {
        sums.deposit(source(i), nodes[i], total, {});
      }
    }
  }
}

/// `lookahead` says how many tiles further on this block prefetches for. The kernel may run `beside` the one ahead of
/// it.
template <class Pass, bool only_translations>
__global__ void __launch_bounds__(tile_threads<Pass>, streamed_tiles_per_multiprocessor)
    sum_tiles(const __grid_constant__ PassLaunch<Pass> launch, int first_tile, int lookahead, bool beside) {
  using Real = typename Pass::Real;
  extern __shared__ Vec4<double> shared_memory[];
  const Topology& topology = launch.topology;
  const int index = first_tile + (topology.turns != nullptr ? draw_ticket(launch.tickets, shared_memory) : blockIdx.x);
  const Tile tile = topology.tiles[index];
  const TileBlock<Real, Pass::reads_pressure> block(shared_memory, tile.node_count,
                                                    Pass::mixed ? launch.pass.nodes.pressure_channels : 1);
  const FanQueue<FanOf<Pass>> queue{launch.connectivity, fans_of<Pass>(topology), tile.first_fan, tile.fan_count};
  // Side by side, the two ways to fetch share registers, and the one not taken would wait for the other.
  FanOf<Pass> first_fan{};
  if (queue.texture != 0) first_fan = queue.fetch(0);
  const bool prefetches = threadIdx.x == blockDim.x - 1 && index + lookahead < topology.unit_count;
  Tile later_tile{};
  if (prefetches) later_tile = topology.tiles[index + lookahead];
  if (beside) see_earlier_kernels(topology.tiles);
  load_nodes(launch, tile, block, beside);
  if (queue.texture == 0) first_fan = queue.fetch(0);
  __syncthreads();

  if (prefetches) prefetch_tile(launch.pass, topology, later_tile);
  const Real inversions = fill_slots(launch.pass, block, queue, first_fan);
  if (is_step(launch.pass)) count_inversions(launch.pass.nodes.inversions, inversions);

  if (topology.assembly == Assembly::gather) {
    finish_nodes<true, only_translations>(launch, tile, block);
  } else {
    finish_nodes<false, only_translations>(launch, tile, block);
  }
  if (beside && blockIdx.x == gridDim.x - 1) wait_for_previous_kernel();
}

}  // namespace tetfem::detail
