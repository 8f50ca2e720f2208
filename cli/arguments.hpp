#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "tetfem/options.hpp"
#include "tetfem/setup.hpp"

namespace tetfem::cli {

struct Arguments {
  std::filesystem::path input;
  std::vector<std::filesystem::path> outputs;
  std::filesystem::path summary;  // empty for none
  bool check_only = false;
  Options options;
  Setup setup;
};

/// Empty after `--help` or `--version`, which it prints. Throws `InputError`.
[[nodiscard]] std::optional<Arguments> parse_arguments(int argc, const char* const* argv);

}  // namespace tetfem::cli
