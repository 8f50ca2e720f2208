#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "gpu/launch.cuh"
#include "kernels/cuda/node_kernels.hpp"

namespace tetfem::detail {
namespace {

constexpr int block_size = 512;
constexpr int warps = block_size / 32;

// A reduction is taken apart into its numbers, so that those which a job leaves at 0 cost nothing.
constexpr int numbers = sizeof(Reduction) / sizeof(double);
static_assert(numbers <= 64);

// A bit for each number of which `merge` takes the larger.
std::uint64_t find_peaks() {
  std::array<double, numbers> ones{};
  ones.fill(1);
  const auto merged =
      std::bit_cast<decltype(ones)>(merge(std::bit_cast<Reduction>(ones), std::bit_cast<Reduction>(ones)));
  std::uint64_t peaks = 0;
  for (int i = 0; i < numbers; ++i) peaks |= std::uint64_t{merged.at(i) == 1} << i;
  return peaks;
}

// All sums are in a fixed order. Every thread of the block makes the calls.
struct BlockMerge {
  std::uint64_t peaks;
  double (*of_warps)[numbers];  // in shared memory

  __device__ __forceinline__ double join(int number, double a, double b) const {
    return (peaks >> number & 1U) != 0 ? larger(a, b) : a + b;
  }

  __device__ __forceinline__ void take_threads(const Reduction& reduction) const {
    double own[numbers];
    memcpy(own, &reduction, sizeof own);
#pragma unroll
    for (int i = 0; i < numbers; ++i) {
      if (__any_sync(~0U, own[i] != 0)) {
#pragma unroll 1
        for (int apart = 16; apart > 0; apart /= 2) own[i] = join(i, own[i], __shfl_down_sync(~0U, own[i], apart));
      }
      if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32][i] = own[i];
    }
  }

  __device__ __forceinline__ void take_blocks(const Reduction* partials) const {
    for (int i = threadIdx.x % 32; i < numbers; i += 32) {
      double total = 0;
#pragma unroll
      for (int k = 0; k < reduction_blocks / warps; ++k) {
        const int block = k * warps + threadIdx.x / 32;
        total = join(i, total, block < gridDim.x ? __ldcg(reinterpret_cast<const double*>(partials + block) + i) : 0);
      }
      of_warps[threadIdx.x / 32][i] = total;
    }
  }

  __device__ __forceinline__ void write(Reduction* to) const {
    __syncthreads();
    if (threadIdx.x >= numbers) return;
    double total = of_warps[0][threadIdx.x];
#pragma unroll
    for (int warp = 1; warp < warps; ++warp) total = join(threadIdx.x, total, of_warps[warp][threadIdx.x]);
    reinterpret_cast<double*>(to)[threadIdx.x] = total;
  }
};

__device__ __forceinline__ bool is_last_to_arrive(unsigned* arrivals) {
  __syncthreads();
  bool is_last = false;
  if (threadIdx.x == 0) {
    __threadfence();
    is_last = atomicInc(arrivals, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  return __syncthreads_or(is_last);
}

template <class Real, NodeJob job>
__global__ void __launch_bounds__(block_size)
    visit_nodes(const __grid_constant__ NodeFields<Real> nodes, NodeTask task, NodeSumsOut out, std::uint64_t peaks) {
  wait_for_previous_kernel();
  task.job = job;
  Reduction reduction{};
  for (int node = blockIdx.x * block_size + threadIdx.x; node < nodes.count; node += gridDim.x * block_size) {
    visit_node(task, nodes, node, reduction);
  }
  if (out.total == nullptr) return;
  __shared__ double of_warps[warps][numbers];
  const BlockMerge merge{peaks, of_warps};
  merge.take_threads(reduction);
  merge.write(out.room->of_blocks + blockIdx.x);
  if (!is_last_to_arrive(&out.room->arrivals)) return;
  merge.take_blocks(out.room->of_blocks);
  for (int word = threadIdx.x; word < out.report.words; word += block_size) out.report.to[word] = out.report.from[word];
  merge.write(&out.total->reduction);
  __syncthreads();
  if (threadIdx.x == 0)
    asm volatile("st.release.sys.u64 [%0], %1;" ::"l"(&out.total->stamp), "l"(out.stamp) : "memory");
}

template <class Real, int... jobs>
auto kernel_for(NodeJob job, std::integer_sequence<int, jobs...> /*all*/) {
  return std::array{visit_nodes<Real, static_cast<NodeJob>(jobs)>...}.at(static_cast<int>(job));
}

__global__ void __launch_bounds__(block_size) copy_words(WordCopy first, WordCopy second) {
  const int index = blockIdx.x * block_size + threadIdx.x;
  const WordCopy& copy = index < first.words ? first : second;
  const int word = index < first.words ? index : index - first.words;
  const std::uint64_t value = word < copy.words ? __ldcv(copy.from + word) : 0;
  wait_for_previous_kernel();
  if (word < copy.words) copy.to[word] = value;
}

}  // namespace

bool launches_can_overlap() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, copy_words), "loading the kernels for this GPU");
  return attributes.ptxVersion >= 90;
}

template <class Real>
void launch_node_task(const NodeFields<Real>& nodes, const NodeTask& task, const NodeSumsOut& out,
                      const LaunchContext& context) {
  static const std::uint64_t peaks = find_peaks();
  const unsigned blocks = std::min<unsigned>(blocks_for(nodes.count, block_size), reduction_blocks);
  launch("launching a task over the nodes", {context.stream, blocks, block_size, 0, context.overlap_launches},
         kernel_for<Real>(task.job, std::make_integer_sequence<int, node_job_count>{}), nodes, task, out, peaks);
}

template void launch_node_task(const NodeFields<float>&, const NodeTask&, const NodeSumsOut&, const LaunchContext&);
template void launch_node_task(const NodeFields<double>&, const NodeTask&, const NodeSumsOut&, const LaunchContext&);

void launch_copies_from_host(const WordCopy& first, const WordCopy& second, const LaunchContext& context) {
  launch("sending the table of steps",
         {context.stream, blocks_for(first.words + second.words, block_size), block_size, 0, context.overlap_launches},
         copy_words, first, second);
}

}  // namespace tetfem::detail
