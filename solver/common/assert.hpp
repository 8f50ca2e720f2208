#pragma once

#include <string>

#include "tetfem/error.hpp"

namespace tetfem::detail {

/// For what the library itself must keep true. It is checked in every build, and throws, since the library never
/// aborts. Keep it out of the kernels. Clang 14, which builds the fuzzers, has no `std::source_location`.
inline void assert_that(bool holds, const char* invariant, const char* function = __builtin_FUNCTION()) {
  if (!holds) throw Error(std::string("a defect in tetfem: expected that ") + invariant + ", in " + function);
}

}  // namespace tetfem::detail
