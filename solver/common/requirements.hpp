#pragma once

// Checks of the arguments of calls between steps. They throw `InputError`, and otherwise allocate nothing.

#include <cstddef>

namespace tetfem::detail {

/// `kind` names a list of the set-up, which has `count` items.
void require_item(int index, std::size_t count, const char* kind);
/// An array must have an entry for each of the mesh's `wanted` things, which `of` names.
void require_size(std::size_t size, std::size_t wanted, const char* of);
void require_reach(double reach);

}  // namespace tetfem::detail
