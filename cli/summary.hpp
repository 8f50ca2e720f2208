#pragma once

// What fem_solve tells a script, as JSON.

#include <nlohmann/json_fwd.hpp>

#include <filesystem>

#include "cli/outcome.hpp"
#include "tetfem/io.hpp"

namespace tetfem::cli {

using Json = nlohmann::ordered_json;

[[nodiscard]] Json problem_json(const std::string& status, const Scene& scene, const Model& model);
[[nodiscard]] Json run_json(const Scene& scene, const Model& model, const Outcome& outcome);
/// Valid UTF-8, though a mesh file's names may be in any encoding. On one line if `indent` is negative.
[[nodiscard]] std::string json_text(const Json& json, int indent = -1);

void write_check_summary(const std::filesystem::path& path, const Scene& scene, const Model& model);
void write_run_summary(const std::filesystem::path& path, const Scene& scene, const Model& model,
                       const Outcome& outcome);

}  // namespace tetfem::cli
