#pragma once

// The tiled layout on the GPU, for meshes of any size. A block takes tiles through one pass, one after another. It
// finishes a tile's interior nodes itself, and deposits one partial sum for each border node. Meanwhile the next tile's
// nodes are on their way.

#include "kernels/cuda/mailbox.cuh"
#include "kernels/cuda/tile_block.cuh"

namespace tetfem::detail {

template <class Pass>
inline constexpr int tile_threads = Pass::quadratic ? quadratic_tile_threads<typename Pass::Real, Pass::unrolled>
                                                    : streamed_tile_threads<typename Pass::Real, Pass::unrolled>;

/// A thread takes this many nodes at once, so that their loads are in flight together.
template <class Pass>
inline constexpr int nodes_in_flight = tile_threads<Pass> == 192 && sizeof(typename Pass::Real) == 4 ? 4 : 3;

/// The tiles of one launch. Block b takes those from `first + b` on, a grid apart.
struct TileRange {
  int first, end;
  bool is_beside_detection;  // that kernel is the one ahead. It is done with the nodes, so no tile waits for it
};

template <class T>
__device__ __forceinline__ void prefetch_to_l2([[maybe_unused]] const T* first, [[maybe_unused]] int count) {
#if __CUDA_ARCH__ >= 900
  const auto begin = reinterpret_cast<std::uintptr_t>(first) / 16 * 16;
  const auto bytes = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(first + count) - begin) / 16 * 16;
  if (bytes > 0) asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(begin), "r"(bytes));
#endif
}

/// For one thread: what a tile's loads wait for at its start.
template <class Pass>
__device__ __forceinline__ void prefetch_start(const Pass& pass, const Topology& topology, const Tile& tile) {
  prefetch_to_l2(fans_of<Pass>(topology) + tile.first_fan, tile.fan_count);
  prefetch_to_l2(topology.border_nodes + tile.first_border, tile.node_count - tile.interior_count);
  const auto prefetch_nodes = [&](const auto* field) {
    prefetch_to_l2(field + tile.first_interior, tile.interior_count);
    prefetch_to_l2(field + tile.first_new_border, tile.new_border_count);
  };
  prefetch_nodes(pass.nodes.rest);
  prefetch_nodes(pass.nodes.displacement);
  if constexpr (Pass::reads_pressure) prefetch_nodes(pass.nodes.pressure);
}

/// And at its end.
template <class Pass>
__device__ __forceinline__ void prefetch_end(const Pass& pass, const Topology& topology, const Tile& tile) {
  prefetch_to_l2(topology.slot_ranges + tile.first_range, tile.node_count);
  if (is_step(pass)) prefetch_to_l2(pass.nodes.velocity + tile.first_interior, tile.interior_count);
}

/// `threadIdx.x`, read anew. The compiler would otherwise keep all that follows from it in registers, from tile to
/// tile.
__device__ __forceinline__ int thread_index() {
  int index = 0;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
  return index;
}

/// Some of a thread's nodes, on their way into shared memory in three steps.
template <class Pass>
struct IncomingNodes {
  static constexpr int count = nodes_in_flight<Pass>;
  static constexpr int of_block = count * tile_threads<Pass>;

  int nodes[count];
  Corner<typename Pass::Real> corners[count];

  static __device__ __forceinline__ int local(int base, int i) {
    return base + i * tile_threads<Pass> + thread_index();
  }

  __device__ __forceinline__ void find(const Topology& topology, const Tile& tile, int base = 0) {
#pragma unroll
    for (int i = 0; i < count; ++i)
      nodes[i] = mesh_node_of(tile, topology.border_nodes, min(local(base, i), tile.node_count - 1));
  }
  __device__ __forceinline__ void load(const Pass& pass, bool is_wanted = true) {
#pragma unroll
    for (int i = 0; i < count; ++i)
      corners[i] = load_corner<Pass::reads_pressure>(pass.nodes, is_wanted ? nodes[i] : 0);
  }
  template <class Block>
  __device__ __forceinline__ void put(const Pass& pass, const Block& block, int base = 0) const {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      if (local(base, i) < block.node_count) block.put(local(base, i), corners[i]);
    }
    if constexpr (Pass::mixed && Pass::reads_pressure) {
      for (int channel = 1; channel < pass.nodes.pressure_channels; ++channel) {
#pragma unroll
        for (int i = 0; i < count; ++i) {
          if (local(base, i) >= block.node_count) break;
          block.pressures[channel * block.node_count + local(base, i)] = pressure_at(pass.nodes, nodes[i], channel);
        }
      }
    }
  }
};

/// Coloured assembly with all colours in one launch. A node's running sum goes from tile to tile as a letter, stamped
/// with the count of its terms. So a tile waits only for its neighbours of earlier colours, and only to add.
template <class Pass>
__device__ __forceinline__ void add_in_turn(const PassLaunch<Pass>& launch, int shared, const Turn turn,
                                            const ContributionOf<Pass>& total) {
  using Sum = Letter<ContributionOf<Pass>>;
  uint4* const box = static_cast<uint4*>(launch.running_sums) + shared * Sum::word_count;
  // A lane adds from within the loop, and so need not wait for the rest of its warp.
  for (bool has_added = false; !has_added;) {
    const Sum earlier = turn.earlier == 0 ? Sum{} : Sum::read(box);
    has_added = earlier.has_stamp(turn.earlier);
    const ContributionOf<Pass> sum = earlier.contents() + total;
    if (has_added && turn.later == 0) launch.sums().partials.set(shared, sum);
    if (has_added) (turn.later == 0 ? Sum{} : Sum::stamped(sum, turn.earlier + 1)).write(box);
  }
}

template <class Pass, bool only_translations>
class StreamedTiles {
  using Real = typename Pass::Real;
  using Block = TileBlock<Real, Pass::reads_pressure>;
  static constexpr int threads = tile_threads<Pass>;
  static constexpr int tile_words = sizeof(Tile) / sizeof(int);

 public:
  __device__ __forceinline__ StreamedTiles(const PassLaunch<Pass>& launch, const TileRange& range, void* memory)
      : launch_(launch), range_(range), tiles_(static_cast<Tile*>(memory)), index_(range.first + blockIdx.x) {}

  __device__ __forceinline__ void run() {
    if (threadIdx.x < 2 * tile_words)
      reinterpret_cast<int*>(tiles_)[threadIdx.x] = word_of_tile(threadIdx.x / tile_words, threadIdx.x % tile_words);
    __syncthreads();
    incoming_.find(launch_.topology, tiles_[0]);
    fan_ = queue_of(tiles_[0]).fetch(0);
    if (!range_.is_beside_detection) wait_and_hold_next_kernel();
    let_next_kernel_start();
    if (range_.is_beside_detection) see_earlier_kernels(launch_.topology.tiles);
    incoming_.load(launch_.pass);
#pragma unroll 1
    for (int side = 0;; side ^= 1) {
      const Tile& tile = tiles_[side];
      const Block block(tiles_ + 2, tile.node_count, Pass::mixed ? launch_.pass.nodes.pressure_channels : 1);
      put_nodes(tile, block);
      sum_fans(tile, tiles_[side ^ 1], block);
      const int later_word = threadIdx.x < tile_words ? word_of_tile(2, threadIdx.x) : 0;
      finish_nodes(tile, tiles_[side ^ 1], block);
      if (!has_next()) break;
      __syncthreads();
      if (threadIdx.x < tile_words) reinterpret_cast<int*>(tiles_ + side)[threadIdx.x] = later_word;
      index_ += gridDim.x;
    }
    if (range_.is_beside_detection && blockIdx.x == gridDim.x - 1) wait_for_previous_kernel();
  }

 private:
  __device__ __forceinline__ int next() const { return index_ + gridDim.x; }
  __device__ __forceinline__ bool has_next() const { return next() < range_.end; }
  __device__ __forceinline__ int word_of_tile(int ahead, int word) const {
    const int index = min(index_ + ahead * static_cast<int>(gridDim.x), range_.end - 1);
    return __ldg(reinterpret_cast<const int*>(launch_.topology.tiles + index) + word);
  }
  __device__ __forceinline__ FanQueue<FanOf<Pass>> queue_of(const Tile& tile) const {
    return {launch_.connectivity, fans_of<Pass>(launch_.topology), tile.first_fan, tile.fan_count};
  }

  __device__ __forceinline__ void put_nodes(const Tile& tile, const Block& block) {
    incoming_.put(launch_.pass, block);
#pragma unroll 1
    for (int base = incoming_.of_block; base < tile.node_count; base += incoming_.of_block) {
      IncomingNodes<Pass> more;
      more.find(launch_.topology, tile, base);
      more.load(launch_.pass);
      more.put(launch_.pass, block, base);
    }
    __syncthreads();
  }

  __device__ __forceinline__ void sum_fans(const Tile& tile, const Tile& following, const Block& block) const {
    if (threadIdx.x == blockDim.x - 1) prefetch_end(launch_.pass, launch_.topology, tile);
    if (threadIdx.x == blockDim.x - 33 && has_next()) prefetch_start(launch_.pass, launch_.topology, following);
    const Real inversions = fill_slots(launch_.pass, block, queue_of(tile), fan_);
    if (is_step(launch_.pass)) count_inversions(launch_.pass.nodes.inversions, inversions);
  }

  // Holds the barrier that ends the fans' work. Loads are issued on either side of it, and used as late as can be.
  __device__ __forceinline__ void finish_nodes(const Tile& tile, const Tile& following, const Block& block) {
    const Pass& pass = knowing<only_translations>(launch_.pass);
    const int interior_end = Pass::corners_only ? tile.interior_corners : tile.interior_count;
    const int border_end = Pass::corners_only ? tile.interior_count + tile.border_corners : tile.node_count;
    const auto range_of = [&](int local) {
      return launch_.topology.slot_ranges[tile.first_range + min(local, tile.node_count - 1)];
    };
    // The threads that have no interior node take the most border nodes.
    int interior = thread_index();
    int border = tile.interior_count + threads - 1 - interior;
    SlotRange range = range_of(interior);
    auto fetched = interior < interior_end ? pass.fetch(tile.first_interior + interior) : decltype(pass.fetch(0)){};
    SlotRange border_ranges[2]{range_of(border), range_of(border + threads)};
    incoming_.find(launch_.topology, following);
    __syncthreads();
    // The nodes' longer path leaves no registers for loads in flight.
    constexpr bool loads_early = only_translations || !Pass::contributions_cancel || !Pass::unrolled;
    if constexpr (loads_early) incoming_.load(launch_.pass, has_next());
#pragma unroll 1
    while (interior < interior_end) {
      pass.finish(tile.first_interior + interior, fetched, block.template sum<ContributionOf<Pass>>(range));
      if ((interior += threads) >= interior_end) break;
      range = range_of(interior);
      fetched = pass.fetch(tile.first_interior + interior);
    }
    if constexpr (!loads_early) incoming_.load(launch_.pass, has_next());
    fan_ = queue_of(following).fetch(0);
#pragma unroll 1
    for (; border < border_end; border += threads) {
      range = border_ranges[0];
      border_ranges[0] = border_ranges[1];
      if (border + 2 * threads < border_end) border_ranges[1] = range_of(border + 2 * threads);
      deposit(tile.first_border + border - tile.interior_count, block.template sum<ContributionOf<Pass>>(range));
    }
  }

  __device__ __forceinline__ void deposit(int source, const ContributionOf<Pass>& total) const {
    const Topology& topology = launch_.topology;
    if (topology.assembly == Assembly::gather) return launch_.sums().partials.set(source, total);
    const int shared = __ldg(topology.border_nodes + source) - topology.first_shared_node;
    if (topology.turns != nullptr) return add_in_turn(launch_, shared, topology.turns[source], total);
    GpuAtomics::add(launch_.sums().partials.items + shared, total);
  }

  const PassLaunch<Pass>& launch_;
  const TileRange& range_;
  Tile* tiles_;  // in shared memory: the present one and the next, by turns
  int index_;
  IncomingNodes<Pass> incoming_;
  FanOf<Pass> fan_;  // the thread's first
};

template <class Pass, bool only_translations>
__global__ void __launch_bounds__(tile_threads<Pass>, streamed_tiles_per_multiprocessor)
    sum_tiles(const __grid_constant__ PassLaunch<Pass> launch, const __grid_constant__ TileRange range) {
  extern __shared__ Vec4<double> shared_memory[];
  StreamedTiles<Pass, only_translations>(launch, range, shared_memory).run();
}

}  // namespace tetfem::detail
