#include <algorithm>
#include <utility>

#include "gpu/launch.cuh"
#include "kernels/contact/correction.hpp"
#include "kernels/contact/program.hpp"
#include "kernels/cuda/gpu_team.cuh"
#include "kernels/cuda/node_kernels.hpp"

namespace tetfem::detail {
namespace {

constexpr int contact_threads = 256;     // their registers fill a multiprocessor
constexpr int correction_threads = 128;  // its blocks start beside those of the pass ahead
constexpr int blocks_in_cluster = 8;
constexpr int nodes_per_block = 32;

// Launches of their own, which overlap with the engine's kernels.
struct KernelTeam : GpuTeam {
  static constexpr bool waits_for_nodes = true;

  __device__ void wait_for_nodes() const { wait_for_previous_kernel(); }
  __device__ bool reports_tools() const { return true; }
  __device__ void release_nodes() const { wait_for_previous_kernel(); }
};

__device__ __forceinline__ KernelTeam whole_grid(const ContactData& data) {
  __shared__ WarpRoom rooms[contact_threads / 32];
  return {{data.status->barriers, rooms, static_cast<int>(blockIdx.x), static_cast<int>(gridDim.x)}};
}

__global__ void __launch_bounds__(contact_threads, 1)
    run_contact(const __grid_constant__ ContactData data, const __grid_constant__ ContactCall call) {
  wait_for_previous_kernel();
  ContactProgram<KernelTeam, false>(data, call, whole_grid(data)).run();
}

__global__ void __launch_bounds__(contact_threads, 1)
    detect_contact(const __grid_constant__ ContactData data, const __grid_constant__ ContactCall call,
                   bool follows_step) {
  follows_step ? wait_and_hold_next_kernel() : see_earlier_kernels(data.status);
  ContactProgram<KernelTeam, true>(data, call, whole_grid(data)).run();
}

__global__ void __launch_bounds__(contact_threads, 1)
    correct_step(const __grid_constant__ ContactData data, const __grid_constant__ ContactCall call) {
  see_earlier_kernels(data.status);
  Correction<KernelTeam>(data, call, whole_grid(data)).run();
  wait_for_previous_kernel();
}

LaunchShape shape_of(const ContactData& data, const LaunchContext& context, unsigned threads) {
  const unsigned blocks = std::min<unsigned>(blocks_for(data.node_count, nodes_per_block), context.multiprocessors);
  return {context.stream, blocks, threads, 0, context.overlap_launches, blocks > 1};
}

}  // namespace

void launch_detection(const ContactData& data, const ContactCall& call, const LaunchContext& context,
                      bool follows_step) {
  launch("launching the detection of contact", shape_of(data, context, contact_threads), detect_contact, data, call,
         follows_step);
}

void launch_correction(const ContactData& data, const ContactCall& call, const LaunchContext& context, int pairs) {
  LaunchShape shape = shape_of(data, context, correction_threads);
  if (context.overlap_launches && pairs <= 4 * blocks_in_cluster * correction_threads) {
    shape.blocks = std::min<unsigned>(shape.blocks, blocks_in_cluster);
    shape.as_cluster = std::exchange(shape.cooperative, false);
  }
  launch("launching the correction for contact", shape, correct_step, data, call);
}

void launch_contact(const ContactData& data, const ContactCall& call, const LaunchContext& context) {
  launch("launching contact", shape_of(data, context, contact_threads), run_contact, data, call);
}

}  // namespace tetfem::detail
