#include <cstddef>

#include "capi/boundary.hpp"
#include "capi/handles.hpp"
#include "solver/api/access.hpp"
#include "tetfem/cut_skin.hpp"

struct tetfem_cut_skin {
  tetfem::CutSkin skin;
};

namespace tetfem::capi {

// They are handed out where they are.
static_assert(sizeof(VertexSource) == sizeof(tetfem_vertex_source) &&
              offsetof(VertexSource, share) == offsetof(tetfem_vertex_source, share));

extern "C" {

tetfem_error tetfem_simulation_cut(tetfem_simulation* simulation, const double* corners, int32_t count,
                                   int32_t* had_room) {
  return guarded(__func__, [&] {
    const bool is_done = simulation_of(simulation).cut(rows_of<const Vector>(corners, count, "corners"));
    if (had_room) *had_room = is_done ? 1 : 0;
  });
}

tetfem_error tetfem_simulation_remove(tetfem_simulation* simulation, const uint8_t* mask, int32_t count,
                                      int32_t* had_room) {
  return guarded(__func__, [&] {
    const bool is_done = simulation_of(simulation).remove(rows_of<const uint8_t>(mask, count, "mask"));
    if (had_room) *had_room = is_done ? 1 : 0;
  });
}

tetfem_error tetfem_simulation_count_pieces(tetfem_simulation* simulation, int64_t* pieces) {
  return guarded(__func__, [&] { required(pieces, "pieces") = simulation_of(simulation).count_pieces(); });
}

tetfem_error tetfem_simulation_get_cuts(tetfem_simulation* simulation, const tetfem_cut_record** record,
                                        int32_t* cutting_stopped) {
  return guarded(__func__, [&] {
    Simulation& source = simulation_of(simulation);
    source.read_cuts(simulation->shared->cuts);
    required(record, "record") = reinterpret_cast<const tetfem_cut_record*>(&simulation->shared->cuts);
    if (cutting_stopped) *cutting_stopped = detail::Access::cutter(source).has_stopped() ? 1 : 0;
  });
}

tetfem_error tetfem_cut_skin_create(const tetfem_model* model, const double* vertices, int32_t vertex_count,
                                    const int32_t* triangles, int32_t triangle_count, tetfem_cut_skin** skin) {
  return guarded(__func__, [&] {
    tetfem_cut_skin*& made = cleared(skin, "skin");
    const Model& solid = required(model, "model").model;
    made = new tetfem_cut_skin{vertex_count == 0 && triangle_count == 0
                                   ? CutSkin(solid)
                                   : CutSkin(solid, surface_of(vertices, vertex_count, triangles, triangle_count))};
  });
}

void tetfem_cut_skin_destroy(tetfem_cut_skin* skin) { delete skin; }

tetfem_error tetfem_cut_skin_update(tetfem_cut_skin* skin, const double* displacements, int32_t node_count,
                                    const tetfem_cut_record* record, tetfem_drawing* drawing) {
  return guarded(__func__, [&] {
    CutSkin& it = required(skin, "skin").skin;
    tetfem_drawing& filled = sized(drawing, "drawing");
    const bool has_changed = it.update(rows_of<const Vector>(displacements, node_count, "displacements"),
                                       required(reinterpret_cast<const CutRecord*>(record), "record"));
    filled = {.size = sizeof filled,
              .positions = reinterpret_cast<const float*>(it.positions().data()),
              .normals = reinterpret_cast<const float*>(it.normals().data()),
              .rest_positions = reinterpret_cast<const float*>(it.rest_positions().data()),
              .triangles = reinterpret_cast<const int32_t*>(it.triangles().data()),
              .sources = reinterpret_cast<const tetfem_vertex_source*>(it.sources().data()),
              .vertex_count = static_cast<int32_t>(it.positions().size()),
              .triangle_count = static_cast<int32_t>(it.triangles().size()),
              .first_cut_triangle = it.first_cut_triangle(),
              .has_changed = has_changed ? 1 : 0};
  });
}

}  // extern "C"
}  // namespace tetfem::capi
