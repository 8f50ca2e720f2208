#pragma once

#include <source_location>
#include <string>

#include "tetfem/error.hpp"

namespace tetfem::detail {

/// For what the library itself must keep true. It is checked in every build, and throws, since the library never
/// aborts. Keep it out of the kernels.
inline void assert_that(bool holds, const char* invariant,
                        const std::source_location& place = std::source_location::current()) {
  if (!holds)
    throw Error(std::string("a defect in tetfem: expected that ") + invariant + ", in " + place.function_name());
}

}  // namespace tetfem::detail
