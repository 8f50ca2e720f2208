#pragma once

// Files that hold a shape with no tetrahedra: surfaces and label images.

#include <map>
#include <optional>
#include <span>

#include "io/formats/input.hpp"
#include "tetfem/meshing.hpp"

namespace tetfem::detail {

struct Segmentation {
  LabelImage image;  // in the file's units
  std::map<std::int64_t, std::string> names{};
};

[[nodiscard]] bool is_surface_file(const std::filesystem::path& path);
[[nodiscard]] bool is_image_file(const std::filesystem::path& path);

// Each throws `InputError` with the cause, but not the file's name.
[[nodiscard]] TriangleMesh parse_surface(Input& input);
[[nodiscard]] Segmentation parse_image(Input& input);

[[nodiscard]] TriangleMesh read_obj(Input& input);
[[nodiscard]] TriangleMesh read_ply(Input& input);
[[nodiscard]] TriangleMesh read_stl(Input& input);
[[nodiscard]] Segmentation read_metaimage(Input& input);
[[nodiscard]] Segmentation read_nifti(Input& input);
[[nodiscard]] Segmentation read_nrrd(Input& input);

/// Adds a face as triangles. It need not be convex. Its corners are vertices of the surface.
void add_polygon(std::span<const std::int32_t> corners, TriangleMesh& surface);

}  // namespace tetfem::detail
