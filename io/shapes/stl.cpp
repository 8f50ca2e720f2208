#include "io/shapes/shapes.hpp"

namespace tetfem::detail {
namespace {

constexpr std::size_t stl_title_bytes = 80;
constexpr std::size_t stl_facet_bytes = 50;  // a normal, three corners and two spare bytes

// Binary files too can start with "solid", so the size decides.
bool is_binary_stl(std::string_view file) {
  constexpr std::size_t head = stl_title_bytes + 4;
  return file.size() >= head &&
         file.size() - head == stl_facet_bytes * from_bytes<std::uint32_t>(&file[stl_title_bytes], std::endian::little);
}

void read_binary_corners(Scanner& file, std::vector<Vector>& corners) {
  file.set_binary();
  file.take(stl_title_bytes + 4, "the header");
  while (!file.rest().empty()) {
    file.take(3 * sizeof(float), "a normal");
    for (int corner = 0; corner < 3; ++corner) {
      for (double& coordinate : corners.emplace_back())
        coordinate = file.raw<float>(std::endian::little, "a coordinate");
    }
    file.take(2, "a facet's attribute");
  }
}

void read_text_corners(Scanner& file, std::vector<Vector>& corners) {
  do {
    if (!file.accept("solid")) file.fail("this is neither a text STL file nor a whole binary one");
    file.line();
    while (!file.accept("endsolid")) {
      file.expect("facet");
      file.line();
      for (const char* keyword : {"outer", "loop"}) file.expect(keyword);
      for (int corner = 0; corner < 3; ++corner) {
        file.expect("vertex");
        for (double& coordinate : corners.emplace_back()) coordinate = file.finite("a coordinate");
      }
      for (const char* keyword : {"endloop", "endfacet"}) file.expect(keyword);
    }
    file.line();
  } while (!file.at_end());
}

}  // namespace

TriangleMesh read_stl(Input& input) {
  Scanner file = input.open();
  TriangleMesh surface;
  (is_binary_stl(file.rest()) ? read_binary_corners : read_text_corners)(file, surface.vertices);
  for (std::int32_t first = 0; first < std::ssize(surface.vertices); first += 3) {
    surface.triangles.push_back({first, first + 1, first + 2});
  }
  return surface;
}

}  // namespace tetfem::detail
