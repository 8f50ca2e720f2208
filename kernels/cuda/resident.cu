// Resident tiles that need no helpers. Compiled once for each precision, which TETFEM_REAL names.

#include "kernels/cuda/resident_tile.cuh"

namespace tetfem::detail {
namespace {

template <class Real, Element element, bool mixed>
__global__ void __launch_bounds__(resident_tile_threads<Real>(mixed, element == Element::t10), 1)
    run_resident_tiles(const __grid_constant__ ResidentArguments<Real> arguments) {
  extern __shared__ Vec4<double> shared_memory[];
  ResidentTile<Real, element, mixed, false>(arguments, shared_memory).run();
}

template <class Real, bool mixed>
auto kernel_for(const Problem<Real>& problem) {
  if (problem.topology.quadratic) return run_resident_tiles<Real, Element::t10, mixed>;
  return problem.nodes.pressure_channels > 0 ? run_resident_tiles<Real, Element::anp, mixed>
                                             : run_resident_tiles<Real, Element::t4, mixed>;
}

}  // namespace

template <class Real>
bool launch_resident(const Problem<Real>& problem, const LaunchContext& context, ResidentLaunch& launch,
                     const StepTable<Real>& table, int steps) {
  return launch_resident_kernel(problem.mixed ? kernel_for<Real, true>(problem) : kernel_for<Real, false>(problem),
                                problem, context, launch, table, steps);
}

template bool launch_resident(const Problem<TETFEM_REAL>&, const LaunchContext&, ResidentLaunch&,
                              const StepTable<TETFEM_REAL>&, int);

}  // namespace tetfem::detail
