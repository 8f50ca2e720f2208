#pragma once

#include <fmt/core.h>

#include <cstdio>
#include <utility>

namespace tetfem::cli {

/// Prints and flushes. A failure is ignored: a closed pipe must not cost the run its result.
template <class... Values>
void say(std::FILE* stream, fmt::format_string<Values...> format, Values&&... values) {
  static_cast<void>(std::fputs(fmt::format(format, std::forward<Values>(values)...).c_str(), stream));
  static_cast<void>(std::fflush(stream));
}

}  // namespace tetfem::cli
