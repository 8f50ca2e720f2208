// Passes as ordinary launches: the units of work, then the nodes that they share.
// Compiled once for each precision, which TETFEM_REAL names.

#include <algorithm>

#include "gpu/launch.cuh"
#include "kernels/cuda/cutting.hpp"
#include "kernels/cuda/flat.cuh"
#include "kernels/cuda/pool.cuh"
#include "kernels/cuda/tiled.cuh"

namespace tetfem::detail {
namespace {

template <class Real>
struct LaunchPass {
  const Problem<Real>& problem;
  const LaunchContext& context;
  bool is_beside_detection = false;  // that kernel is the one ahead, and is done with the nodes

  LaunchShape shape(unsigned blocks, unsigned threads, std::size_t shared_bytes = 0) const {
    return {context.stream, blocks, threads, shared_bytes, context.overlap_launches};
  }

  template <class Pass>
  void operator()(const Pass& pass) const {
    // The plainest steps have kernels of their own, with no registers set aside for loads.
    if constexpr (Pass::unrolled && Pass::contributions_cancel) {
      if (pass.nodes.only_translations) return launch_kernels<true>(pass);
    }
    launch_kernels<false>(pass);
  }

  template <bool only_translations, class Pass>
  void launch_tiles(const PassLaunch<Pass>& arguments, int first, int end) const {
    const auto kernel = sum_tiles<Pass, only_translations>;
    constexpr int threads = tile_threads<Pass>;
    constexpr bool sums_numbers = sizeof(ContributionOf<Pass>) == sizeof(Real) && !Pass::reads_pressure;
    const int bytes = sums_numbers ? context.tile_bytes_for_numbers : context.tile_bytes;
    const int at_once = context.occupancy->blocks_of(reinterpret_cast<const void*>(kernel), threads, bytes);
    launch("launching the tile kernel", shape(end - first, threads, bytes), kernel, arguments, first, at_once * 3 / 4,
           first == 0 && is_beside_detection);
  }

  template <bool only_translations, class Pass>
  void launch_kernels(const Pass& pass) const {
    const Topology& topology = problem.topology;
    const PassLaunch<Pass> arguments{
        pass,           topology, problem.partials, context.connectivity, context.progress, context.running_sums,
        context.tickets};
    const bool joins_colors = topology.layout == Layout::tiled;  // see `add_in_turn`
    for (int color = 1, first = 0; color <= topology.color_count; ++color) {
      if (joins_colors && color != topology.outer_colors && color != topology.color_count) continue;
      const int end = topology.color_starts[color];
      if (topology.layout == Layout::tiled) {
        launch_tiles<only_translations>(arguments, first, end);
      } else {
        launch("launching the element kernel", shape(blocks_for(end - first, element_block_size), element_block_size),
               sum_elements<Pass>, arguments, first, end);
      }
      if (color == topology.outer_colors) topology.interface->send(traffic_of(pass));
      first = end;
    }
    if (topology.interface != nullptr) topology.interface->receive(traffic_of(pass));
    // At least one block, which publishes the progress.
    const int shared_nodes = std::max(1, end_of_shared_nodes(pass, topology) - topology.first_shared_node);
    // Some 24 linear elements meet at a node, but seldom more than 4 tiles.
    const bool many_sources =
        !Pass::quadratic && topology.layout == Layout::flat && topology.assembly == Assembly::gather;
    launch("launching the node kernel", shape(blocks_for(shared_nodes, node_block_size), node_block_size),
           many_sources ? finish_shared_nodes < Pass, Pass::quadratic ? 4 : 12,
           false >      : finish_shared_nodes<Pass, 4, only_translations>, arguments);
  }
};

}  // namespace

template <class Real>
void launch_pass(const Problem<Real>& problem, const PassTask<Real>& task, const LaunchContext& context, bool beside) {
  run_pass(problem, task, LaunchPass<Real>{problem, context, beside});
}

template <class Real>
void launch_pool_pass(const Problem<Real>& problem, const CutPool<Real>& pool, const PassTask<Real>& task,
                      const LaunchContext& context) {
  const auto shape = [&](int threads, int block_size) {
    return LaunchPass<Real>{problem, context}.shape(blocks_for(std::max(threads, 1), block_size), block_size);
  };
  if (pool.piece_count == 0)  // see `load_cutting_kernels`
    launch("loading the kernel of the dashpots", shape(0, node_block_size), add_dashpots<Real>, DashpotStage<Real>{});
  run_pool_pass(problem, pool, task, [&]<class Pass>(const PoolPass<Pass>& gather) {
    launch("launching the kernel of the pieces", shape(pool.piece_count, element_block_size), sum_elements<Pass>,
           PassLaunch<Pass>{gather.pass, pool.topology, pool.partials, 0, nullptr, nullptr, nullptr}, 0,
           pool.piece_count);
    gather.with_dashpots([&](const DashpotStage<Real>& stage) {
      launch("launching the kernel of the dashpots", shape(pool.piece_count, node_block_size), add_dashpots<Real>,
             stage);
    });
    launch("launching the kernel of their nodes", shape(lanes_per_pooled_node * pool.node_count, node_block_size),
           gather_pool<Pass>, gather);
  });
}

template void launch_pool_pass(const Problem<TETFEM_REAL>&, const CutPool<TETFEM_REAL>&, const PassTask<TETFEM_REAL>&,
                               const LaunchContext&);
template void launch_pass(const Problem<TETFEM_REAL>&, const PassTask<TETFEM_REAL>&, const LaunchContext&, bool);

}  // namespace tetfem::detail
