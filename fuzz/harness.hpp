#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "tetfem/options.hpp"

namespace tetfem::fuzz {

inline constexpr Options one_thread{.device = Device::cpu, .threads = 1};

[[nodiscard]] inline std::filesystem::path fixtures() {
  return std::filesystem::path(TETFEM_SOURCE_DIR) / "tests/compatibility";
}

/// A temporary file, for readers that take a path.
class InputFile {
 public:
  explicit InputFile(const std::string& name)
      : path_(std::filesystem::temp_directory_path() / ("tetfem-fuzz-" + std::to_string(getpid()) + "-" + name)) {}
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile() { unlink(path_.c_str()); }

  [[nodiscard]] const std::filesystem::path& holding(const std::string& bytes) const {
    unlink(path_.c_str());  // some file systems write a file out when it is cut to nothing and filled again
    std::ofstream(path_, std::ios::binary) << bytes;
    return path_;
  }

 private:
  std::filesystem::path path_;
};

}  // namespace tetfem::fuzz
