#pragma once

#include "tetfem/io.hpp"

namespace tetfem::detail {

/// The files that a run writes.
struct Outputs {
  std::vector<std::filesystem::path> results{};  ///< Of the last state: `.vtu`, `.vtk` or `.csv`.
  std::vector<std::filesystem::path> series{};   ///< `.pvd`.
  std::filesystem::path history{};               ///< Empty for none.
};

/// Sorts `named` by extension. What is not named goes in the current folder: `<stem>_result.vtu`, and
/// `<stem>_history.csv` if the scene has probes.
[[nodiscard]] Outputs choose_outputs(const Scene& scene, const std::vector<std::filesystem::path>& named,
                                     const std::filesystem::path& history);

/// Throws `InputError` unless every output, frame and one of `others` can be written, and would replace neither
/// another of them nor an input. Empty paths are skipped.
void check_outputs(const Scene& scene, const Outputs& outputs, const std::vector<std::filesystem::path>& others = {});

/// What `outputs.results` need.
[[nodiscard]] ResultFields fields_for(const Outputs& outputs);

}  // namespace tetfem::detail
