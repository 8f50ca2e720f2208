#pragma once

// The C API's handles, with destructors.

#include <memory>
#include <stdexcept>

#include "tests/support/fixtures.hpp"
#include "tetfem/tetfem.h"

namespace tetfem::testing::c {

inline void ok(tetfem_error error) {
  if (error != TETFEM_OK) throw std::runtime_error(tetfem_last_error());
}

/// Zeros, but for its `size`.
template <class Struct>
Struct blank() {
  Struct made{};
  made.size = sizeof made;
  return made;
}

template <class Handle>
using Owner = std::unique_ptr<Handle, void (*)(Handle*)>;

/// Calls `create` with the arguments and the place for the handle.
template <class Handle, class Create, class... Arguments>
Owner<Handle> own(void (*destroy)(Handle*), Create create, Arguments... arguments) {
  Handle* handle = nullptr;
  ok(create(arguments..., &handle));
  return {handle, destroy};
}

inline Owner<tetfem_setup> setup_of(const TetMesh& mesh) {
  return own(tetfem_setup_destroy, tetfem_setup_create, mesh.nodes[0].data(), mesh.nodes.size(), mesh.tets[0].data(),
             mesh.tets.size());
}

inline Owner<tetfem_model> model_of(const Owner<tetfem_setup>& setup) {
  return own(tetfem_model_destroy, tetfem_model_build, setup.get());
}

inline Owner<tetfem_simulation> simulation_of(const Owner<tetfem_model>& model, tetfem_options options = {}) {
  options.size = sizeof options;
  return own(tetfem_simulation_destroy, tetfem_simulation_create, model.get(), &options);
}

inline Field read(const Owner<tetfem_simulation>& simulation, const TetMesh& mesh,
                  std::int32_t field = TETFEM_FIELD_DISPLACEMENT) {
  Field values(mesh.nodes.size());
  ok(tetfem_simulation_read_field(simulation.get(), field, values[0].data(), std::ssize(values)));
  return values;
}

}  // namespace tetfem::testing::c
