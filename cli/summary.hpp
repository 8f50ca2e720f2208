#pragma once

// What fem_solve tells a script, as JSON.

#include <filesystem>

#include "cli/outcome.hpp"
#include "mesh/quality.hpp"
#include "tetfem/io.hpp"

namespace tetfem::cli {

void write_check_summary(const std::filesystem::path& path, const Scene& scene, const Model& model,
                         const detail::MeshQuality& quality);
void write_run_summary(const std::filesystem::path& path, const Scene& scene, const Model& model,
                       const Outcome& outcome);

}  // namespace tetfem::cli
