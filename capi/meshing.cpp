#include "tetfem/meshing.hpp"

#include "capi/boundary.hpp"
#include "capi/handles.hpp"

namespace tetfem::capi {

tetfem_setup* setup_of_meshed(MeshFile file, bool quadratic) {
  return new tetfem_setup{std::move(file), {.element = quadratic ? Element::t10 : Element::anp, .materials = {}}};
}

extern "C" {

tetfem_error tetfem_setup_mesh_surface(const double* vertices, int32_t vertex_count, const int32_t* triangles,
                                       int32_t triangle_count, double mesh_size, int32_t quadratic,
                                       tetfem_setup** setup) {
  return guarded(__func__, [&] {
    tetfem_setup*& made = cleared(setup, "setup");
    const TriangleMesh surface = surface_of(vertices, vertex_count, triangles, triangle_count);
    made = setup_of_meshed(mesh_surfaces({&surface, 1}, {mesh_size, quadratic != 0}), quadratic != 0);
  });
}

tetfem_error tetfem_setup_mesh_labels(const uint16_t* labels, const int32_t shape[3], const double origin[3],
                                      const double steps[9], double mesh_size, int32_t quadratic,
                                      tetfem_setup** setup) {
  return guarded(__func__, [&] {
    tetfem_setup*& made = cleared(setup, "setup");
    require_pointer(shape, "shape");
    const double voxels = 1.0 * shape[0] * shape[1] * shape[2];
    if (std::min({shape[0], shape[1], shape[2]}) < 1 || voxels > INT32_MAX)
      throw InputError("an image must have from 1 to 2147483647 voxels");
    LabelImage image{{shape[0], shape[1], shape[2]},
                     copy_of<std::uint16_t>(labels, static_cast<std::int32_t>(voxels), "labels"),
                     vector_of(origin, "origin")};
    std::ranges::copy(rows_of<const Vector>(steps, 3, "steps"), image.steps.begin());
    made = setup_of_meshed(mesh_labels(image, {mesh_size, quadratic != 0}), quadratic != 0);
  });
}

tetfem_error tetfem_setup_get_tets(const tetfem_setup* setup, const int32_t** tets, int32_t* count) {
  return guarded(__func__, [&] {
    const TetMesh& mesh = required(setup, "setup").file.mesh;
    required(tets, "tets") = flat(mesh.tets);
    required(count, "count") = static_cast<int32_t>(mesh.tets.size());
  });
}

tetfem_error tetfem_setup_get_warning(const tetfem_setup* setup, int32_t index, const char** text) {
  return guarded(__func__, [&] {
    const std::vector<std::string>& warnings = required(setup, "setup").file.warnings;
    required(text, "text") = static_cast<std::size_t>(index) < warnings.size() ? warnings[index].c_str() : nullptr;
  });
}

}  // extern "C"
}  // namespace tetfem::capi
