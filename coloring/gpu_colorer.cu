#include <thrust/execution_policy.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/tabulate.h>

#include <algorithm>
#include <numeric>
#include <string>

#include "coloring/gpu_colorer.hpp"
#include "gpu/launch.cuh"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

constexpr int wave_count = 24;
constexpr int rounds_between_checks = 8;
constexpr int warp_size = 32;
constexpr int block_size = 256;
constexpr unsigned all_lanes = ~0U;

// A vertex's `color_of` before it has a colour.
constexpr int not_entered = -1;
constexpr int waiting = -2;

// A bijection, so priorities never tie.
__device__ unsigned scramble(unsigned x) {
  x = (x ^ (x >> 16)) * 0x45D9F3BU;
  x = (x ^ (x >> 15)) * 0x2C1B3C6DU;
  return x ^ (x >> 16);
}

// Steps through the vertices by a stride near the golden section, which keeps close numbers in different waves.
struct StridedOrder {
  long long stride;
  int count;
  __host__ __device__ int operator()(int i) const { return static_cast<int>(i * stride % count); }
};

StridedOrder strided_order(int count) {
  auto stride = static_cast<long long>(0.6180339887 * count) + 1;
  while (std::gcd(stride, count) != 1) ++stride;
  return {stride, count};
}

struct Round {
  ConflictGraph graph;
  int number;
  const int* wave;  // the vertices that enter now
  int wave_size;
  const int* earlier_losers;
  const int* earlier_loser_count;
  int* losers;
  int* loser_count;
  int* color_of;
  int* proposal;  // -1 unless the vertex has proposed

  // One warp takes one vertex at a time.
  template <class Visit>
  __device__ void for_each_vertex(Visit visit) const {
    const int total = wave_size + *earlier_loser_count;
    const int warps = gridDim.x * block_size / warp_size;
    for (int i = (blockIdx.x * block_size + threadIdx.x) / warp_size; i < total; i += warps) {
      visit(i < wave_size ? wave[i] : earlier_losers[i - wave_size], static_cast<int>(threadIdx.x % warp_size));
    }
  }
};

__device__ unsigned long long warp_or(unsigned long long bits) {
  for (int step = 1; step < warp_size; step *= 2) bits |= __shfl_xor_sync(all_lanes, bits, step);
  return bits;
}

__device__ int warp_sum(int value) {
  for (int step = 1; step < warp_size; step *= 2) value += __shfl_xor_sync(all_lanes, value, step);
  return value;
}

// The lowest free colour, as a rule. Among many waiting neighbours, as in a clique, proposals spread over the lowest
// few, or only one of them would win each round.
__global__ void __launch_bounds__(block_size) propose(Round round) {
  if (blockIdx.x == 0 && threadIdx.x == 0) *round.loser_count = 0;
  round.for_each_vertex([&](int vertex, int lane) {
    int to_skip = -1;
    for (int base = 0;; base += 64) {
      unsigned long long taken = 0;
      int rivals = 0;
      const auto look = [&](int other) {
        const int color = round.color_of[other];
        if (color >= base && color < base + 64) taken |= 1ULL << (color - base);
        rivals += color == waiting ? 1 : 0;
      };
      round.graph.for_each_neighbour(vertex, look, lane, warp_size);
      unsigned long long free = ~warp_or(taken);
      if (to_skip < 0) to_skip = scramble(scramble(vertex) + round.number) % (1 + warp_sum(rivals) / 4);
      for (; to_skip > 0 && free != 0; --to_skip) free &= free - 1;
      if (free == 0) continue;
      if (lane == 0) round.proposal[vertex] = base + __ffsll(static_cast<long long>(free)) - 1;
      return;
    }
  });
}

// A coloured neighbour's proposal is its colour, which `propose` avoided, so equal proposals are always rivals.
__global__ void __launch_bounds__(block_size) resolve(Round round) {
  round.for_each_vertex([&](int vertex, int lane) {
    const int wish = round.proposal[vertex];
    bool beaten = false;
    const auto look = [&](int other) { beaten |= round.proposal[other] == wish && scramble(other) > scramble(vertex); };
    round.graph.for_each_neighbour(vertex, look, lane, warp_size);
    beaten = __any_sync(all_lanes, beaten);
    if (lane != 0) return;
    round.color_of[vertex] = beaten ? waiting : wish;
    if (beaten) round.losers[atomicAdd(round.loser_count, 1)] = vertex;
  });
}

std::size_t words_of(const CsrView& csr) {
  return csr.offsets == nullptr ? 0 : std::size_t{1} + csr.rows + csr.offsets[csr.rows];
}

}  // namespace

GpuColorer::GpuColorer(const ConflictGraph& host_graph) {
  const std::size_t vertices = host_graph.links.rows;
  const std::size_t words = words_of(host_graph.links) + words_of(host_graph.users) + 5 * vertices + 2;
  memory_ = allocate_on_device(words * sizeof(int), "colouring");
  int* next = reinterpret_cast<int*>(memory_.get());
  const auto take = [&](std::size_t count, const int* contents = nullptr) {
    if (contents != nullptr) copy_and_wait(next, contents, count * sizeof(int), stream_.get());
    return std::exchange(next, next + count);
  };
  const auto upload = [&](const CsrView& csr) {
    if (csr.offsets == nullptr) return csr;
    return CsrView{take(csr.rows + 1, csr.offsets), take(csr.offsets[csr.rows], csr.items), csr.rows};
  };
  graph_ = {upload(host_graph.links), upload(host_graph.users)};
  order_ = take(vertices);
  color_of_ = take(vertices);
  proposal_ = take(vertices);
  losers_ = take(2 * vertices);
  counts_ = take(2);
}

void GpuColorer::color() {
  const int vertices = graph_.links.rows;
  if (vertices == 0) return;
  cudaStream_t stream = stream_.get();
  static_assert(not_entered == -1, "set bytewise");
  check(cudaMemsetAsync(color_of_, 0xFF, vertices * sizeof(int), stream), "clearing the colours");
  check(cudaMemsetAsync(proposal_, 0xFF, vertices * sizeof(int), stream), "clearing the proposals");
  check(cudaMemsetAsync(counts_, 0, 2 * sizeof(int), stream), "clearing the counters");
  try {
    thrust::tabulate(thrust::cuda::par_nosync.on(stream), order_, order_ + vertices, strided_order(vertices));
  } catch (const std::runtime_error& error) {
    throw SystemError(std::string("CUDA failed while ordering vertices to colour: ") + error.what());
  }

  const unsigned blocks = std::min(blocks_for(2 * vertices / wave_count + 1, block_size / warp_size), 4096U);
  const auto wave_start = [&](long long wave) {
    return static_cast<int>(std::min<long long>(wave, wave_count) * vertices / wave_count);
  };
  int left = vertices;
  for (int number = 0; left > 0; ++number) {
    const std::size_t now = number % 2;
    const Round round{.graph = graph_,
                      .number = number,
                      .wave = order_ + wave_start(number),
                      .wave_size = wave_start(number + 1) - wave_start(number),
                      .earlier_losers = losers_ + (1 - now) * vertices,
                      .earlier_loser_count = counts_ + (1 - now),
                      .losers = losers_ + now * vertices,
                      .loser_count = counts_ + now,
                      .color_of = color_of_,
                      .proposal = proposal_};
    launch("proposing colours", {stream, blocks, block_size}, propose, round);
    launch("resolving colours", {stream, blocks, block_size}, resolve, round);
    if (number >= wave_count && (number + 1) % rounds_between_checks == 0) {
      copy_and_wait(&left, round.loser_count, sizeof(int), stream);
    }
  }
}

Coloring GpuColorer::result() const {
  Coloring coloring{std::vector<std::int32_t>(graph_.links.rows), 0};
  if (coloring.color_of.empty()) return coloring;
  copy_and_wait(coloring.color_of.data(), color_of_, coloring.color_of.size() * sizeof(int), stream_.get());

  // Spread proposals can leave a colour unused.
  std::vector<int> number(*std::max_element(coloring.color_of.begin(), coloring.color_of.end()) + 1, 0);
  for (const int color : coloring.color_of) number[color] = 1;
  for (int& used : number) used = std::exchange(coloring.color_count, coloring.color_count + used);
  for (int& color : coloring.color_of) color = number[color];
  return coloring;
}

Coloring color_on_gpu(const ConflictGraph& graph, int gpu) {
  const GpuScope scope(gpu);
  GpuColorer colorer(graph);
  colorer.color();
  return colorer.result();
}

}  // namespace tetfem::detail
