#include <tiny_obj_loader.h>

#include <sstream>

#include "io/shapes/shapes.hpp"
#include "io/text.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

// tinyobjloader takes what is no number, such as one with a decimal comma, for 0 or for its first digits.
void check_obj_numbers(Scanner file) {
  while (!file.at_end()) {
    Scanner line = file.line();
    line.allow_comments();
    if (line.peek() == "v") {
      line.expect("v");
      for (int axis = 0; axis < 3; ++axis) line.finite("a coordinate");
    } else if (line.peek() == "f") {
      line.expect("f");
      while (!line.at_end()) {
        const std::string_view corner = line.word("a corner");
        const std::int64_t vertex = line.quoting(corner.substr(0, corner.find('/'))).integer("a vertex");
        if (vertex == 0 || vertex > INT32_MAX || vertex < -INT32_MAX) line.fail("there is no vertex {}", vertex);
      }
    }
  }
}

}  // namespace

TriangleMesh read_obj(Input& input) {
  check_obj_numbers(input.open());
  struct Content {
    TriangleMesh surface;
    std::vector<std::vector<std::int32_t>> faces;
  } content;
  tinyobj::callback_t callbacks;
  callbacks.vertex_cb = [](void* to, double x, double y, double z, double /*w*/) {
    static_cast<Content*>(to)->surface.vertices.push_back({x, y, z});
  };
  callbacks.index_cb = [](void* to, tinyobj::index_t* corners, int count) {
    auto& [surface, faces] = *static_cast<Content*>(to);
    faces.emplace_back();
    for (const tinyobj::index_t& corner : std::span(corners, count)) {  // from 1, or back from the last so far
      const int given = corner.vertex_index;
      faces.back().push_back(given > 0 ? given - 1 : static_cast<int>(surface.vertices.size()) + given);
    }
  };
  std::string geometry;  // without the comments, which it would take for corners
  for (Scanner file = input.open(); !file.at_end();) {
    const std::string_view line = file.line().trimmed();
    if (line.starts_with('v') || line.starts_with('f')) geometry.append(line.substr(0, line.find('#'))) += '\n';
  }
  std::istringstream text(std::move(geometry));
  std::string error;
  if (!tinyobj::LoadObjWithCallback(text, callbacks, &content, nullptr, nullptr, &error))
    throw InputError(plain_text(error));
  auto& [surface, faces] = content;
  for (const std::vector<std::int32_t>& face : faces) {
    for (const int vertex : face) {
      if (vertex < 0 || vertex >= std::ssize(surface.vertices))
        throw InputError(fmt::format("a face has vertex {}, and there are {}", vertex + 1, surface.vertices.size()));
    }
    add_polygon(face, surface);
  }
  return std::move(surface);
}

}  // namespace tetfem::detail
