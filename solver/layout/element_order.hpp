#pragma once

#include "solver/layout/plan.hpp"

namespace tetfem::detail {

/// Where the model's tetrahedra stand in the fields of a `MaterialTable`.
struct ElementOrder {
  int unit_count = 0;
  std::vector<std::int32_t> tet_at;  // [k][unit]; -1 past the end of a fan

  /// Fields in the model's order, laid out for the kernels.
  template <class To, class From>
  [[nodiscard]] std::vector<To> arranged(const std::vector<From>& fields, std::size_t tet_count) const {
    std::vector<To> out(fields.size() / tet_count * tet_at.size());
    for (std::size_t field = 0; field < fields.size() / tet_count; ++field) {
      for (std::size_t at = 0; at < tet_at.size(); ++at) {
        if (tet_at[at] >= 0) out[field * tet_at.size() + at] = static_cast<To>(fields[field * tet_count + tet_at[at]]);
      }
    }
    return out;
  }
};

/// Set-up does not carry element numbers along, since most problems need none. This finds them again by their nodes.
[[nodiscard]] ElementOrder find_element_order(const ModelData& model, const Plan& plan);

}  // namespace tetfem::detail
