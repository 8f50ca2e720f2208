#pragma once

#include "solver/common/part.hpp"

namespace tetfem::detail {

/// The lists of a `Halo`, in host memory.
struct HaloLayout {
  int node_count = 0;
  int slot_count = 0;
  std::vector<std::int32_t> places;
  Csr slots;
  std::vector<Neighbour> neighbours;
};

/// Per node of the part, `number` gives the device's, and `surface_loads` the indices of the loads that stages find.
[[nodiscard]] HaloLayout lay_out_halo(const Part& part, std::span<const std::int32_t> number, const Csr& surface_loads);

}  // namespace tetfem::detail
