#pragma once

// The tiled layout on the GPU, for meshes of any size: one block takes one tile through one pass. It finishes the
// tile's interior nodes itself, and deposits one partial sum for each border node.

#include "kernels/cuda/tile_block.cuh"

namespace tetfem::detail {

/// A thread takes this many nodes at once, so that their loads are in flight together.
inline constexpr int nodes_in_flight = 3;

template <class Pass>
__global__ void __launch_bounds__(streamed_tile_threads<typename Pass::Real>, streamed_tiles_per_multiprocessor)
    sum_tiles(const __grid_constant__ PassLaunch<Pass> launch, int first_tile) {
  using Real = typename Pass::Real;
  constexpr int threads = streamed_tile_threads<Real>;
  extern __shared__ Vec4<double> shared_memory[];
  const Pass& pass = launch.pass;
  const Topology& topology = launch.topology;
  const Tile tile = topology.tiles[first_tile + blockIdx.x];
  const TileBlock<Real, Pass::reads_pressure> block(shared_memory, tile.node_count);
  const FanQueue queue{launch.connectivity, topology.fans, tile.first_fan, tile.fan_count};
  const Fan first_fan = queue.fetch(0);

  for (int base = 0; base < tile.node_count; base += nodes_in_flight * threads) {
    const auto local = [&](int i) { return base + i * threads + static_cast<int>(threadIdx.x); };
    int nodes[nodes_in_flight];
    Corner<Real> corners[nodes_in_flight];
#pragma unroll
    for (int i = 0; i < nodes_in_flight; ++i) nodes[i] = mesh_node(topology, tile, min(local(i), tile.node_count - 1));
    if (base == 0) wait_for_previous_kernel();
#pragma unroll
    for (int i = 0; i < nodes_in_flight; ++i) corners[i] = load_corner<Pass::reads_pressure>(pass.nodes, nodes[i]);
#pragma unroll
    for (int i = 0; i < nodes_in_flight; ++i) {
      if (local(i) < tile.node_count) block.put(local(i), corners[i]);
    }
  }
  __syncthreads();

  const Real inversions = fill_slots(pass, block, queue, first_fan);
  if (is_step(pass)) count_inversions(launch.inversions, inversions);

  for (int base = 0; base < tile.node_count; base += nodes_in_flight * threads) {
    const auto local = [&](int i) { return base + i * threads + static_cast<int>(threadIdx.x); };
    SlotRange ranges[nodes_in_flight];
    decltype(pass.fetch(0)) fetched[nodes_in_flight];
#pragma unroll
    for (int i = 0; i < nodes_in_flight; ++i) {
      if (local(i) < tile.node_count) ranges[i] = topology.slot_ranges[tile.first_range + local(i)];
      if (local(i) < tile.interior_count) fetched[i] = pass.fetch(tile.first_interior + local(i));
    }
    if (base == 0) __syncthreads();  // `base` is the same for the whole block
#pragma unroll
    for (int i = 0; i < nodes_in_flight; ++i) {
      if (local(i) >= tile.node_count) break;
      const auto total = block.template sum<ShareOf<Pass>>(ranges[i]);
      if (local(i) < tile.interior_count) {
        pass.finish(tile.first_interior + local(i), fetched[i], total);
      } else {
        const int node = topology.assembly == Assembly::gather ? 0 : mesh_node(topology, tile, local(i));
        launch.sums().deposit(tile.first_border + local(i) - tile.interior_count, node, total);
      }
    }
  }
}

}  // namespace tetfem::detail
