#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <map>
#include <regex>

#include "tetfem/mesh_file.hpp"

namespace tetfem::testing {

/// Bytes by file name.
using Files = std::map<std::string, std::string>;
using Members = std::vector<std::int32_t>;

[[nodiscard]] inline bool has(const std::string& name, const char* pattern) {
  return std::regex_search(name, std::regex(pattern));
}

/// A path under tests/meshes.
[[nodiscard]] std::filesystem::path mesh_path(const std::string& name);
[[nodiscard]] std::string bytes_of(const std::string& name);
/// Fails the test if `from` is not there.
[[nodiscard]] std::string replaced(std::string text, const std::string& from, const std::string& to);

/// Reads the file `name` out of `files`, and checks the promises of `MeshFile`.
[[nodiscard]] MeshFile parse(const std::string& name, const Files& files);
[[nodiscard]] MeshFile parse(const std::string& name, const std::string& bytes);
/// The message with which it is refused, or "accepted".
[[nodiscard]] std::string refusal(const std::string& name, const Files& files);
[[nodiscard]] std::string refusal(const std::string& name, const std::string& bytes);

[[nodiscard]] double volume_of(const TetMesh& mesh);
/// Empty if there is none of that name or tag.
[[nodiscard]] Members members_of(const std::vector<Group>& groups, const std::string& name);
[[nodiscard]] Members members_of(const std::vector<Group>& groups, std::int64_t tag);
[[nodiscard]] std::vector<double> values_of(const std::vector<DataArray>& arrays, const std::string& name);

}  // namespace tetfem::testing
