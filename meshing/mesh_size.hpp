#pragma once

#include "meshing/shells.hpp"

namespace tetfem::detail {

/// The edge length to aim for, in m: `wanted`, or a choice if that is 0. Throws `InputError` for an absurd one.
[[nodiscard]] double settle_size(std::span<const Shell> shells, double wanted);

/// Throws `InputError` if the size does not suit a shape with these bounds.
void check_size(const Box& bounds, double size);

}  // namespace tetfem::detail
