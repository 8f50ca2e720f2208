#include "tetfem/skin.hpp"

#include "capi/boundary.hpp"
#include "capi/handles.hpp"

struct tetfem_skin {
  tetfem::Skin skin;
};

namespace tetfem::capi {
extern "C" {

tetfem_error tetfem_skin_create(const tetfem_model* model, tetfem_skin** skin) {
  return guarded(__func__, [&] {
    tetfem_skin*& made = cleared(skin, "skin");
    made = new tetfem_skin{Skin(required(model, "model").model)};
  });
}

tetfem_error tetfem_skin_bind(const tetfem_model* model, const double* vertices, int32_t vertex_count,
                              const int32_t* triangles, int32_t triangle_count, tetfem_skin** skin) {
  return guarded(__func__, [&] {
    tetfem_skin*& made = cleared(skin, "skin");
    made = new tetfem_skin{
        Skin(required(model, "model").model, surface_of(vertices, vertex_count, triangles, triangle_count))};
  });
}

void tetfem_skin_destroy(tetfem_skin* skin) { delete skin; }

tetfem_error tetfem_skin_get_mesh(const tetfem_skin* skin, const double** vertices, int32_t* vertex_count,
                                  const int32_t** triangles, int32_t* triangle_count) {
  return guarded(__func__, [&] {
    const TriangleMesh& mesh = required(skin, "skin").skin.rest();
    required(vertices, "vertices") = flat(mesh.vertices);
    required(vertex_count, "vertex_count") = static_cast<int32_t>(mesh.vertices.size());
    required(triangles, "triangles") = flat(mesh.triangles);
    required(triangle_count, "triangle_count") = static_cast<int32_t>(mesh.triangles.size());
  });
}

tetfem_error tetfem_skin_deform(const tetfem_skin* skin, const double* displacements, int32_t node_count,
                                float* positions, float* normals, int32_t vertex_count) {
  return guarded(__func__, [&] {
    required(skin, "skin")
        .skin.deform(rows_of<const Vector>(displacements, node_count, "displacements"),
                     rows_of<FloatVector>(positions, vertex_count, "positions"),
                     rows_or_none<FloatVector>(normals, vertex_count, "normals"));
  });
}

}  // extern "C"
}  // namespace tetfem::capi
