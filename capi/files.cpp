// The part of the C API that is in tetfem::io.

#include <utility>

#include "capi/boundary.hpp"
#include "capi/handles.hpp"
#include "tetfem/io.hpp"

namespace tetfem::capi {
extern "C" {

tetfem_error tetfem_setup_read_mesh(const char* path, double scale, tetfem_setup** setup) {
  return guarded(__func__, [&] {
    tetfem_setup*& made = cleared(setup, "setup");
    made = new tetfem_setup{read_mesh(text_of(path, "path"), scale)};
  });
}

tetfem_error tetfem_setup_mesh_file(const char* path, double scale, double mesh_size, int32_t quadratic,
                                    tetfem_setup** setup) {
  return guarded(__func__, [&] {
    tetfem_setup*& made = cleared(setup, "setup");
    made = setup_of_meshed(read_mesh(text_of(path, "path"), scale, {mesh_size, quadratic != 0}), quadratic != 0);
  });
}

tetfem_error tetfem_setup_write_mesh(const tetfem_setup* setup, const char* path) {
  return guarded(__func__, [&] { write_mesh(text_of(path, "path"), required(setup, "setup").file); });
}

tetfem_error tetfem_setup_read_scene(const char* path, tetfem_setup** setup) {
  return guarded(__func__, [&] {
    tetfem_setup*& made = cleared(setup, "setup");
    Scene scene = read_scene(text_of(path, "path"));
    if (scene.default_material) scene.setup.materials.clear();
    MeshFile scene_mesh = std::exchange(scene.mesh_file, {});
    Setup scene_setup = std::move(scene.setup);
    const auto build = [sources = std::move(scene)](TetMesh mesh, Setup whole) {
      Scene edited = sources;
      edited.mesh_file.mesh = std::move(mesh);
      edited.setup = std::move(whole);
      return build_model(edited);
    };
    made = new tetfem_setup{std::move(scene_mesh), std::move(scene_setup), build};
  });
}

tetfem_error tetfem_state_write_checkpoint(const tetfem_state* state, const char* path) {
  return guarded(__func__, [&] { write_checkpoint(text_of(path, "path"), required(state, "state").state); });
}

tetfem_error tetfem_state_read_checkpoint(const char* path, const tetfem_model* model, tetfem_state** state) {
  return guarded(__func__, [&] {
    tetfem_state*& made = cleared(state, "state");
    made = new tetfem_state{read_checkpoint(text_of(path, "path"), required(model, "model").model)};
  });
}

}  // extern "C"
}  // namespace tetfem::capi
