#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "cli/monitor.hpp"
#include "io/recorded_run.hpp"
#include "tetfem/io.hpp"

namespace tetfem::cli {

struct Arguments {
  std::filesystem::path input;
  std::vector<std::filesystem::path> outputs;
  std::filesystem::path history;     // empty for the default
  std::filesystem::path summary;     // empty for none
  std::filesystem::path report;      // empty for none
  std::filesystem::path unloaded;    // empty for none
  std::filesystem::path saved_mesh;  // empty for none
  detail::Checkpointing checkpointing;
  bool check_only = false;
  std::optional<int> view_port;  // 0 for any
  Options options;
  bool names_gpu = false;
  ProgressStyle progress = ProgressStyle::adaptive;
  SceneOverrides overrides;
};

/// Empty after `--help` or `--version`, which it prints. Throws `InputError`.
[[nodiscard]] std::optional<Arguments> parse_arguments(int argc, const char* const* argv,
                                                       const char* program = "fem_solve");

}  // namespace tetfem::cli
