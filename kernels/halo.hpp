#pragma once

// The sums that cross a `PartitionInterface`. An item is a node that several ranks have, or a surface load on one. Each
// of those ranks adds up the same numbers in the same order, so their copies of the node stay equal.

#include <span>
#include <vector>

#include "kernels/partial_sums.hpp"
#include "kernels/partition_interface.hpp"

namespace tetfem::detail {

/// As many bytes go out to a rank as come in from it.
struct Swap {
  int rank;
  const void* out;
  void* in;
  std::size_t bytes;
};

/// Carries messages between neighbours, one set of swaps at a time.
class Communicator {
 public:
  virtual void start(std::span<const Swap> swaps) = 0;
  virtual void poll() = 0;
  virtual void finish() = 0;
  /// Replaces each value by the sum of all ranks', added in their order.
  virtual void sum(std::span<double> values) = 0;
  [[nodiscard]] virtual bool reaches_gpu_memory() const = 0;

 protected:
  ~Communicator() = default;
};

/// The message to or from one rank: a slot for each node that both have, and then for each of those nodes' loads.
struct Neighbour {
  int rank;
  int first_slot;
  int nodes;
  int loads;
};

inline constexpr std::int32_t own_slot = -1;

template <class Real>
struct Halo {
  int node_count, load_count, slot_count;
  const std::int32_t* places;       // per item: its node, or its index in `NodeFields::loads`. Nodes come first
  const std::int32_t* slot_starts;  // per item, and one more
  const std::int32_t* slots;        // of each item, in the order of the ranks
  Vec3<Real>* own;                  // per item, this rank's sum
  // A slot is as wide as what the pass sums.
  Vec3<Real>* out;
  Vec3<Real>* in;

  // In host memory.
  const Neighbour* neighbours;
  int neighbour_count;
  Communicator* communicator;

  /// `swaps` keeps its memory from one call to the next.
  void start_swaps(Traffic traffic, std::vector<Swap>& swaps) const {
    const std::size_t width = traffic == Traffic::numbers ? sizeof(Real) : sizeof(Vec3<Real>);
    swaps.clear();
    for (const auto& [rank, first_slot, nodes, loads] : std::span(neighbours, neighbour_count)) {
      swaps.push_back({rank, reinterpret_cast<const std::byte*>(out) + first_slot * width,
                       reinterpret_cast<std::byte*>(in) + first_slot * width,
                       (nodes + (traffic == Traffic::vectors_and_loads ? loads : 0)) * width});
    }
    communicator->start(swaps);
  }
};

/// Puts this rank's sums into the messages or, once the others' have come, puts the totals in their place.
template <class Real, bool packing>
struct HaloStage {
  Topology topology;
  Vec4<Real>* partials;
  NodeLoad<Real>* loads;
  Halo<Real> halo;
  Traffic traffic;

  HaloStage(const Problem<Real>& problem, const Halo<Real>& items, Traffic kind)
      : topology(problem.topology),
        partials(problem.partials),
        loads(problem.nodes.loads),
        halo(items),
        traffic(kind) {}

  [[nodiscard]] TETFEM_INLINE int size() const {
    return halo.node_count + (traffic == Traffic::vectors_and_loads ? halo.load_count : 0);
  }

  TETFEM_INLINE void operator()(int item) const {
    if (item >= halo.node_count) {
      Vec3<Real>& weight = loads[halo.places[item]].weight;
      if constexpr (packing) {
        pack(item, weight);
      } else {
        weight = total_of<Vec3<Real>>(item);
      }
    } else if (traffic == Traffic::numbers) {
      visit_node<Real>(item);
    } else {
      visit_node<Vec3<Real>>(item);
    }
  }

 private:
  template <class Contribution>
  TETFEM_INLINE void visit_node(int item) const {
    const int node = halo.places[item];
    const PartialSums<Contribution, void> sums{PartialArray<Contribution>(partials), topology};
    if constexpr (packing) {
      pack(item, sums.collect(node, sums.template first_sources<1>(node)));
    } else if (topology.assembly == Assembly::gather) {
      const std::int32_t* start = topology.source_starts + (node - topology.first_shared_node);
      sums.partials.set(topology.sources[start[0]], total_of<Contribution>(item));
      for (int i = start[0] + 1; i < start[1]; ++i) sums.partials.set(topology.sources[i], Contribution{});
    } else {
      sums.partials.set(node - topology.first_shared_node, total_of<Contribution>(item));
    }
  }

  template <class Contribution>
  TETFEM_INLINE Contribution& at(int item, int slot, Vec3<Real>* message) const {
    return slot == own_slot ? reinterpret_cast<Contribution*>(halo.own)[item]
                            : reinterpret_cast<Contribution*>(message)[slot];
  }

  template <class Contribution>
  TETFEM_INLINE void pack(int item, const Contribution& contribution) const {
    for (int i = halo.slot_starts[item]; i < halo.slot_starts[item + 1]; ++i)
      at<Contribution>(item, halo.slots[i], halo.out) = contribution;
  }

  template <class Contribution>
  [[nodiscard]] TETFEM_INLINE Contribution total_of(int item) const {
    Contribution total{};
    for (int i = halo.slot_starts[item]; i < halo.slot_starts[item + 1]; ++i) {
      total = total + at<Contribution>(item, halo.slots[i], halo.in);
    }
    return total;
  }
};

}  // namespace tetfem::detail
