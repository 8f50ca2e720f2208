#include "tests/support/reading.hpp"

#include <fstream>
#include <sstream>

#include "io/formats/formats.hpp"
#include "mesh/geometry.hpp"
#include "tests/support/mesh_promises.hpp"
#include "tetfem/error.hpp"

namespace tetfem::testing {

std::filesystem::path mesh_path(const std::string& name) {
  return std::filesystem::path(TETFEM_SOURCE_DIR) / "tests" / "meshes" / name;
}

std::string bytes_of(const std::string& name) {
  std::ostringstream bytes;
  EXPECT_TRUE(bytes << std::ifstream(mesh_path(name), std::ios::binary).rdbuf()) << name;
  return bytes.str();
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  std::size_t at = text.find(from);
  EXPECT_NE(at, std::string::npos) << from;
  for (; at != std::string::npos; at = text.find(from, at + to.size())) text.replace(at, from.size(), to);
  return text;
}

MeshFile parse(const std::string& name, const Files& files) {
  MeshFile file = detail::parse_mesh(name, [&](const std::filesystem::path& path) {
    const auto entry = files.find(path.string());
    return entry == files.end() ? std::nullopt : std::optional(entry->second);
  });
  EXPECT_EQ(broken_promise(file), "") << name;
  return file;
}

MeshFile parse(const std::string& name, const std::string& bytes) { return parse(name, Files{{name, bytes}}); }

std::string refusal(const std::string& name, const Files& files) {
  try {
    static_cast<void>(parse(name, files));
    return "accepted";
  } catch (const InputError& error) {
    EXPECT_THAT(error.what(), ::testing::StartsWith(name + ": "));
    return error.what();
  }
}

std::string refusal(const std::string& name, const std::string& bytes) { return refusal(name, Files{{name, bytes}}); }

double volume_of(const TetMesh& mesh) {
  double volume = 0;
  for (const Tet& tet : mesh.tets) volume += std::abs(detail::signed_volume(mesh.nodes, tet));
  return volume;
}

Members members_of(const std::vector<Group>& groups, const std::string& name) {
  const auto group = std::ranges::find(groups, name, &Group::name);
  return group == groups.end() ? Members() : group->members;
}

Members members_of(const std::vector<Group>& groups, std::int64_t tag) {
  const auto group = std::ranges::find_if(groups, [&](const Group& candidate) { return candidate.tag == tag; });
  return group == groups.end() ? Members() : group->members;
}

std::vector<double> values_of(const std::vector<DataArray>& arrays, const std::string& name) {
  const auto array = std::ranges::find(arrays, name, &DataArray::name);
  return array == arrays.end() ? std::vector<double>() : array->values;
}

}  // namespace tetfem::testing
