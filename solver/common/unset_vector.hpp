#pragma once

#include <memory>
#include <vector>

namespace tetfem::detail {

template <class T>
struct UnsetAllocator : std::allocator<T> {
  template <class Item>
  void construct(Item* place) {
    std::uninitialized_default_construct_n(place, 1);
  }
};

/// Its new items are not zeroed. The threads that fill it then share the cost of the memory's first use.
template <class T>
using UnsetVector = std::vector<T, UnsetAllocator<T>>;

}  // namespace tetfem::detail
