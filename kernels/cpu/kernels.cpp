// Compiled once for each instruction set and precision, which TETFEM_INSTRUCTION_SET and TETFEM_REAL name.

#include "kernels/cpu/kernels.hpp"

#include "kernels/cpu/dense.hpp"
#include "kernels/cpu/flat.hpp"
#include "kernels/cpu/tiled.hpp"
#include "kernels/cutting/pool_passes.hpp"

namespace tetfem::detail {
namespace {

template <class Real>
struct RunOnTeam {
  const Problem<Real>& problem;
  const TileScratch<Real>& scratch;

  template <class Pass>
  void operator()(const Pass& pass) const {
    const Topology& topology = problem.topology;
    const CpuSums<Pass> sums{PartialArray<ContributionOf<Pass>>(problem.partials), topology};
    for (int color = 0; color < topology.color_count; ++color) {
      const int width = topology.layout == Layout::tiled ? 1 : Pack<Real>::width;
      const auto [first, end] = own_share(topology.color_starts[color], topology.color_starts[color + 1], width);
      for (int unit = first; unit < end; unit += width) {
        if (topology.layout == Layout::flat) {
          sum_elements(pass, sums, unit, smaller(unit + width, end));
          continue;
        }
        sum_tile(pass, sums, topology.tiles[unit], scratch);
        if (topology.interface != nullptr && color >= topology.outer_colors) topology.interface->poll();
      }
      team_barrier();
      if (color + 1 == topology.outer_colors) topology.interface->send(traffic_of(pass));
    }
    if (topology.interface != nullptr) topology.interface->receive(traffic_of(pass));
    finish_shared_nodes(pass, sums);
  }
};

template <class Real>
void run_pass_on_team(const Problem<Real>& problem, const PassTask<Real>& task, const TileScratch<Real>& scratch) {
  run_pass(problem, task, RunOnTeam<Real>{problem, scratch});
}

template <class Real>
void run_pool_pass_on_team(const Problem<Real>& problem, const CutPool<Real>& pool, const PassTask<Real>& task) {
  // By value, or each store would make the compiler load the pointers again.
  run_pool_pass(problem, pool, task, [&]<class Pass>(const PoolPass<Pass> gather) {
    const auto [first, end] = own_share(0, pool.piece_count, Pack<Real>::width);
    const CpuSums<Pass> sums{PartialArray<ContributionOf<Pass>>(pool.partials), pool.topology};
    for (int piece = first; piece < end; piece += Pack<Real>::width)
      sum_elements(gather.pass, sums, piece, smaller(piece + Pack<Real>::width, end));
    gather.with_dashpots([first = first, end = end](const DashpotStage<Real> stage) {
      for (int piece = first; piece < end; ++piece) stage.add(piece, stage.find(piece));
    });
    team_barrier();
    const auto [first_node, end_node] = own_share(0, pool.node_count);
    for (int index = first_node; index < end_node; ++index) {
      const PooledNode at = gather.pool.nodes[index];
      ContributionOf<Pass> total{};
      for (int place = at.first; place < at.end; ++place) total = total + gather.of_use(gather.pool.uses[place]);
      gather.pass.add_pool(at.node, total);
    }
    team_barrier();
  });
}

}  // namespace

template <>
CpuKernels<TETFEM_REAL> cpu_kernels<TETFEM_REAL, InstructionSet::TETFEM_INSTRUCTION_SET>() {
  return {run_pass_on_team<TETFEM_REAL>,
          run_pool_pass_on_team<TETFEM_REAL>,
          {multiply_dense, subtract_products, subtract_rows}};
}

}  // namespace tetfem::detail
