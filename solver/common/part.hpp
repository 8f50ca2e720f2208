#pragma once

// A model may be one rank's part of a larger one. Every rank then makes the same calls on its simulation.

#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "kernels/halo.hpp"
#include "mesh/csr.hpp"

namespace tetfem::detail {

/// The processes that share a mesh.
class Ranks : public Communicator {
 public:
  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// `all` gets every rank's `own`, in their order.
  virtual void all_gather(std::span<const std::byte> own, std::span<std::byte> all) = 0;
  void sum(std::span<double> values) final;

 protected:
  ~Ranks() = default;
};

/// How a part fits into the whole. A whole model's is empty, and its sums over the ranks cost nothing.
struct Part {
  Ranks* ranks = nullptr;
  std::vector<std::int32_t> input_tet;   // per tetrahedron, its number in the whole input
  std::vector<std::int32_t> neighbours;  // the ranks that have some of its nodes, rising
  Csr shared;                            // per neighbour, those nodes, rising
  std::vector<std::uint8_t> ghost;       // per node: 1 if a lower rank has it, and so counts it

  [[nodiscard]] bool is_whole() const { return ranks == nullptr; }
  [[nodiscard]] int rank() const { return is_whole() ? 0 : ranks->rank(); }
  [[nodiscard]] int count() const { return is_whole() ? 1 : ranks->size(); }
  /// One rank speaks for all.
  [[nodiscard]] bool leads() const { return rank() == 0; }
  [[nodiscard]] bool counts(int node) const { return is_whole() || ghost[node] == 0; }

  /// Replaces each value by the `merge` of all ranks', in their order, so that all get the same bits on every run.
  template <class T, class Merge>
  requires std::is_trivially_copyable_v<T>
  void merge_each(std::span<T> values, Merge merge) const {
    if (is_whole() || values.empty()) return;
    std::vector<T> all(values.size() * ranks->size());
    ranks->all_gather(std::as_bytes(values), std::as_writable_bytes(std::span(all)));
    for (std::size_t i = 0; i < all.size(); ++i) {
      T& value = values[i % values.size()];
      value = i < values.size() ? all[i] : merge(value, all[i]);
    }
  }

  template <class T, class Merge>
  [[nodiscard]] T merged(T value, Merge merge) const {
    merge_each(std::span(&value, 1), merge);
    return value;
  }

  template <class T>
  [[nodiscard]] T sum(T value) const {
    return merged(value, [](T a, T b) { return a + b; });
  }
  template <class T>
  [[nodiscard]] T most(T value) const {
    return merged(value, [](T a, T b) { return a < b ? b : a; });
  }
  template <class T>
  [[nodiscard]] T least(T value) const {
    return merged(value, [](T a, T b) { return b < a ? b : a; });
  }
  [[nodiscard]] bool any(bool holds) const { return most(holds ? 1 : 0) != 0; }
  /// Returns once every rank has called it.
  void meet() const { static_cast<void>(any(false)); }

  /// Adds to each node's value what the neighbours have for it.
  void sum_across_interface(std::span<double> per_node) const;
};

}  // namespace tetfem::detail
