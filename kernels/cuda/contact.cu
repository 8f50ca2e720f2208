#include <algorithm>

#include "gpu/launch.cuh"
#include "kernels/contact/correction.hpp"
#include "kernels/contact/program.hpp"
#include "kernels/cuda/gpu_team.cuh"
#include "kernels/cuda/node_kernels.hpp"

namespace tetfem::detail {
namespace {

constexpr int contact_threads = 256;
constexpr int step_threads = 128;  // of the kernels that share the multiprocessors with a step's own
constexpr int nodes_per_block = 32;

// Launches of their own, which the engine's kernels wait for.
struct KernelTeam : GpuTeam {
  __device__ void wait_for_nodes() const { wait_for_previous_kernel(); }
  __device__ void release_nodes() const { wait_for_previous_kernel(); }
  __device__ void leave_nodes() const { wait_for_previous_kernel(); }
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
}

LaunchShape shape_of(const ContactData& data, const LaunchContext& context, unsigned threads) {
  const unsigned blocks = std::min<unsigned>(blocks_for(data.node_count, nodes_per_block), context.multiprocessors);
  return {context.stream, blocks, threads, 0, context.overlap_launches, blocks > 1};
}

}  // namespace

void launch_detection(const ContactData& data, const ContactCall& call, const LaunchContext& context,
                      bool follows_step) {
  launch("launching the detection of contact", shape_of(data, context, step_threads), detect_contact, data, call,
         follows_step);
}

void launch_contact(const ContactData& data, const ContactCall& call, const LaunchContext& context) {
  const bool corrects = call.request.job == ContactJob::correct;
  launch("launching contact", shape_of(data, context, corrects ? step_threads : contact_threads),
         corrects ? correct_step : run_contact, data, call);
}

}  // namespace tetfem::detail
