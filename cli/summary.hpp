#pragma once

#include <filesystem>

#include "cli/outcome.hpp"

namespace tetfem::cli {

/// The JSON summary. With no outcome, its status is "checked".
void write_summary(const std::filesystem::path& path, const Model& model, const Outcome* outcome);

}  // namespace tetfem::cli
