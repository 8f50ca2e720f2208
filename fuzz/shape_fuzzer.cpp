#include <xxhash.h>

#include "io/shapes/shapes.hpp"
#include "mesh/box_tree.hpp"
#include "mesh/repair.hpp"
#include "solver/contact/distance_grid.hpp"

namespace {

using namespace tetfem;
using namespace tetfem::detail;

// Meshing takes far longer than parsing, so only one input in so many is meshed.
constexpr unsigned inputs_per_mesh = 16;

void parse_only(Input& input) {
  if (is_image_file(input.path())) {
    static_cast<void>(parse_image(input));
  } else {
    static_cast<void>(parse_surface(input));
  }
}

// The meshes are coarse, so that each input is quick.
MeshFile mesh_coarsely(Input& input) {
  if (is_image_file(input.path())) {
    const LabelImage image = parse_image(input).image;
    double size = 0;
    for (int axis = 0; axis < 3; ++axis)
      size += length_of(vec_of(image.steps[axis])) * static_cast<double>(image.shape[axis]);
    return mesh_labels(image, {size / 10});
  }
  const TriangleMesh surface = parse_surface(input);
  Box box = empty_box;
  for (const Vector& vertex : surface.vertices) extend(box, {vertex, vertex});
  MeshFile file = mesh_surfaces({&surface, 1}, {diagonal_of(box) / 6, surface.triangles.size() % 4 == 0});
  static_cast<void>(sample_distances(surface, 4, Setting("tool")));
  return file;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  MeshFile file;
  try {
    Input input(TETFEM_FUZZED_FILE,
                [&](const auto& /*path*/) { return std::string(reinterpret_cast<const char*>(data), size); });
    if (XXH3_64bits(data, size) % inputs_per_mesh != 0) {
      parse_only(input);
      return 0;
    }
    file = mesh_coarsely(input);
  } catch (const InputError&) {
    return 0;
  }
  validate(file.mesh);
  return 0;
}
