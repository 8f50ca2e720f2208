#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

namespace tetfem::testing {

[[nodiscard]] std::string text_in(const std::filesystem::path& path);
/// The numbers of a CSV file below its header: [rows][columns].
[[nodiscard]] std::vector<std::vector<double>> rows_in(const std::filesystem::path& path);

/// Gives each test an empty folder, whose name has a space and an accent.
class InScratchFolder : public ::testing::Test {
 protected:
  InScratchFolder();
  ~InScratchFolder() override;

  /// Returns the file's path.
  std::filesystem::path save(const std::string& name, const std::string& text) const;

  std::filesystem::path folder;
};

}  // namespace tetfem::testing
