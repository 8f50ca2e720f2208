#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tetfem::detail {

/// The candidate that takes the fewest edits to reach, whatever the letter case. There must be one.
[[nodiscard]] std::string nearest_word(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace tetfem::detail
