#pragma once

// The flat layout on the CPU: one element a lane. Included once per instruction set.

#include "kernels/cpu/assembly.hpp"

namespace tetfem::detail {
namespace {

/// What `count` consecutive elements give one of their corners. All passes share this: unrolled over the lanes and the
/// strategies in each of them, it would be nearly half of all the code to compile.
template <class Real, class Sums, class Contribution>
TETFEM_OUTLINE void deposit_lanes(const Sums& shared, int first, int count, int corner,
                                  const Contribution& contribution) {
  const Topology topology = shared.topology;  // a copy, which no store can change
  const Sums sums{shared.partials, topology};
  for_each_lane(contribution, [&](int lane, auto value) {
    if (lane >= count) return;
    const int source = flat_source(topology.unit_count, first + lane, corner);
    const int node = node_of_element(topology.tets, topology.quadratic, first + lane, corner);
    if (!topology.quadratic && has_left(topology.tets[first + lane])) value = decltype(value){};
    if (topology.weights != nullptr) value *= static_cast<Real>(topology.weights[first + lane]);
    if constexpr (std::is_arithmetic_v<decltype(value)>) {
      sums.deposit(source, node, value);
    } else {
      sums.deposit(source, node, {value[0], value[1], value[2]});
    }
  });
}

/// Up to a pack of consecutive elements, as fans of length 1. Spare lanes repeat the last one, and store nothing.
template <class Pass>
struct ElementLanes {
  using Real = typename Pass::Real;
  using T = Pack<Real>;
  using Contribution = typename Pass::template Contribution<T>;

  const NodeFields<Real>& nodes;
  const CpuSums<Pass>& sums;
  int first;
  int count;
  int channel;

  [[nodiscard]] static constexpr int length() { return 1; }
  [[nodiscard]] TETFEM_INLINE ElementPlace place(int /*k*/) const { return {first, 0, count}; }

  [[nodiscard]] TETFEM_INLINE int node(int lane, int corner) const {
    return node_of_element(sums.topology.tets, Pass::quadratic, first + smaller(lane, count - 1), corner);
  }

  [[nodiscard]] TETFEM_INLINE Corner<T> load(int corner) const {
    int ids[T::width];
    for (int lane = 0; lane < T::width; ++lane) ids[lane] = node(lane, corner);
    const auto vectors = [&](const Vec4<Real>* field) {
      return load_transposed<Real>([&](int lane) -> const Vec4<Real>& { return field[ids[lane]]; }).xyz;
    };
    Corner<T> loaded{vectors(nodes.rest), vectors(nodes.displacement), T(0)};
    if constexpr (Pass::reads_pressure) {
      for (int lane = 0; lane < T::width; ++lane) loaded.pressure.lanes[lane] = pressure_at(nodes, ids[lane], channel);
    }
    return loaded;
  }

  TETFEM_INLINE void store(int corner, const Contribution& contribution) const {
    deposit_lanes<Real>(sums, first, count, corner, contribution);
  }
  TETFEM_INLINE void store_ring(int /*k*/, const Contribution& contribution) const { store(2, contribution); }
  TETFEM_INLINE void store_ends(const Contribution& origin, const Contribution& axis, const Contribution& last) const {
    store(0, origin);
    store(1, axis);
    store(3, last);
  }
};

template <class Pass>
[[gnu::flatten, gnu::noinline]] void sum_elements(const Pass& pass, const CpuSums<Pass>& sums, int first, int end) {
  while (first < end) {
    ElementLanes<Pass> lanes{pass.nodes, sums, first, of_one_material(pass, first, end - first),
                             channel_of(pass, first)};
    Pack<typename Pass::Real> inversions(0);
    walk(pass, lanes, inversions);
    for (int lane = 0; lane < lanes.count && sums.topology.weights != nullptr && is_step(pass); ++lane) {
      if (2 * sums.topology.weights[first + lane] <= 1) inversions.lanes[lane] = 0;
    }
    count_inversions(pass, sum_of_first(inversions, lanes.count));
    first += lanes.count;
  }
}

}  // namespace
}  // namespace tetfem::detail
