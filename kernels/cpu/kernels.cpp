// Compiled once for each instruction set and precision, which TETFEM_INSTRUCTION_SET and TETFEM_REAL name.

#include "kernels/cpu/kernels.hpp"

#include "kernels/cpu/dense.hpp"
#include "kernels/cpu/flat.hpp"
#include "kernels/cpu/tiled.hpp"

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
      const int first = topology.color_starts[color];
      const int end = topology.color_starts[color + 1];
      if (topology.layout == Layout::tiled) {  // NOLINT(bugprone-branch-clone): it cannot see into OpenMP loops
#pragma omp for schedule(static)
        for (int tile = first; tile < end; ++tile) {
          sum_tile(pass, sums, topology.tiles[tile], scratch);
          if (topology.interface != nullptr && color >= topology.outer_colors) topology.interface->poll();
        }
      } else {
#pragma omp for schedule(static)
        for (int tet = first; tet < end; tet += Pack<Real>::width) {
          sum_elements(pass, sums, tet, smaller(tet + Pack<Real>::width, end));
        }
      }
      if (color + 1 == topology.outer_colors) topology.interface->send(traffic_of(pass));
    }
    if (topology.interface != nullptr) topology.interface->receive(traffic_of(pass));
    finish_shared_nodes(pass, sums);
  }
};

template <class Real>
void step(const Problem<Real>& problem, const StepInputs<Real>& inputs, const TileScratch<Real>& scratch) {
  run_step(problem, inputs, RunOnTeam<Real>{problem, scratch});
}

template <class Real>
void check_stability(const Problem<Real>& problem, CheckFor purpose, const TileScratch<Real>& scratch) {
  run_stability_check(problem, purpose, RunOnTeam<Real>{problem, scratch});
}

}  // namespace

template <>
CpuKernels<TETFEM_REAL> cpu_kernels<TETFEM_REAL, InstructionSet::TETFEM_INSTRUCTION_SET>() {
  return {step<TETFEM_REAL>, check_stability<TETFEM_REAL>, {multiply_dense, subtract_products, subtract_rows}};
}

}  // namespace tetfem::detail
