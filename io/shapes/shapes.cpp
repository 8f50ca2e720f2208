#include "io/shapes/shapes.hpp"

#include <vtkIdList.h>
#include <vtkNew.h>
#include <vtkPoints.h>
#include <vtkPolygon.h>

#include "io/files.hpp"

namespace tetfem::detail {
namespace {

bool is_nifti_file(const std::filesystem::path& path) {
  return extension_of(extension_of(path) == ".gz" ? path.stem() : path) == ".nii";
}

}  // namespace

bool is_surface_file(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  return extension == ".stl" || extension == ".obj" || extension == ".ply";
}

bool is_image_file(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  return is_nifti_file(path) || extension == ".nrrd" || extension == ".nhdr" || extension == ".mha" ||
         extension == ".mhd";
}

TriangleMesh parse_surface(Input& input) {
  const std::string extension = extension_of(input.path());
  return extension == ".obj" ? read_obj(input) : (extension == ".ply" ? read_ply(input) : read_stl(input));
}

Segmentation parse_image(Input& input) {
  if (is_nifti_file(input.path())) return read_nifti(input);
  return extension_of(input.path()).starts_with(".mh") ? read_metaimage(input) : read_nrrd(input);
}

void add_polygon(std::span<const std::int32_t> corners, TriangleMesh& surface) {
  constexpr std::size_t most_corners = 4096;  // the work grows with the square
  if (corners.size() < 3 || corners.size() > most_corners)
    throw InputError(fmt::format("a face has {} corners, and must have 3 to {}", corners.size(), most_corners));
  if (corners.size() > 3) {
    const vtkNew<vtkPolygon> polygon;
    for (const int corner : corners) {
      polygon->GetPointIds()->InsertNextId(corner);
      polygon->GetPoints()->InsertNextPoint(surface.vertices[corner].data());
    }
    const vtkNew<vtkIdList> ears;
    if (polygon->Triangulate(ears) != 0 && ears->GetNumberOfIds() == 3 * (std::ssize(corners) - 2)) {
      for (vtkIdType i = 0; i < ears->GetNumberOfIds(); i += 3)
        surface.triangles.push_back(
            {corners[ears->GetId(i)], corners[ears->GetId(i + 1)], corners[ears->GetId(i + 2)]});
      return;
    }
  }
  // One with no area has no ears, but must still close the surface.
  for (std::size_t i = 2; i < corners.size(); ++i)
    surface.triangles.push_back({corners[0], corners[i - 1], corners[i]});
}

}  // namespace tetfem::detail
