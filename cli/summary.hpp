#pragma once

// What fem_solve tells a script, as JSON.

#include <filesystem>

#include "cli/outcome.hpp"
#include "report/page_json.hpp"
#include "tetfem/io.hpp"

namespace tetfem::cli {

using detail::Json;
using detail::json_text;

[[nodiscard]] Json problem_json(const std::string& status, const Scene& scene, const Model& model);
[[nodiscard]] Json run_json(const Scene& scene, const Model& model, const Outcome& outcome);

void write_check_summary(const std::filesystem::path& path, const Scene& scene, const Model& model);
void write_run_summary(const std::filesystem::path& path, const Scene& scene, const Model& model,
                       const Outcome& outcome);

}  // namespace tetfem::cli
