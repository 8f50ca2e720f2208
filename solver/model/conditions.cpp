#include "solver/model/conditions.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tetfem::detail {

int Conditions::find_control(std::string_view key) const {
  const auto found = std::ranges::find(controls, key, &Control::key);
  return found == controls.end() ? -1 : static_cast<int>(found - controls.begin());
}

int Conditions::control_of(std::string_view list, int index, std::string_view member) const {
  fmt::memory_buffer key;
  fmt::format_to(std::back_inserter(key), "{}[{}].{}", list, index, member);
  const int found = find_control({key.data(), key.size()});
  assert_that(found >= 0, "each item of the set-up has its controls");
  return found;
}

}  // namespace tetfem::detail
