#pragma once

#include <cstdint>

#include "gpu/portable.hpp"
#include "mesh/csr.hpp"

namespace tetfem::detail {

/// A `Csr` that host or device code can read.
struct CsrView {
  const std::int32_t* offsets = nullptr;
  const std::int32_t* items = nullptr;
  int rows = 0;
};

/// Which vertices may not share a colour. A view: the rows must outlive it. Conflicts may repeat, and loops are
/// ignored.
struct ConflictGraph {
  CsrView links;  // per vertex: its neighbours or, if there are `users`, the resources it uses
  CsrView users;  // per resource: the vertices that use it

  /// From symmetric adjacency lists.
  static ConflictGraph of_neighbours(const Csr& neighbours) { return {view(neighbours), {}}; }

  /// Vertices conflict if they use the same resource, as elements do that share a node. `users` is the transpose of
  /// `resources`. This is far smaller than the lists of neighbours.
  static ConflictGraph of_sharing(const Csr& resources, const Csr& users) { return {view(resources), view(users)}; }

  /// Visits the neighbours. `lanes` callers, each with its own `lane`, share the work.
  template <class Visit>
  TETFEM_INLINE void for_each_neighbour(int vertex, Visit visit, int lane = 0, int lanes = 1) const {
    const auto visit_row = [&](const CsrView& lists, int row) {
      for (int i = lists.offsets[row] + lane; i < lists.offsets[row + 1]; i += lanes) {
        if (lists.items[i] != vertex) visit(lists.items[i]);
      }
    };
    if (users.offsets == nullptr) return visit_row(links, vertex);
    for (int i = links.offsets[vertex]; i < links.offsets[vertex + 1]; ++i) visit_row(users, links.items[i]);
  }

 private:
  static CsrView view(const Csr& csr) { return {csr.offsets.data(), csr.items.data(), csr.rows()}; }
};

}  // namespace tetfem::detail
