// Passes as ordinary launches: the units of work, colour by colour, then the nodes that they share.
// Compiled once for each precision, which TETFEM_REAL names.

#include <algorithm>

#include "gpu/launch.cuh"
#include "kernels/cuda/flat.cuh"
#include "kernels/cuda/tiled.cuh"

namespace tetfem::detail {
namespace {

template <class Real>
struct LaunchPass {
  const Problem<Real>& problem;
  const LaunchContext& context;
  bool beside_detection = false;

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
  void launch_kernels(const Pass& pass) const {
    const Topology& topology = problem.topology;
    const PassLaunch<Pass> arguments{pass, topology, problem.partials, context.connectivity, context.progress};
    const auto tile_kernel = sum_tiles<Pass, only_translations>;
    if (topology.layout == Layout::tiled) {
      // The attribute belongs to the process, so every simulation sets the same value.
      check(cudaFuncSetAttribute(tile_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, context.shared_bytes_limit),
            "raising the tile kernel's shared memory");
    }
    for (int color = 0; color < topology.color_count; ++color) {
      const int first = topology.color_starts[color];
      const int end = topology.color_starts[color + 1];
      if (topology.layout == Layout::tiled) {
        launch("launching the tile kernel", shape(end - first, tile_threads<Pass>, context.tile_bytes), tile_kernel,
               arguments, first, context.multiprocessors * 3 / 2, beside_detection && color == 0);
      } else {
        launch("launching the element kernel", shape(blocks_for(end - first, element_block_size), element_block_size),
               sum_elements<Pass>, arguments, first, end);
      }
      if (color + 1 == topology.outer_colors) topology.interface->send(traffic_of(pass));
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
void launch_step(const Problem<Real>& problem, const LaunchContext& context, const StepInputs<Real>& step) {
  run_step(problem, step, LaunchPass<Real>{problem, context});
}

template <class Real>
void launch_pressure_pass(const Problem<Real>& problem, const LaunchContext& context) {
  const LaunchPass<Real> run{problem, context};
  run_pressure_pass(problem, run);
}

template <class Real>
void launch_force_pass_beside_detection(const Problem<Real>& problem, const LaunchContext& context,
                                        const StepInputs<Real>& step) {
  const LaunchPass<Real> run{problem, context, true};
  run_force_pass(problem, step, run);
}

template <class Real>
void launch_stability_check(const Problem<Real>& problem, const LaunchContext& context, CheckFor purpose) {
  run_stability_check(problem, purpose, LaunchPass<Real>{problem, context});
}

template void launch_step(const Problem<TETFEM_REAL>&, const LaunchContext&, const StepInputs<TETFEM_REAL>&);
template void launch_pressure_pass(const Problem<TETFEM_REAL>&, const LaunchContext&);
template void launch_force_pass_beside_detection(const Problem<TETFEM_REAL>&, const LaunchContext&,
                                                 const StepInputs<TETFEM_REAL>&);
template void launch_stability_check(const Problem<TETFEM_REAL>&, const LaunchContext&, CheckFor);

}  // namespace tetfem::detail
