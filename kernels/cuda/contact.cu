#include <cooperative_groups.h>

#include <algorithm>

#include "gpu/launch.cuh"
#include "kernels/contact/program.hpp"
#include "kernels/cuda/node_kernels.hpp"

namespace tetfem::detail {
namespace {

constexpr int contact_threads = 256;
constexpr int nodes_per_block = 32;

// See kernels/contact/program.hpp. One block needs no cooperative launch, and has a much cheaper barrier.
struct GpuTeam {
  // Warps take turns over the blocks, so that a short loop is spread over all multiprocessors.
  __device__ static int thread() { return (threadIdx.x / 32 * gridDim.x + blockIdx.x) * 32 + threadIdx.x % 32; }
  __device__ static int threads() { return gridDim.x * blockDim.x; }

  template <class Work>
  __device__ __forceinline__ void for_each(int count, const Work& work) const {
    for (int index = thread(); index < count; index += threads()) work(index);
  }
  template <class Work>
  __device__ __forceinline__ void for_each_from_the_end(int count, const Work& work) const {
    for (int index = threads() - 1 - thread(); index < count; index += threads()) work(index);
  }
  __device__ void sync() const {
    __syncwarp();
    gridDim.x == 1 ? __syncthreads() : cooperative_groups::this_grid().sync();
  }
  __device__ bool leads() const { return thread() == 0; }

  __device__ void add(std::int64_t& sum, std::int64_t term) const {
    atomicAdd(reinterpret_cast<unsigned long long*>(&sum), static_cast<unsigned long long>(term));
  }
  __device__ int next(int& counter) const { return atomicAdd(&counter, 1); }
  __device__ int exchange(int& place, int value) const { return atomicExch(&place, value); }
  // Such numbers are in the order of their bits.
  __device__ void raise(double& place, double value) const {
    if (value > 0 && value > __ldca(&place))
      atomicMax(reinterpret_cast<long long*>(&place), __double_as_longlong(value));
  }
  __device__ void raise_once(double& place, double value) const {
    if (!__any_sync(~0U, value > 0)) return;
    for (int apart = 16; apart > 0; apart /= 2) value = fmax(value, __shfl_xor_sync(~0U, value, apart));
    if (threadIdx.x % 32 == 0) atomicMax(reinterpret_cast<long long*>(&place), __double_as_longlong(value));
  }

  __device__ bool has_ranks() const { return false; }
  __device__ void sum_over_ranks(int /*side*/, Vote& /*vote*/) const {}
};

template <bool is_step>
__global__ void __launch_bounds__(contact_threads, 1)
    run_contact(const __grid_constant__ ContactData data, const __grid_constant__ ContactCall call) {
  wait_for_previous_kernel();
  ContactProgram<GpuTeam, is_step>(data, call, {}).run();
}

}  // namespace

void launch_contact(const ContactData& data, const ContactCall& call, const LaunchContext& context) {
  const unsigned blocks = std::min<unsigned>(blocks_for(data.node_count, nodes_per_block), context.multiprocessors);
  launch("launching contact",
         {.stream = context.stream,
          .blocks = blocks,
          .threads = contact_threads,
          .overlap = context.overlap_launches && blocks == 1,
          .cooperative = blocks > 1},
         call.request.job == ContactJob::step ? run_contact<true> : run_contact<false>, data, call);
}

}  // namespace tetfem::detail
