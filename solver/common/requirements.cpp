#include "solver/common/requirements.hpp"

#include <fmt/core.h>

#include <utility>

#include "tetfem/error.hpp"

namespace tetfem::detail {

void require_item(int index, std::size_t count, const char* kind) {
  if (index < 0 || std::cmp_greater_equal(index, count)) {
    throw InputError(fmt::format("there is no {} {}; the set-up has {}, numbered from 0", kind, index, count));
  }
}

void require_size(std::size_t size, std::size_t wanted, const char* of) {
  if (size != wanted)
    throw InputError(fmt::format("an array has {} entries, but the mesh has {} {}", size, wanted, of));
}

void require_reach(double reach) {
  if (!(reach >= 0)) throw InputError(fmt::format("a grasp's reach must be 0 or more, not {}", reach));
}

}  // namespace tetfem::detail
