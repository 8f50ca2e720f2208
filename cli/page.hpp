#pragma once

// The page of `--report`.

#include "cli/outcome.hpp"
#include "report/recording.hpp"
#include "tetfem/io.hpp"

namespace tetfem::cli {

void write_check_page(const std::filesystem::path& path, const Scene& scene, const Model& model);
void write_run_page(const std::filesystem::path& path, const Scene& scene, const Model& model, const Outcome& outcome,
                    const detail::Recording& recording);

}  // namespace tetfem::cli
