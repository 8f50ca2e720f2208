#include "kernels/cuda/cutting.hpp"
#include "kernels/cuda/phase_launch.cuh"

namespace tetfem::detail {
namespace {

// An empty launch loads the kernel, or keeps two others apart.
template <class Stage>
void launch_even_if_empty(const Stage& stage, const LaunchContext& context) {
  launch_phase(Phase<Stage>{stage}, context, 1);
}

// A block shares out the elements that its threads have sifted, since a few fans may have all of them.
template <class Real>
__global__ void __launch_bounds__(stage_block_size) scan(const __grid_constant__ ScanStage<Real> stage) {
  __shared__ std::uint16_t near_elements[stage_block_size * max_fan_length];
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  wait_for_previous_kernel();
  const int first = blockIdx.x * stage_block_size;
  const int item = first + threadIdx.x;
  for (unsigned near = item < stage.size() ? stage.sift(item) : 0; near != 0; near &= near - 1)
    near_elements[atomicAdd(&count, 1)] = lowest_bit(near) * stage_block_size + threadIdx.x;
  __syncthreads();
  for (int i = threadIdx.x; i < count; i += stage_block_size)
    stage.look(first + near_elements[i] % stage_block_size, near_elements[i] / stage_block_size);
}

}  // namespace

template <class Real>
void launch_cut_faces(const CutFaceStage<Real>& stage, const LaunchContext& context) {
  launch_even_if_empty(stage, context);
}

template <class Real>
void launch_scan(const ScanStage<Real>& stage, const LaunchContext& context) {
  launch_phase(Phase<SideStage<Real>>{stage.sides()}, context);
  launch("launching a scan for cuts",
         {context.stream, blocks_for(stage.size(), stage_block_size), stage_block_size, 0, context.overlap_launches},
         scan<Real>, stage);
}

// Kernels read the mesh before they wait for the one ahead of them. So an empty one comes between.
void launch_patches(const PatchStage& stage, const LaunchContext& context) {
  launch_even_if_empty(stage, context);
  if (stage.is_last) launch_even_if_empty(PatchStage{}, context);
}

template <class Real>
void load_cutting_kernels(const Problem<Real>& problem, const LaunchContext& context) {
  for (const PassKind kind : {PassKind::pressures, PassKind::forces, PassKind::stability})
    launch_pool_pass(problem, {}, {kind}, context);
  launch_cut_faces<Real>({}, context);
  launch_patches({}, context);
}

#define TETFEM_INSTANTIATE(Real)                                                   \
  template void launch_cut_faces(const CutFaceStage<Real>&, const LaunchContext&); \
  template void launch_scan(const ScanStage<Real>&, const LaunchContext&);         \
  template void load_cutting_kernels(const Problem<Real>&, const LaunchContext&);
TETFEM_INSTANTIATE(float)
TETFEM_INSTANTIATE(double)

}  // namespace tetfem::detail
