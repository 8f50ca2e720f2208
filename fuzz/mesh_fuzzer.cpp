#include <cstdio>
#include <cstdlib>

#include "io/formats/formats.hpp"
#include "tests/support/mesh_promises.hpp"
#include "tetfem/error.hpp"

namespace {

// Form feeds divide the input into the files of a mesh that has several. Nothing is read from the disk.
std::optional<std::string> file_in(std::string_view bytes, const std::filesystem::path& path) {
  if (path.extension() != ".node" && path.extension() != ".ele" && path.extension() != ".face" &&
      path.extension() != ".inp") {
    return std::string(bytes);
  }
  const bool is_deck = path.extension() == ".inp";
  for (const char* name : is_deck ? std::array{"a.inp", "b.inp", "c.inp"} : std::array{"a.node", "a.ele", "a.face"}) {
    const std::size_t end = bytes.find('\f');
    if (path == name) return std::string(bytes.substr(0, end));
    if (end == std::string_view::npos) break;
    bytes.remove_prefix(end + 1);
  }
  return std::nullopt;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  try {
    const std::string broken = tetfem::testing::broken_promise(
        tetfem::detail::parse_mesh(TETFEM_FUZZED_FILE, [&](const auto& path) { return file_in(bytes, path); }));
    if (broken.empty()) return 0;
    static_cast<void>(std::fprintf(stderr, "%s\n", broken.c_str()));
    std::abort();
  } catch (const tetfem::InputError&) {
    return 0;
  }
}
