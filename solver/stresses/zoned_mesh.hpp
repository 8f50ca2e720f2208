#pragma once

#include "mesh/parallel.hpp"
#include "solver/common/unset_vector.hpp"
#include "solver/model/model_data.hpp"

namespace tetfem::detail {

/// A model's mesh, cut apart between its zones (see `MaterialSet`). A node has a copy for each zone that uses it.
class ZonedMesh {
 public:
  explicit ZonedMesh(const ModelData& model);

  [[nodiscard]] int copies() const { return count_of(copies_.items); }
  /// The model's node.
  [[nodiscard]] int original(int copy) const { return copies_.items[copy]; }
  /// A zone's copies are numbered from its own first to that of the next zone.
  [[nodiscard]] int first_copy(int zone) const { return copies_.offsets[zone]; }
  [[nodiscard]] int zones() const { return copies_.rows(); }
  /// In the order of the tetrahedron's nodes.
  [[nodiscard]] std::span<const std::int32_t> copies_of(int tet) const {
    return std::span(copy_of_use_).subspan(std::size_t{1} * tet * nodes_per_tet_, nodes_per_tet_);
  }

  /// For each copy, what `add(sums, copy, tet, place in the tetrahedron)` adds up over its tetrahedra on all ranks.
  template <std::size_t width, class Add>
  [[nodiscard]] UnsetVector<std::array<double, width>> gather(Add add) const {
    UnsetVector<std::array<double, width>> sums(copies());
    parallel_for(copies(), light_work / 32, [&](int copy) {
      std::array<double, width> sum{};
      for (const int use : uses_[copy]) add(sum, copy, use / nodes_per_tet_, use % nodes_per_tet_);
      sums[copy] = sum;
    });
    sum_across_interface(width, [&](int copy) { return std::span<double>(sums[copy]); });
    return sums;
  }

 private:
  void sum_across_interface(std::size_t width, const std::function<std::span<double>(int)>& row_of) const;

  const ModelData& model_;
  int nodes_per_tet_;
  Csr copies_;                             // per zone, the nodes that it has, rising
  UnsetVector<std::int32_t> copy_of_use_;  // [tets][nodes of each]
  Csr uses_;                               // per copy, its places in that
};

}  // namespace tetfem::detail
