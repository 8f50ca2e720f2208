#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <string>

namespace tetfem::detail {

/// With the dot, in lower case.
[[nodiscard]] std::string extension_of(const std::filesystem::path& path);

/// Throws `InputError` unless a file can be made at `path`.
void check_writable(const std::filesystem::path& path);

/// Lets `write` fill a temporary file beside `path`, then renames it. Throws `SystemError`, leaving any old file as it
/// was.
void write_whole(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

}  // namespace tetfem::detail
