#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "io/formats/scanner.hpp"

namespace tetfem::detail {

/// The files of one mesh, and the work that may be spent on them.
class Input {
 public:
  /// Gives the bytes of a file, or nothing if there is no such file.
  using Loader = std::function<std::optional<std::string>(const std::filesystem::path&)>;

  Input(std::filesystem::path path, Loader loader);

  /// Of the file that the user named.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] Scanner open();
  /// A file that belongs with it, if it exists. Scanners are good for as long as this object lives.
  [[nodiscard]] std::optional<Scanner> open(const std::filesystem::path& path);
  /// The same for binary data, which has no byte-order mark.
  [[nodiscard]] std::optional<std::string_view> bytes_of(const std::filesystem::path& path);

  /// A few bytes can stand for many items: instances, includes, ranges, sets of sets. Readers declare such items
  /// before they make them, and are stopped once the total is out of proportion to the files.
  void spend(std::size_t items, const Scanner& place);
  /// Adds to the files' size, for data that was stored compressed.
  void credit(std::size_t bytes) { bytes_ += bytes; }

 private:
  std::filesystem::path path_;
  Loader loader_;
  std::map<std::string, std::string> files_;
  std::size_t bytes_ = 0;
  std::size_t spent_ = 0;
};

}  // namespace tetfem::detail
