#include "tests/support/scratch_folder.hpp"

#include <unistd.h>

#include <fstream>
#include <sstream>

namespace tetfem::testing {

std::string text_in(const std::filesystem::path& path) {
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

std::vector<std::vector<double>> rows_in(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::vector<std::vector<double>> rows;
  std::string line;
  std::getline(file, line);
  while (std::getline(file, line)) {
    std::istringstream cells(line);
    std::vector<double>& row = rows.emplace_back();
    for (std::string text; std::getline(cells, text, ',');) row.push_back(std::stod(text));
  }
  return rows;
}

InScratchFolder::InScratchFolder()
    : folder(std::filesystem::temp_directory_path() / ("tetfem é " + std::to_string(getpid()))) {
  std::filesystem::remove_all(folder);
  std::filesystem::create_directory(folder);
}

InScratchFolder::~InScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
}

std::filesystem::path InScratchFolder::save(const std::string& name, const std::string& text) const {
  std::ofstream(folder / name, std::ios::binary) << text;
  return folder / name;
}

}  // namespace tetfem::testing
