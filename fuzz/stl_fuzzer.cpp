#include "io/formats/formats.hpp"
#include "solver/contact/distance_grid.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tetfem::detail;
  try {
    Input input("a.stl", [&](const auto& /*path*/) { return std::string(reinterpret_cast<const char*>(data), size); });
    static_cast<void>(sample_distances(read_stl(input), 4, Setting("tool")));
  } catch (const tetfem::InputError&) {
    return 0;
  }
  return 0;
}
